#include "plan/core/standby.h"

#include "plan/core/backup.h"
#include "plan/rules/rules.h"

// Following another cluster's backup, and taking its place. A promotion is a bootstrap from the data that is kept
// ready.
namespace quorate::plan {
namespace {

using api::Restoration;
using JobState = api::JobReport::State;
using State = api::RestorationState;

constexpr Duration kBetweenStandbyJobs = 30s;

Step begin_promotion(const PlanContext& cluster, const api::EtcdTask* task, bool forced) {
  Restoration promotion = new_restoration(cluster, api::RestorationKind::Promotion, State::Preparing);
  promotion.forced = forced;
  if (task == nullptr)
    return record_restoration(cluster, promotion, "finishing a promotion that was cut off", Notice::Event);
  promotion.request = task->metadata.uid;
  promotion.task = task->metadata.name;
  return record_restoration(cluster, promotion, "beginning a promotion for the task " + promotion.task, Notice::Event);
}

Step with_epoch_after(const PlanContext& cluster, const api::JobReport& job) {
  api::Ledger ledger = cluster.ledger;
  ledger.epoch = job.last_epoch + 1;
  return record(ledger);
}

Decision promote(const PlanContext& cluster) {
  const Restoration& promotion = *cluster.ledger.restoration;
  const Member* prepared = nullptr;
  Decision decision = prepare_from_backup(cluster, {cluster.spec.standby, {}}, prepared);
  if (prepared == nullptr) {
    const auto is_its_task = [&](const api::EtcdTask& it) { return it.metadata.uid == promotion.request; };
    if (!promotion.task.empty() && std::ranges::none_of(cluster.seen.tasks, is_its_task))
      return fail_restoration(cluster, Code::Cancelled, format("the task {} is gone", promotion.task));
    if (auto* wait = std::get_if<Wait>(&decision); wait != nullptr && wait->reason == "Restoring")
      return Wait{wait->type, "Promoting", job_of(cluster.members.front(), promotion.request)->message};
    return decision;
  }
  const api::JobReport& job = *job_of(*prepared, promotion.request);
  if (job.last_epoch >= cluster.ledger.epoch) return with_epoch_after(cluster, job);
  Step step = switch_epoch(cluster, *prepared, "");
  api::Ledger& ledger = *step.ledger;
  ledger.promotion = api::Promotion{ledger.epoch, job.handover.value_or(api::HandoverRecord{})};
  if (job.is_unannounced) ledger.promotion->unannounced_since = cluster.now;
  return step;
}

// The source has stopped for it, so there is no primary until it goes on.
bool is_awaited(const PlanContext& cluster, const api::JobReport& job) {
  const auto& last = cluster.ledger.restoration;
  if (!job.handover || job.code != Code::None) return false;
  if (last && cluster.now - last->since < kBetweenStandbyJobs) return false;
  const bool has_asked = last && last->kind == api::RestorationKind::Promotion;
  return job.handover->successor_uid == cluster.seen.metadata.uid ||
         (has_asked && job.handover->request.starts_with(kResumedHandover));
}

}  // namespace

Step become_standby(const PlanContext& cluster) {
  api::Ledger ledger = cluster.ledger;
  ledger.standby_since = cluster.now;
  ledger.restoration.reset();
  return {Operation::Create, "becoming a standby of " + cluster.spec.standby->url, {}, ledger, Notice::Event};
}

Decision follow_primary(const PlanContext& cluster) {
  api::Ledger ledger = cluster.ledger;
  if (!cluster.spec.standby) {
    if (cluster.is_restoring()) return fail_restoration(cluster, Code::Cancelled, "spec.standby has been removed");
    // Otherwise it would start empty.
    if (cluster.spec.bootstrap == api::Bootstrap{}) return Wait{Operation::Create, "Obstructed", kStandbyRemoved};
    ledger.standby_since.reset();
    ledger.restoration.reset();
    ledger.handover.reset();
    return record(ledger);
  }
  if (cluster.is_restoring()) return promote(cluster);
  if (auto problem = secret_problem(cluster.seen, *cluster.spec.standby))
    return Wait{Operation::Create, "Obstructed", *problem};

  const Member& member = cluster.members.front();
  const api::JobReport* job = following(cluster);
  if (job == nullptr) {
    const api::Job wanted = standby_job(cluster, member, api::Job::Kind::Follow, following_request(cluster));
    return Step{Operation::Create,
                format("following {} on {}", cluster.spec.standby->url, member.name),
                {Instruct{member.name, api::StartJob{wanted}, cluster.spec.standby}}};
  }
  if (job->state != JobState::Running) {
    if (cluster.now - *ledger.standby_since < kBetweenStandbyJobs)
      return Wait{Operation::Create, "Retrying", "waiting to follow again: " + job->message};
    ledger.standby_since = cluster.now;
    return record(ledger);
  }
  if (auto retry = job->code == Code::WrongVersion ? take_release_for_backup(cluster, *job) : std::nullopt)
    return *retry;
  // So that a task is for one epoch of the source, and does nothing when it is applied again after that.
  if (job->last_epoch >= ledger.epoch) return with_epoch_after(cluster, *job);

  if (is_failure_untold(cluster)) return Pass{};
  for (const api::EtcdTask& task : cluster.seen.tasks) {
    if (task.spec.promote && task.status.state == api::TaskState::Pending && job->revision > 0 &&
        judge_promotion(cluster, task).state == api::TaskState::Pending)
      return begin_promotion(cluster, &task, task.spec.promote->force);
  }
  if (is_awaited(cluster, *job) && job->revision > 0)
    return begin_promotion(cluster, nullptr, job->handover->kind == api::HandoverRecord::Kind::Forced);
  if (job->revision == 0 && job->code == Code::None)
    return Wait{Operation::Create, "Restoring", with_cause("building the standby's data", job->message)};
  if (job->code == Code::None) ledger.applied_generation = cluster.seen.metadata.generation;
  return ledger != cluster.ledger ? Decision(record(ledger)) : Pass{};
}

// Until the source's store has the record, a source that comes back goes on taking writes.
Decision announce_promotion(const PlanContext& cluster) {
  const std::string request = announcing_request(cluster);
  if (request.empty() || cluster.is_restoring() || cluster.reference_member() == nullptr ||
      secret_problem(cluster.seen, *cluster.spec.standby))
    return Pass{};
  const Member* holder = cluster.first_member([&](const Member& it) { return job_of(it, request) != nullptr; });
  if (holder == nullptr) {
    const Member* free = cluster.next_voter([](const Member& it) { return is_serving(it) && !it.report->job; });
    if (free == nullptr) return Pass{};
    const api::Job job = standby_job(cluster, *free, api::Job::Kind::Announce, request);
    return Step{Operation::Maintain,
                "telling the source's store of the promotion",
                {Instruct{free->name, api::StartJob{job}, cluster.spec.standby}},
                {},
                Notice::Quiet};
  }
  const api::JobReport& job = *job_of(*holder, request);
  api::Ledger ledger = cluster.ledger;
  std::optional<Time>& since = ledger.promotion->unannounced_since;
  if (job.state == JobState::Succeeded) {
    since.reset();
    return Step{
        Operation::Maintain, "the source's store now says that it has been replaced", {}, ledger, Notice::Event};
  }
  // That answer stands until a person has chosen between the two.
  if (job.state == JobState::Running || job.code == Code::OtherStandby || cluster.now - *since < kBetweenStandbyJobs)
    return Pass{};
  since = cluster.now;
  return record(ledger);
}

Verdict judge_promotion(const PlanContext& cluster, const api::EtcdTask& task) {
  using enum api::TaskState;
  const auto& promotion = cluster.ledger.restoration;
  if (promotion && promotion->request == task.metadata.uid) return judge_restoration(cluster, *promotion);
  if (task.status.state == Running) return {Failed, "it has been overtaken: see `quorate status`"};
  if (cluster.ledger.bootstrapped && !cluster.ledger.handover) return {Rejected, "the cluster is the primary already"};
  if (!cluster.spec.standby) return {Rejected, "the cluster has no spec.standby: set it, and make a new task"};
  if (cluster.hibernating()) return {Rejected, "the cluster is hibernated: scale it up, and make a new task"};
  if (cluster.is_restoring() && promotion->kind == api::RestorationKind::Promotion)
    return {Rejected, "another promotion is under way"};
  const api::JobReport* job = following(cluster);
  if (job != nullptr && job->revision == 0 && job->code != Code::None)
    return {Rejected, "the standby has no data: " + job->message};
  const bool knows_epoch = job != nullptr && job->revision > 0 && job->last_epoch < cluster.ledger.epoch;
  if (auto objection = knows_epoch ? objection_to_epoch(cluster, task.spec) : std::nullopt)
    return {Rejected, *objection};
  // Nobody expects a promotion from a task that was made long ago.
  if (!knows_epoch && cluster.now - task.created >= cluster.spec.recovery.start_timeout)
    return {Rejected, "the standby is not ready: see `quorate status`, and make a new task"};
  return {Pending, knows_epoch ? "" : "waiting for the standby to have its data"};
}

}  // namespace quorate::plan
