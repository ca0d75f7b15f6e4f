#include <algorithm>
#include <charconv>

#include "plan/core/backup.h"
#include "plan/core/fencing.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// A restore prepares and saves, and only then fences, so the cluster serves until the new data is whole. A recovery has
// nothing that serves, and fences first, so that the survivors' data holds still.
namespace quorate::plan {
namespace {

using api::EtcdTask;
using api::Restoration;
using Kind = api::RestorationKind;
using State = api::RestorationState;
using JobState = api::JobReport::State;

constexpr Duration kShortestPause = 30s;
constexpr Duration kLongestPause = 30min;
constexpr Duration kLongestStopOfWrites = 30s;
constexpr Duration kClockSkew = 5s;

const EtcdTask* task_of(const PlanContext& cluster, const Restoration& restoration) {
  const auto found = std::ranges::find_if(cluster.seen.tasks, [&](const EtcdTask& task) {
    return task.metadata.uid == restoration.request && !task.status.finished();
  });
  return found == cluster.seen.tasks.end() ? nullptr : &*found;
}

bool is_assumed_dead(const PlanContext& cluster, const std::string& member) {
  const EtcdTask* task = task_of(cluster, *cluster.ledger.restoration);
  if (task == nullptr) return false;
  const api::TaskSpec& spec = task->spec;
  return std::ranges::count(spec.restore ? spec.restore->assume_dead : spec.recover_quorum->assume_dead, member) > 0;
}

Step enter(const PlanContext& cluster, State state, const std::string& description, int64_t stored_revision = 0) {
  Restoration restoration = *cluster.ledger.restoration;
  restoration.state = state;
  restoration.saved_revision = std::max(restoration.saved_revision, stored_revision);
  return record_restoration(cluster, restoration, description, Notice::Status);
}

// Nothing once the members that are not fenced can never form a quorum.
std::optional<Decision> fence(const PlanContext& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const Operation type = operation_of(restoration);
  const auto is_loose = [&](const Member& it) {
    // Whoever asked has answered for voters of which there is no trace.
    if (it.spec.epoch == 0) return restoration.task.empty();
    return !is_fenced(it, restoration.request) && !cluster.health_of(it).is_gone &&
           (it.report || !is_assumed_dead(cluster, it.name));
  };
  // Half a fence would only add an outage.
  if (!could_form_quorum(cluster, [&](const Member& it) { return is_loose(it) && !it.report; })) {
    Batch batch;
    for (const Member& member : cluster.members) {
      if (!member.report || is_fenced(member, restoration.request)) continue;
      const Instruct order{member.name, api::Fence{restoration.request, member.report->epoch}};
      // One that cannot write its fence is given up with the silent ones.
      if (!cluster.seen.backing_off.contains(key_of(order))) batch.add(member.name, order);
    }
    Decision decision = batch.step(type, "fencing", Notice::Event);
    if (std::holds_alternative<Step>(decision)) return decision;
    if (!could_form_quorum(cluster, is_loose)) return std::nullopt;
  }

  std::vector<std::string> loose;
  for (const Member& member : cluster.members) {
    if (is_loose(member)) loose.push_back(member.name);
  }
  const std::string message = format("{} cannot be fenced, and might still form a quorum", join(loose));
  if (cluster.now - restoration.since >= cluster.spec.recovery.start_timeout) {
    return fail_restoration(cluster, Code::FencingFailed, message);
  }
  return Wait{type, "Fencing", message};
}

Decision save(const PlanContext& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const SnapshotProgress snapshot = snapshot_for(cluster, restoration.request, restoration.since);
  if (snapshot.state == SnapshotProgress::State::Stored) {
    return enter(cluster, State::Preparing, "stored a snapshot" + snapshot.at_revision(), snapshot.revision);
  }
  if (snapshot.state == SnapshotProgress::State::Failed) {
    return fail_restoration(cluster, Code::SnapshotFailed,
                            "the snapshot with which it could be undone was not stored: " + snapshot.why_not);
  }
  return Wait{Operation::Restore, "WaitingForSnapshot", "waiting for a snapshot, with which the restore can be undone"};
}

// No member has this ID, so the alarm is disarmed as a stale one if the restore ends without a new epoch.
api::Alarm alarm_of(const Restoration& restoration) {
  uint64_t id = 0;
  const std::string digits = fingerprint(restoration.request);
  std::from_chars(digits.data(), digits.data() + digits.size(), id, 16);
  return {api::MemberId{id}, api::Alarm::Kind::Corrupt};
}

bool can_stop_writes(const PlanContext& cluster) {
  return cluster.spec.backup && cluster.reference_member() != nullptr &&
         cluster.reference_member()->report->protocol >= 1;
}

bool have_writes_stopped(const PlanContext& cluster) {
  return std::ranges::count(cluster.alarms(), alarm_of(*cluster.ledger.restoration)) > 0;
}

// A fence stops capture too, so writes must end first for the backup to have them all.
Decision stop_writes(const PlanContext& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const std::optional<api::Point> stored = last_stored(cluster);
  const bool have_stopped = have_writes_stopped(cluster);
  if (have_stopped && stored && stored->revision >= cluster.reference_member()->report->revision) {
    Step step = enter(cluster, State::Fencing, format("the last write, at revision {}, is stored", stored->revision),
                      stored->revision);
    step.ledger->restoration->last_write = stored;
    return step;
  }
  if (cluster.now - restoration.since >= kLongestStopOfWrites) {
    return fail_restoration(cluster, Code::SnapshotFailed,
                            format("the last writes, with which it could be undone, were not stored within {}",
                                   format_duration(kLongestStopOfWrites)));
  }
  if (have_stopped || cluster.reference_member() == nullptr) {
    return Wait{Operation::Restore, "WaitingForSnapshot",
                "waiting for the last write to be stored, so that the restore can be undone"};
  }
  return Step{Operation::Restore,
              "stopping writes",
              {Run{cluster.reference_member()->name, api::RaiseAlarm{alarm_of(restoration)}}},
              {},
              Notice::Event};
}

std::string how_to_undo(const Restoration& restoration, bool keeps_revision) {
  if (const auto& last = restoration.last_write) {
    // The new epoch uses the same revisions again.
    return keeps_revision ? ". To undo this, restore to the time " + format_exact_time(last->time)
                          : format(". To undo this, restore to revision {}", last->revision);
  }
  if (restoration.saved_revision == 0) return "";
  return format(". The backup has the old epoch up to revision {}, and later writes may be only on its volumes",
                restoration.saved_revision);
}

Decision restore(const PlanContext& cluster, const api::RestoreTask& task) {
  const Restoration& restoration = *cluster.ledger.restoration;
  if (restoration.state == State::Saving) return save(cluster);
  if (!task.from && !cluster.spec.backup)
    return fail_restoration(cluster, Code::NoBackup, "spec.backup has been removed");

  const Member* first_member = nullptr;
  const DataSource source{task.from ? *task.from : static_cast<const api::StoreRef&>(*cluster.spec.backup),
                          static_cast<const api::RestorePoint&>(task)};
  Decision decision = prepare_from_backup(cluster, source, first_member);
  if (first_member == nullptr) {
    // The old cluster is not kept down while the work is done again.
    if (restoration.state == State::Preparing) return decision;
    return fail_restoration(cluster, Code::MemberLost, "the member with the restored data went away");
  }
  if (restoration.state == State::Preparing) {
    if (cluster.reference_member() != nullptr && restoration.saved_revision == 0) {
      return enter(cluster, State::Saving, "the restored data is built: taking a snapshot");
    }
    const int64_t stored = last_stored(cluster).value_or(api::Point()).revision;
    return enter(cluster, can_stop_writes(cluster) ? State::StoppingWrites : State::Fencing,
                 "the restored data is ready", stored);
  }
  if (restoration.state == State::StoppingWrites) return stop_writes(cluster);
  if (restoration.last_write && cluster.reference_member() != nullptr && !have_writes_stopped(cluster))
    return enter(cluster, State::StoppingWrites, "stopping writes again, since their alarm was disarmed");
  if (auto first = fence(cluster)) return *first;
  if (!is_fenced(*first_member, restoration.request))
    return fail_restoration(cluster, Code::FencingFailed, first_member->name + " cannot be fenced");
  if (auto first = record_restore_of(cluster, *task_of(cluster, restoration))) return *first;
  return switch_epoch(cluster, *first_member, how_to_undo(restoration, task.keep_revision));
}

std::string losses(const PlanContext& cluster, const api::JobReport& job, const std::vector<const Member*>& asked) {
  std::vector<std::string> missing;
  for (const Member& member : cluster.members) {
    const api::JobReport* own = job_of(member, job.request);
    const bool was_read = std::ranges::count(asked, &member) > 0 && own->state == JobState::Succeeded;
    if (has_held_newest_data(cluster, member) && !was_read) missing.push_back(member.name);
  }
  const std::string until = job.from_backup && job.time ? format(" ({})", format_time(*job.time)) : "";
  return format(". Writes after revision {}{} may be lost{}", job.revision, until,
                missing.empty() ? "" : format(", since the data of {} could not be read", join(missing)));
}

bool is_fresher(const PlanContext& cluster, const Member& one, const Member& other) {
  const std::string& request = cluster.ledger.restoration->request;
  // As in an election: a longer log of an earlier term ends in entries that were never committed.
  const bool have_terms = job_of(one, request)->term > 0 && job_of(other, request)->term > 0;
  const auto merit = [&](const Member& it) {
    const api::JobReport& job = *job_of(it, request);
    return std::tuple(it.report->epoch, have_terms ? job.term : 0, job.revision, cluster.policy.is_held(cluster, it),
                      !job.from_backup, it.host.volume.state == VolumeState::Bound);
  };
  return merit(one) > merit(other);
}

// Each survivor compares itself with the backup.
Decision salvage(const PlanContext& cluster, const DataSource& source, const std::vector<const Member*>& survivors) {
  const std::string& request = cluster.ledger.restoration->request;
  Batch batch;
  for (const Member* member : survivors) {
    if (job_of(*member, request) == nullptr) batch.add(member->name, data_job(cluster, *member, source, true));
  }
  Decision decision = batch.step(Operation::Recover, "salvaging the data of", Notice::Event);
  if (std::holds_alternative<Step>(decision)) return decision;

  const Member* best = nullptr;
  std::vector<std::string> failures;
  for (const Member* member : survivors) {
    const api::JobReport& job = *job_of(*member, request);
    if (job.state == JobState::Running) {
      return Wait{Operation::Recover, "Salvaging", format("salvaging on {}: {}", member->name, job.message)};
    }
    if (job.state != JobState::Succeeded) {
      failures.push_back(member->name + ": " + job.message);
      // Its data may be the newest, and be readable the next time.
      const bool may_pass = job.code != Code::NothingToRecover;
      if (may_pass && cluster.ledger.restoration->task.empty())
        return fail_restoration(cluster, job.code, failures.back());
    } else if (best == nullptr || is_fresher(cluster, *member, *best)) {
      best = member;
    }
  }
  if (best == nullptr) return fail_restoration(cluster, Code::SalvageFailed, join(failures, "; "));
  return switch_epoch(cluster, *best, losses(cluster, *job_of(*best, request), survivors));
}

Decision recover(const PlanContext& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  if (cluster.reference_member() != nullptr)
    return fail_restoration(cluster, Code::QuorumReturned, "the cluster has quorum again");
  if (const auto unread = restoration.task.empty() ? why_a_copy_is_unread(cluster) : std::nullopt) {
    return fail_restoration(cluster, Code::CopyOutOfReach, *unread);
  }
  if (auto first = fence(cluster)) return *first;
  if (restoration.state == State::Fencing) return enter(cluster, State::Preparing, "the old epoch is fenced");

  std::vector<const Member*> survivors;
  const Member* awaited = nullptr;
  for (const Member& member : cluster.members) {
    if (!may_hold_data(cluster, member) || is_assumed_dead(cluster, member.name)) continue;
    if (is_fenced(member, restoration.request)) {
      survivors.push_back(&member);
    } else {
      awaited = &member;
    }
  }
  DataSource source;
  if (cluster.spec.backup) source.store = *cluster.spec.backup;
  const bool has_waited = cluster.now - restoration.since >= cluster.spec.recovery.replace_after;
  if (awaited != nullptr && !has_waited) {
    return Wait{Operation::Recover, "WaitingForMember",
                format("waiting until {} for {}, which may hold the newest data and {}. A task recoverQuorum with "
                       "assumeDead goes on without it",
                       format_time(restoration.since + cluster.spec.recovery.replace_after), awaited->name,
                       condition_of(*awaited))};
  }
  if (!survivors.empty()) {
    if (source.store && secret_problem(cluster.seen, *source.store)) source.store.reset();
    return salvage(cluster, source, survivors);
  }
  if (!source.store)
    return fail_restoration(cluster, Code::NoBackup, "no member in reach has data, and there is no backup");

  const Member* first_member = nullptr;
  Decision decision = prepare_from_backup(cluster, source, first_member);
  if (first_member == nullptr) return decision;
  return switch_epoch(cluster, *first_member, losses(cluster, *job_of(*first_member, restoration.request), {}));
}

// The target may be a write that only the snapshot will store. Any other is looked for first, so that a wrong one costs
// nothing.
bool may_need_snapshot(const PlanContext& cluster, const api::RestoreTask& task) {
  if (task.from) return false;
  const api::Point stored = last_stored(cluster).value_or(api::Point());
  if (task.to_revision)
    return *task.to_revision > stored.revision && *task.to_revision <= cluster.reference_member()->report->revision;
  return !task.to_time || (*task.to_time >= stored.time && *task.to_time <= cluster.now + kClockSkew);
}

Step begin(const PlanContext& cluster, const EtcdTask& task) {
  const bool recovers = task.spec.recover_quorum.has_value();
  const bool saves_first =
      !recovers && cluster.reference_member() != nullptr && may_need_snapshot(cluster, *task.spec.restore);
  const State first = saves_first ? State::Saving : State::Preparing;
  Restoration restoration =
      new_restoration(cluster, recovers ? Kind::Recovery : Kind::Restore, recovers ? State::Fencing : first);
  restoration.request = task.metadata.uid;
  restoration.task = task.metadata.name;
  return record_restoration(
      cluster, restoration,
      format("beginning a {} for the task {}", recovers ? "recovery" : "restore", restoration.task), Notice::Event);
}

// As long again as the quorum had been gone, so the pauses double. An edit may have removed the cause.
Duration pause_after(const PlanContext& cluster, const Restoration& failed) {
  const api::Condition* quorum = cluster.seen.status.condition("QuorumReached");
  // These are found before any work is done.
  const bool is_cheap = name_of(failed.code).starts_with("Store") || failed.code == Code::CopyOutOfReach;
  if (quorum == nullptr || is_cheap || failed.generation != cluster.seen.metadata.generation) return kShortestPause;
  return std::clamp(failed.since - quorum->last_transition_time, kShortestPause, kLongestPause);
}

bool recovers_by_itself(const PlanContext& cluster) {
  const api::Ledger& ledger = cluster.ledger;
  if (cluster.policy.traits.holds_api_server || ledger.migration) return false;
  if (cluster.spec.recovery.policy != api::RecoveryPolicy::Automatic || !quorum_is_gone_for_good(cluster)) return false;
  if (why_a_copy_is_unread(cluster)) return false;
  const auto& last = ledger.restoration;
  if (last && last->state == State::Failed && cluster.now - last->since < pause_after(cluster, *last)) return false;
  // The store's newest history is this cluster's only if it is known to have come from there.
  const bool came_from_there = ledger.first_revision > 0 && ledger.epoch == 1 && !cluster.spec.bootstrap.from_backup;
  const bool has_backup = cluster.spec.backup && (!history_of(ledger).empty() || came_from_there);
  return has_backup ||
         cluster.first_member([&](const Member& it) { return it.report && may_hold_data(cluster, it); }) != nullptr;
}

}  // namespace

bool begins_an_epoch(const api::TaskSpec& task) {
  return (task.restore && task.restore->is_whole()) || (task.recover_quorum && !task.recover_quorum->dry_run);
}

Decision cancel_restoration(const PlanContext& cluster) {
  const auto& restoration = cluster.ledger.restoration;
  if (!cluster.is_restoring() || restoration->state == State::Switching || !cluster.ledger.bootstrapped) return Pass{};
  if (cluster.seen.metadata.deleting) return fail_restoration(cluster, Code::Cancelled, "the cluster is being deleted");
  if (cluster.ledger.handover) return fail_restoration(cluster, Code::HandedOver, "a standby has taken over");
  if (cluster.hibernating()) return fail_restoration(cluster, Code::Cancelled, "the cluster is being hibernated");
  if (restoration->task.empty()) {
    if (cluster.spec.recovery.policy == api::RecoveryPolicy::Automatic) return Pass{};
    return fail_restoration(cluster, Code::Cancelled, "spec.recovery.policy has become Manual");
  }
  if (task_of(cluster, *restoration) != nullptr) return Pass{};
  return fail_restoration(cluster, Code::Cancelled, format("the task {} is gone", restoration->task));
}

bool is_failure_untold(const PlanContext& cluster) {
  const auto& last = cluster.ledger.restoration;
  return last && last->state == State::Failed && task_of(cluster, *last) != nullptr;
}

Decision advance_restoration(const PlanContext& cluster) {
  const auto& last = cluster.ledger.restoration;
  if (last && last->state == State::Switching) {
    return Wait{operation_of(*last), "Switching",
                format("waiting for the volume of {} to record the epoch", last->member)};
  }
  const bool has_task = cluster.is_restoring() && !last->task.empty();
  const auto waiting = std::ranges::find_if(cluster.seen.tasks, [&](const EtcdTask& task) {
    return begins_an_epoch(task.spec) && task.status.state == api::TaskState::Pending &&
           judge_backup_task(cluster, task).state == api::TaskState::Pending;
  });
  // A person's word takes over from a recovery that began by itself.
  const bool begins_task = !has_task && !is_failure_untold(cluster) && waiting != cluster.seen.tasks.end();
  if (!begins_task && !cluster.is_restoring() && !recovers_by_itself(cluster)) return Pass{};
  if (!cluster.can_assign()) {
    return Wait{Operation::Recover, "CertificatesUnavailable", "waiting for the CAs, as CertificatesValid explains"};
  }

  // The job would take the place of the promoted data, which is on no other volume and in no store of this cluster.
  const auto holds_promoted_data = [](const Member& it) {
    return awaits_first_start(it) && !has_lost_its_data(it) && it.spec.cluster_token.starts_with(kPromotedToken);
  };
  if (const Member* promoted = begins_task ? cluster.first_member(holds_promoted_data) : nullptr)
    return wait_for(cluster, *promoted, Operation::Restore, "to start on the promoted data");
  if (begins_task) return begin(cluster, *waiting);
  if (!cluster.is_restoring()) {
    return record_restoration(cluster, new_restoration(cluster, Kind::Recovery, State::Fencing),
                              "too few members have their data to ever form a quorum: beginning a recovery",
                              Notice::Warning);
  }
  // A request serves once, since agents ignore a fence that they have lifted. A task that runs is never begun again.
  if (has_task && task_of(cluster, *last)->status.state == api::TaskState::Pending) {
    return Wait{operation_of(*last), "Retrying", format("waiting for the task {} to be marked as running", last->task)};
  }
  if (last->kind == Kind::Recovery) return recover(cluster);
  return restore(cluster, *task_of(cluster, *last)->spec.restore);
}

}  // namespace quorate::plan
