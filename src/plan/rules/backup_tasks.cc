#include <algorithm>

#include "plan/core/backup.h"
#include "plan/core/fencing.h"
#include "plan/rules/rules.h"

// The tasks that take, restore and keep backups.
namespace quorate::plan {
namespace {

using api::EtcdTask;
using api::TaskState;
using JobState = api::JobReport::State;

bool is_running(const EtcdTask& task) { return task.status.state == TaskState::Running; }
bool puts_back(const api::TaskSpec& task) { return task.restore && !task.restore->is_whole(); }

template <typename Predicate>
const EtcdTask* first_task(const PlanContext& cluster, Predicate matches) {
  const auto found = std::ranges::find_if(cluster.seen.tasks, matches);
  return found == cluster.seen.tasks.end() ? nullptr : &*found;
}

const Worker* worker_of(const PlanContext& cluster, const EtcdTask& task) {
  const auto found = std::ranges::find(cluster.seen.workers, task.metadata.uid, &Worker::task_uid);
  return found == cluster.seen.workers.end() ? nullptr : &*found;
}

const Member* holder_of(const PlanContext& cluster, const EtcdTask& task) {
  return cluster.first_member([&](const Member& it) { return job_of(it, task.metadata.uid) != nullptr; });
}

api::StoreRef store_of(const PlanContext& cluster, const api::RestoreTask& task) {
  return task.from ? *task.from : static_cast<const api::StoreRef&>(*cluster.spec.backup);
}

Verdict verdict_of(const api::JobReport& outcome) {
  if (outcome.state == JobState::Running) return {TaskState::Running, outcome.message};
  const TaskState state = outcome.state == JobState::Succeeded ? TaskState::Succeeded : TaskState::Failed;
  return {state, outcome.message, outcome.revision, outcome.took, outcome.code, outcome.keys};
}

// A manifest that is applied again gives a task with another UID, and the same name and request.
std::string restore_identity(const EtcdTask& task) {
  const std::string request =
      task.spec.restore ? task.spec.restore->identity() : join(task.spec.recover_quorum->assume_dead);
  return format("{}-{}", task.spec.epoch, fingerprint(task.metadata.name + request));
}

// A whole restore ends its epoch, but that comes back if the new epoch's only volume is lost with the EtcdCluster.
bool may_come_again(const PlanContext& cluster, const EtcdTask& task) {
  const bool restores = task.spec.restore && !task.spec.restore->selection.value_or(api::KeySelection{}).dry_run;
  return (restores || assumes_dead(task.spec)) && !task.has_generated_name && !cluster.seen.is_local;
}

std::optional<std::string> begun_by(const PlanContext& cluster, const EtcdTask& task) {
  if (!may_come_again(cluster, task)) return std::nullopt;
  const auto found = cluster.seen.begun_restores.find(restore_identity(task));
  return found != cluster.seen.begun_restores.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::string> objection_to_rewriting(const PlanContext& cluster, const EtcdTask& task) {
  const api::TaskSpec& spec = task.spec;
  if (cluster.policy.traits.holds_api_server && !cluster.seen.is_local && !puts_back(spec)) {
    return format("the API server may run on this cluster, so this is done on one of its nodes: quorate {} --local",
                  spec.restore ? "restore" : "recover");
  }
  if (auto objection = objection_to_epoch(cluster, spec)) return objection;
  if (const auto begun = begun_by(cluster, task); begun && *begun != task.metadata.uid) {
    if (assumes_dead(spec)) {
      return "a task of this name has been made before, and the members in assumeDead may have come back since. If "
             "they are still dead, give it another name";
    }
    return "a task of this name has begun this restore before, and a repeat would undo the writes since. If that is "
           "meant, give it another name";
  }
  if (!cluster.ledger.bootstrapped) return "the cluster has not started yet: spec.bootstrap says what it starts from";
  const EtcdTask* other = first_task(cluster, [&](const EtcdTask& it) {
    // Putting keys back waits for quorum, so it must not hold up what brings quorum back.
    const bool is_in_the_way = begins_an_epoch(it.spec) || (puts_back(it.spec) && puts_back(spec));
    return &it != &task && is_running(it) && it.spec.epoch == spec.epoch && is_in_the_way;
  });
  if (other != nullptr && task.status.state == TaskState::Pending) {
    return format("the task {} is running: wait for it, or delete it", other->metadata.name);
  }
  const auto is_too_old = [](const Member& it) { return it.report && it.report->protocol < 1; };
  if (const Member* old = spec.restore && spec.restore->selection ? cluster.first_member(is_too_old) : nullptr) {
    return format(
        "the agent of {} is of a release without restoreKeys. Until it is upgraded, use restore with a prefix",
        old->name);
  }
  if (auto objection = objection_to_restoration(cluster, spec)) return objection;
  return spec.restore ? secret_problem(cluster.seen, store_of(cluster, *spec.restore)) : std::nullopt;
}

std::optional<std::string> objection_to(const PlanContext& cluster, const EtcdTask& task) {
  const api::TaskSpec& spec = task.spec;
  if (cluster.hibernating() && !needs_worker(spec))
    return "the cluster is hibernated: scale it up, and make a new task";
  if (spec.restore || spec.recover_quorum) return objection_to_rewriting(cluster, task);
  if (!cluster.spec.backup) return "the cluster has no spec.backup: set it, and make a new task";
  if (spec.copy_backups) {
    if (spec.copy_backups->to.url == cluster.spec.backup->url) return "the copy's store is the cluster's own";
    if (auto problem = secret_problem(cluster.seen, spec.copy_backups->to)) return problem;
  }
  return secret_problem(cluster.seen, *cluster.spec.backup);
}

Verdict judge_snapshot(const PlanContext& cluster, const EtcdTask& task) {
  const SnapshotProgress snapshot =
      snapshot_for(cluster, task.metadata.uid, task.status.started_at.value_or(task.created));
  switch (snapshot.state) {
    case SnapshotProgress::State::Stored:
      return {TaskState::Succeeded, format("stored a full snapshot at revision {}", snapshot.revision),
              snapshot.revision};
    case SnapshotProgress::State::Failed: return {TaskState::Failed, "no snapshot was stored: " + snapshot.why_not};
    case SnapshotProgress::State::Awaited: break;
  }
  return {TaskState::Running, "taking a full snapshot"};
}

Verdict judge_worker(const PlanContext& cluster, const Worker& worker) {
  if (worker.outcome) return verdict_of(*worker.outcome);
  if (worker.started) return {TaskState::Running, format("running in the Pod {}", worker.name)};
  const std::string state =
      format("the Pod {} has not started{}{}", worker.name, worker.problem.empty() ? "" : ": ", worker.problem);
  return {cluster.now - worker.created >= cluster.spec.recovery.start_timeout ? TaskState::Failed : TaskState::Running,
          state};
}

}  // namespace

Verdict judge_restoration(const PlanContext& cluster, const api::Restoration& restoration) {
  using enum api::RestorationState;
  if (restoration.state == Failed)
    return {TaskState::Failed, "nothing was changed: " + restoration.message, 0, {}, restoration.code};
  if (restoration.state == Saving) return {TaskState::Running, "taking a snapshot, with which this can be undone"};
  if (restoration.state == StoppingWrites) return {TaskState::Running, "stopping writes, and storing the last of them"};
  if (restoration.state == Fencing) return {TaskState::Running, "fencing the members"};
  if (restoration.state == Preparing) {
    const Member* busy = cluster.first_member([&](const Member& it) {
      const api::JobReport* job = job_of(it, restoration.request);
      return job != nullptr && job->state == JobState::Running;
    });
    if (busy == nullptr) return {TaskState::Running, "preparing the data"};
    return {TaskState::Running, format("on {}: {}", busy->name, busy->report->job->message)};
  }
  const auto is_settled = [&](const Member& it) { return cluster.is_voter(it) && is_serving(it) && it.host.ready; };
  const bool is_whole = cluster.voters() >= cluster.spec.replicas && std::ranges::all_of(cluster.members, is_settled);
  if (restoration.state == Succeeded && (is_whole || cluster.hibernating())) {
    return {TaskState::Succeeded, restoration.message, restoration.revision};
  }
  return {TaskState::Running,
          format("epoch {} has {} of {} voters", cluster.ledger.epoch, cluster.voters(), cluster.spec.replicas)};
}

std::optional<std::string> objection_to_epoch(const PlanContext& cluster, const api::TaskSpec& task) {
  if (task.epoch == cluster.ledger.epoch) return std::nullopt;
  return format("the task is for epoch {}, and the cluster is in epoch {}: make a new one if it is still meant",
                task.epoch, cluster.ledger.epoch);
}

std::optional<Step> record_restore_of(const PlanContext& cluster, const EtcdTask& task) {
  if (!may_come_again(cluster, task) || begun_by(cluster, task) || task.spec.epoch < cluster.ledger.epoch)
    return std::nullopt;
  RecordRestores action{cluster.seen.begun_restores};
  // No earlier epoch comes back once this one has served.
  if (!cluster.ledger.cluster_id.empty())
    std::erase_if(action.begun,
                  [&](const auto& it) { return std::strtoll(it.first.c_str(), nullptr, 10) < cluster.ledger.epoch; });
  action.begun[restore_identity(task)] = task.metadata.uid;
  return Step{Operation::Restore, "recording the task " + task.metadata.name, {action}, {}, Notice::Quiet};
}

bool assumes_dead(const api::TaskSpec& task) {
  if (task.restore) return !task.restore->assume_dead.empty();
  return task.recover_quorum && !task.recover_quorum->assume_dead.empty() && !task.recover_quorum->dry_run;
}

bool needs_worker(const api::TaskSpec& task) { return task.verify_backup || task.compact_backups || task.copy_backups; }

bool is_backup_task(const api::TaskSpec& task) {
  return task.snapshot || task.restore || task.recover_quorum || needs_worker(task);
}

Verdict judge_backup_task(const PlanContext& cluster, const EtcdTask& task) {
  const api::TaskSpec& spec = task.spec;
  const auto& restoration = cluster.ledger.restoration;
  if (restoration && restoration->request == task.metadata.uid) return judge_restoration(cluster, *restoration);
  if (const Worker* worker = worker_of(cluster, task)) return judge_worker(cluster, *worker);
  if (const Member* holder = puts_back(spec) ? holder_of(cluster, task) : nullptr)
    return verdict_of(*holder->report->job);

  if (begins_an_epoch(spec) && is_running(task)) {
    return {TaskState::Failed,
            format("it has been overtaken, and the cluster is in epoch {}: make a new task if it is still meant",
                   cluster.ledger.epoch)};
  }
  if (auto objection = objection_to(cluster, task)) {
    return {is_running(task) ? TaskState::Failed : TaskState::Rejected, *objection};
  }
  if (spec.recover_quorum && spec.recover_quorum->dry_run) {
    return {TaskState::Succeeded, foresee_recovery(cluster, spec.recover_quorum->assume_dead)};
  }
  // It runs once the ledger has taken it up.
  if (begins_an_epoch(spec)) return {TaskState::Pending, ""};
  if (spec.snapshot && is_running(task)) return judge_snapshot(cluster, task);
  return {TaskState::Running, spec.snapshot ? "taking a full snapshot" : "waiting for its turn"};
}

Decision put_back_on_request(const PlanContext& cluster) {
  const EtcdTask* task = first_task(cluster, [](const EtcdTask& it) { return is_running(it) && puts_back(it.spec); });
  if (task == nullptr || cluster.is_restoring() || holder_of(cluster, *task) != nullptr ||
      objection_to(cluster, *task)) {
    return Pass{};
  }
  const Member* member =
      cluster.next_voter([&](const Member& it) { return cluster.is_steady(it) && it.host.fit == Fit::Current; });
  if (member == nullptr) return Pass{};
  if (auto first = record_restore_of(cluster, *task)) return *first;
  const api::RestoreTask& restore = *task->spec.restore;
  const api::Job job{.kind = api::Job::Kind::PutBack,
                     .request = task->metadata.uid,
                     .moment = static_cast<const api::Moment&>(restore),
                     .prefix = restore.prefix,
                     .selection = restore.selection};
  return Step{Operation::Restore,
              restore.selection ? format("starting the task {} on {}", task->metadata.name, member->name)
                                : format("putting back the keys under {} through {}", restore.prefix, member->name),
              {Instruct{member->name, api::StartJob{job}, store_of(cluster, restore), false,
                        restore.from ? std::nullopt : usable_mirror(cluster)}},
              {},
              Notice::Event};
}

// One at a time. A Pod that has ended stays for a while, for its log.
Decision run_workers(const PlanContext& cluster) {
  for (const Worker& worker : cluster.seen.workers) {
    const auto is_its_task = [&](const EtcdTask& it) { return it.metadata.uid == worker.task_uid && is_running(it); };
    const auto has_just_ended = [&](const EtcdTask& it) {
      return it.metadata.uid == worker.task_uid && cluster.now - it.status.finished_at.value_or(cluster.now) < 1h;
    };
    if (first_task(cluster, is_its_task) != nullptr ||
        (worker.outcome && first_task(cluster, has_just_ended) != nullptr))
      continue;
    return Step{Operation::Maintain, "stopping " + worker.name, {StopWorker{worker.name}}, {}, Notice::Quiet};
  }
  const EtcdTask* task =
      first_task(cluster, [](const EtcdTask& it) { return is_running(it) && needs_worker(it.spec); });
  if (task == nullptr || worker_of(cluster, *task) != nullptr || objection_to(cluster, *task)) return Pass{};
  api::HostSettings settings = static_cast<const api::HostSettings&>(cluster.target.settings);
  settings.version = cluster.ledger.version;
  settings.image = cluster.ledger.image;
  return Step{Operation::Maintain,
              "starting a Pod for the task " + task->metadata.name,
              {StartWorker{task->metadata.name, settings}},
              {},
              Notice::Quiet};
}

Decision schedule_verification(const PlanContext& cluster) {
  const api::CaptureReport* capture = cluster.spec.backup ? capture_of(cluster) : nullptr;
  if (capture == nullptr || !capture->last_full) return Pass{};
  const std::optional<Time> slot = last_verification_slot(cluster);
  const std::optional<Time>& scheduled = cluster.ledger.verification_slot;
  if (!slot || (scheduled && std::chrono::floor<std::chrono::seconds>(*slot) <= *scheduled)) return Pass{};
  api::Ledger ledger = cluster.ledger;
  ledger.verification_slot = *slot;
  Step step = record(ledger);
  // The slot before there was a backup is not made up, and neither is one that finds the last still running.
  if (scheduled && first_task(cluster, [](const EtcdTask& it) {
                     return it.spec.verify_backup && !it.status.finished();
                   }) == nullptr) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(*slot).time_since_epoch().count();
    step.actions.emplace_back(CreateVerification{format("{}-verify-{}", cluster.seen.metadata.name, seconds)});
    step.description = "scheduling a verification of the backup";
  }
  return step;
}

}  // namespace quorate::plan
