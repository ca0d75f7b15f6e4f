#include <algorithm>
#include <charconv>

#include "plan/backup.h"
#include "plan/fencing.h"
#include "plan/machines.h"
#include "plan/rules.h"

// A restore saves, prepares, and only then fences, so the cluster serves until the new data is whole. A recovery has
// nothing that serves, and fences first, so that the survivors' data holds still.
namespace quorate::plan {
namespace {

using api::EtcdTask;
using api::Restoration;
using Kind = api::RestorationKind;
using State = api::RestorationState;
using ErrandState = api::ErrandReport::State;

constexpr Duration kShortestPause = 30s;
constexpr Duration kLongestPause = 30min;
constexpr Duration kLongestStopOfWrites = 30s;

const EtcdTask* task_of(const Situation& cluster, const Restoration& restoration) {
  const auto found = std::ranges::find_if(cluster.seen.tasks, [&](const EtcdTask& task) {
    return task.metadata.uid == restoration.request && !task.status.finished();
  });
  return found == cluster.seen.tasks.end() ? nullptr : &*found;
}

bool is_assumed_dead(const Situation& cluster, const std::string& member) {
  const EtcdTask* task = task_of(cluster, *cluster.ledger.restoration);
  if (task == nullptr) return false;
  const api::TaskSpec& spec = task->spec;
  return std::ranges::count(spec.restore ? spec.restore->assume_dead : spec.recover_quorum->assume_dead, member) > 0;
}

Step enter(const Situation& cluster, State state, const std::string& description, int64_t stored_revision = 0) {
  Restoration restoration = *cluster.ledger.restoration;
  restoration.state = state;
  restoration.saved_revision = std::max(restoration.saved_revision, stored_revision);
  return record_restoration(cluster, restoration, description, Notice::Status);
}

// Nothing once the members that are not fenced can never form a quorum.
std::optional<Decision> fence(const Situation& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const Operation type = operation_of(restoration);
  const auto is_loose = [&](const Member& it) {
    // Whoever asked has answered for voters of which there is no trace.
    if (it.spec.epoch == 0) return restoration.task.empty();
    return !is_fenced(it, restoration.request) && !is_gone(it, cluster.now) &&
           (it.report || !is_assumed_dead(cluster, it.name));
  };
  // Half a fence would only add an outage.
  if (!could_form_quorum(cluster, [&](const Member& it) { return is_loose(it) && !it.report; })) {
    Batch batch;
    for (const Member& member : cluster.members) {
      if (!member.report || is_fenced(member, restoration.request)) continue;
      const Instruct order{member.name, api::Fence{restoration.request, member.report->epoch}};
      // One that cannot write its fence is given up with the silent ones.
      if (!cluster.seen.cooling.contains(key_of(order))) batch.add(member.name, order);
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
    return fail_restoration(cluster, "FencingFailed", message);
  }
  return Wait{type, "Fencing", message};
}

Decision save(const Situation& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const Snapshot snapshot = snapshot_for(cluster, restoration.request, restoration.since);
  if (snapshot.state == Snapshot::State::Stored) {
    return enter(cluster, State::Preparing, format("stored a snapshot at revision {}", snapshot.revision),
                 snapshot.revision);
  }
  if (snapshot.state == Snapshot::State::Failed) {
    return fail_restoration(cluster, "SnapshotFailed",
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

bool can_stop_writes(const Situation& cluster) {
  return cluster.spec.backup && cluster.witness() != nullptr && cluster.witness()->report->protocol >= 1;
}

// A fence stops capture too, so writes must end first for the backup to have them all.
Decision stop_writes(const Situation& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const api::CaptureReport* capture = capture_of(cluster);
  const bool have_stopped = std::ranges::count(cluster.alarms(), alarm_of(restoration)) > 0;
  if (have_stopped && capture != nullptr && capture->newest &&
      capture->newest->revision >= cluster.witness()->report->revision) {
    Step step =
        enter(cluster, State::Fencing, format("the last write, at revision {}, is stored", capture->newest->revision),
              capture->newest->revision);
    step.ledger->restoration->last_write = capture->newest;
    return step;
  }
  if (cluster.now - restoration.since >= kLongestStopOfWrites) {
    return fail_restoration(cluster, "SnapshotFailed",
                            format("the last writes, with which it could be undone, were not stored within {}",
                                   format_duration(kLongestStopOfWrites)));
  }
  if (have_stopped || cluster.witness() == nullptr) {
    return Wait{Operation::Restore, "WaitingForSnapshot",
                "waiting for the last write to be stored, so that the restore can be undone"};
  }
  return Step{Operation::Restore,
              "stopping writes",
              {Run{cluster.witness()->name, api::RaiseAlarm{alarm_of(restoration)}}},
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

Decision restore(const Situation& cluster, const api::RestoreTask& task) {
  const Restoration& restoration = *cluster.ledger.restoration;
  if (restoration.state == State::Saving) return save(cluster);
  if (!task.from && !cluster.spec.backup) return fail_restoration(cluster, "NoBackup", "spec.backup has been removed");

  const Member* seed = nullptr;
  const DataSource source{task.from ? *task.from : static_cast<const api::StoreRef&>(*cluster.spec.backup),
                          static_cast<const api::RestorePoint&>(task)};
  Decision decision = prepare_from_backup(cluster, source, seed);
  if (seed == nullptr) {
    // The old cluster is not kept down while the work is done again.
    if (restoration.state == State::Preparing) return decision;
    return fail_restoration(cluster, "MemberLost", "the member with the restored data went away");
  }
  if (restoration.state == State::Preparing) {
    if (cluster.witness() != nullptr && restoration.saved_revision == 0) {
      return enter(cluster, State::Saving, "the cluster has quorum again, so a snapshot comes first");
    }
    const api::CaptureReport* capture = capture_of(cluster);
    const int64_t stored = capture != nullptr && capture->newest ? capture->newest->revision : 0;
    return enter(cluster, can_stop_writes(cluster) ? State::StoppingWrites : State::Fencing,
                 "the restored data is ready", stored);
  }
  if (restoration.state == State::StoppingWrites) return stop_writes(cluster);
  if (auto first = fence(cluster)) return *first;
  if (!is_fenced(*seed, restoration.request))
    return fail_restoration(cluster, "FencingFailed", seed->name + " cannot be fenced");
  return switch_epoch(cluster, *seed, how_to_undo(restoration, task.keep_revision));
}

std::string losses(const Situation& cluster, const api::ErrandReport& errand, const std::vector<const Member*>& asked) {
  std::vector<std::string> missing;
  for (const Member& member : cluster.members) {
    const api::ErrandReport* own = errand_of(member, errand.request);
    const bool was_read = std::ranges::count(asked, &member) > 0 && own->state == ErrandState::Succeeded;
    if (has_held_newest_data(cluster, member) && !was_read) missing.push_back(member.name);
  }
  const std::string until = errand.from_backup && errand.time ? format(" ({})", format_time(*errand.time)) : "";
  return format(". Writes after revision {}{} may be lost{}", errand.revision, until,
                missing.empty() ? "" : format(", since the data of {} could not be read", join(missing)));
}

bool is_fresher(const Situation& cluster, const Member& one, const Member& other) {
  const std::string& request = cluster.ledger.restoration->request;
  // As in an election: a longer log of an earlier term ends in entries that were never committed.
  const bool have_terms = errand_of(one, request)->term > 0 && errand_of(other, request)->term > 0;
  const auto merit = [&](const Member& it) {
    const api::ErrandReport& errand = *errand_of(it, request);
    return std::tuple(it.report->epoch, have_terms ? errand.term : 0, errand.revision, is_held(cluster, it),
                      !errand.from_backup, it.host.volume.state == VolumeState::Bound);
  };
  return merit(one) > merit(other);
}

// Each survivor compares itself with the backup.
Decision salvage(const Situation& cluster, const DataSource& source, const std::vector<const Member*>& survivors) {
  const std::string& request = cluster.ledger.restoration->request;
  Batch batch;
  for (const Member* member : survivors) {
    if (errand_of(*member, request) == nullptr) batch.add(member->name, seed_errand(cluster, *member, source, true));
  }
  Decision decision = batch.step(Operation::Recover, "salvaging the data of", Notice::Event);
  if (std::holds_alternative<Step>(decision)) return decision;

  const Member* best = nullptr;
  std::vector<std::string> failures;
  for (const Member* member : survivors) {
    const api::ErrandReport& errand = *errand_of(*member, request);
    if (errand.state == ErrandState::Running) {
      return Wait{Operation::Recover, "Salvaging", format("salvaging on {}: {}", member->name, errand.message)};
    }
    if (errand.state != ErrandState::Succeeded) {
      failures.push_back(member->name + ": " + errand.message);
      // Its data may be the newest, and be readable the next time.
      const bool may_pass = errand.code != "NothingToRecover";
      if (may_pass && cluster.ledger.restoration->task.empty())
        return fail_restoration(cluster, errand.code, failures.back());
    } else if (best == nullptr || is_fresher(cluster, *member, *best)) {
      best = member;
    }
  }
  if (best == nullptr) return fail_restoration(cluster, "SalvageFailed", join(failures, "; "));
  return switch_epoch(cluster, *best, losses(cluster, *errand_of(*best, request), survivors));
}

Decision recover(const Situation& cluster) {
  const Restoration& restoration = *cluster.ledger.restoration;
  if (cluster.witness() != nullptr) return fail_restoration(cluster, "QuorumReturned", "the cluster has quorum again");
  if (const auto unread = restoration.task.empty() ? why_a_copy_is_unread(cluster) : std::nullopt) {
    return fail_restoration(cluster, "CopyOutOfReach", *unread);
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
    return fail_restoration(cluster, "NoBackup", "no member in reach has data, and there is no backup");

  const Member* seed = nullptr;
  Decision decision = prepare_from_backup(cluster, source, seed);
  if (seed == nullptr) return decision;
  return switch_epoch(cluster, *seed, losses(cluster, *errand_of(*seed, restoration.request), {}));
}

Step begin(const Situation& cluster, const EtcdTask& task) {
  const bool recovers = task.spec.recover_quorum.has_value();
  const State first = cluster.witness() != nullptr ? State::Saving : State::Preparing;
  Restoration restoration =
      new_restoration(cluster, recovers ? Kind::Recovery : Kind::Restore, recovers ? State::Fencing : first);
  restoration.request = task.metadata.uid;
  restoration.task = task.metadata.name;
  return record_restoration(
      cluster, restoration,
      format("beginning a {} for the task {}", recovers ? "recovery" : "restore", restoration.task), Notice::Event);
}

// As long again as the quorum had been gone, so the pauses double. An edit may have removed the cause.
Duration pause_after(const Situation& cluster, const Restoration& failed) {
  const api::Condition* quorum = cluster.seen.status.condition("QuorumReached");
  // These are found before any work is done.
  const bool is_cheap = failed.code.starts_with("Store") || failed.code == "CopyOutOfReach";
  if (quorum == nullptr || is_cheap || failed.generation != cluster.seen.metadata.generation) return kShortestPause;
  return std::clamp(failed.since - quorum->last_transition_time, kShortestPause, kLongestPause);
}

bool recovers_by_itself(const Situation& cluster) {
  const api::Ledger& ledger = cluster.ledger;
  if (cluster.on_nodes() || ledger.migration) return false;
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
  return (task.restore && task.restore->prefix.empty()) || (task.recover_quorum && !task.recover_quorum->dry_run);
}

Decision cancel_restoration(const Situation& cluster) {
  const auto& restoration = cluster.ledger.restoration;
  if (!cluster.is_restoring() || restoration->state == State::Switching || !cluster.ledger.bootstrapped) return Pass{};
  if (cluster.hibernating()) return fail_restoration(cluster, "Cancelled", "the cluster is being hibernated");
  if (restoration->task.empty()) {
    if (cluster.spec.recovery.policy == api::RecoveryPolicy::Automatic) return Pass{};
    return fail_restoration(cluster, "Cancelled", "spec.recovery.policy has become Manual");
  }
  if (task_of(cluster, *restoration) != nullptr) return Pass{};
  return fail_restoration(cluster, "Cancelled", format("the task {} is gone", restoration->task));
}

Decision advance_restoration(const Situation& cluster) {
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
  const bool begins_task = !has_task && waiting != cluster.seen.tasks.end();
  if (!begins_task && !cluster.is_restoring() && !recovers_by_itself(cluster)) return Pass{};
  if (!cluster.can_assign()) {
    return Wait{Operation::Recover, "CertificatesUnavailable", "waiting for the CAs, as CertificatesValid explains"};
  }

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
