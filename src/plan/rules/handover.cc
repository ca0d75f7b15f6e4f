#include "plan/core/backup.h"
#include "plan/core/fencing.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// The primary's side of a handover. The ledger chooses the successor, so there is one even if two standbys ask.
namespace quorate::plan {
namespace {

using api::Handover;
using RecordKind = api::HandoverRecord::Kind;
using api::HandoverState;

// For a store that the successor does not read.
constexpr Duration kPatienceWithOtherStore = 20s;

const api::HandoverRecord* record_in(const api::StoreReport* store) {
  return store != nullptr && store->handover && store->handover->kind != RecordKind::Request ? &*store->handover
                                                                                             : nullptr;
}

struct Stores {
  const api::StoreReport* own = nullptr;
  const api::StoreReport* mirror = nullptr;

  explicit Stores(const PlanContext& cluster) {
    const api::CaptureReport* capture = capture_of(cluster);
    own = capture;
    if (capture != nullptr && capture->mirror) mirror = &*capture->mirror;
  }

  // A forced one says more, since writes may have been left behind.
  [[nodiscard]] const api::HandoverRecord* record() const {
    const api::HandoverRecord* second = record_in(mirror);
    return record_in(own) == nullptr || (second != nullptr && second->kind == RecordKind::Forced) ? second
                                                                                                  : record_in(own);
  }
};

bool have_writes_ended(const PlanContext& cluster) {
  return std::ranges::count(cluster.alarms(), api::MemberId{api::kHandoverAlarm}, &api::Alarm::member) > 0;
}

Step record_handover(const PlanContext& cluster, Handover handover, const std::string& description) {
  api::Ledger ledger = cluster.ledger;
  handover.since = cluster.now;
  const Notice notice = handover.record.kind == RecordKind::Forced ? Notice::Warning : Notice::Event;
  ledger.handover = std::move(handover);
  return {Operation::Restore, description, {}, ledger, notice};
}

// A fence stops capture too, so the stores come first.
Decision store_last_write(const PlanContext& cluster) {
  Handover handover = *cluster.ledger.handover;
  const Stores stores(cluster);
  const api::HandoverRecord* stored = stores.record();
  const Member* reference = cluster.reference_member();
  const bool has_waited = cluster.now - handover.since >= kPatienceWithOtherStore;
  bool is_stored = false;
  if (handover.record.kind == RecordKind::Request && (stored == nullptr || stored->kind == RecordKind::Final)) {
    const bool is_in_both =
        record_in(stores.own) != nullptr && (stores.mirror == nullptr || record_in(stores.mirror) != nullptr);
    is_stored =
        record_in(handover.through_mirror ? stores.mirror : stores.own) != nullptr && (is_in_both || has_waited);
  } else {
    const int64_t last = last_stored(cluster).value_or(api::Point()).revision;
    is_stored = reference == nullptr || has_waited ||
                (stored != nullptr && have_writes_ended(cluster) && last >= reference->report->revision);
  }
  if (!is_stored) return Wait{Operation::Restore, "HandingOver", "waiting for the backup to have the last write"};
  if (stored != nullptr) handover.record = *stored;
  if (reference != nullptr) handover.last_write = reference->report->revision;
  if (handover.record.kind == RecordKind::Final)
    handover.last_write = std::max(handover.last_write, handover.record.revision);
  handover.state = HandoverState::Fenced;
  return record_handover(cluster, handover, "fencing the cluster, since " + describe_handover(handover));
}

// Without quorum there is no capture, and so only the job of a restore or a recovery reads the store.
const api::HandoverRecord* record_found_by_job(const PlanContext& cluster) {
  if (!cluster.is_restoring()) return nullptr;
  const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::restore);
  if (task != nullptr && task->spec.restore->from) return nullptr;
  for (const Member& member : cluster.members) {
    const api::JobReport* job = job_of(member, cluster.ledger.restoration->request);
    if (job != nullptr && job->handover && job->handover->kind == RecordKind::Final &&
        job->handover->epoch >= cluster.ledger.epoch)
      return &*job->handover;
  }
  return nullptr;
}

bool is_loose(const PlanContext& cluster, const Member& member) {
  return member.spec.epoch != 0 && !is_fenced(member, kHandoverFence) && !cluster.health_of(member).is_gone;
}

}  // namespace

std::optional<std::string> objection_to_handover(const PlanContext& cluster) {
  if (!cluster.spec.backup) return "the cluster has no spec.backup";
  if (cluster.policy.traits.holds_api_server)
    return "the API server may run on this cluster, so it cannot hand over by itself. Stop it, and promote with "
           "--force";
  if (cluster.ledger.migration || !cluster.ledger.moving_to.empty()) return "the cluster is in a migration";
  if (cluster.is_restoring()) return "the cluster is being restored";
  if (cluster.first_member([](const Member& it) { return it.report && it.report->protocol < 1; }) != nullptr)
    return "its agents are of a release that cannot hand over";
  return secret_problem(cluster.seen, *cluster.spec.backup);
}

// The store, etcd's alarm and the volumes' fences each tell of it, so it is known even to an object that was made anew.
Decision note_handover(const PlanContext& cluster) {
  const auto& restoration = cluster.ledger.restoration;
  if (!cluster.ledger.bootstrapped || cluster.ledger.handover) return Pass{};
  if (restoration && restoration->state == api::RestorationState::Switching) return Pass{};
  const api::HandoverRecord* stored = Stores(cluster).record();
  if (stored == nullptr) stored = record_found_by_job(cluster);
  const auto has_fence = [](const Member& it) { return it.report && it.report->fence == kHandoverFence; };
  const bool has_fences = cluster.first_member(has_fence) != nullptr;
  if (stored == nullptr && !have_writes_ended(cluster) && !has_fences) return Pass{};
  Handover handover{.record = stored != nullptr ? *stored : api::HandoverRecord{.kind = RecordKind::Final}};
  // An earlier object may have been cut off before the record was written. Capture writes none if it finds one, but it
  // could not tell whom a mirror that is down names.
  if (stored == nullptr && !has_fences && cluster.spec.backup && !cluster.spec.backup->mirror)
    handover.record = {.request = kResumedHandover + cluster.seen.metadata.uid};
  return record_handover(cluster, handover, "writes have ended for a handover");
}

Decision accept_handover(const PlanContext& cluster) {
  if (cluster.ledger.handover || cluster.reference_member() == nullptr || cluster.hibernating()) return Pass{};
  const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::hand_over);
  const Stores stores(cluster);
  for (const api::StoreReport* store : {stores.own, stores.mirror}) {
    if (store == nullptr || store->delta_problem || !store->last_full) continue;
    if ((!store->handover && task == nullptr) || objection_to_handover(cluster)) continue;
    const Handover handover{
        .record = store->handover.value_or(api::HandoverRecord{.request = task != nullptr ? task->metadata.uid : ""}),
        .through_mirror = store == stores.mirror};
    return record_handover(cluster, handover, "stopping writes, since " + describe_handover(handover));
  }
  return Pass{};
}

Decision fence_for_handover(const PlanContext& cluster) {
  if (!has_handed_over(cluster)) return Pass{};
  if (cluster.ledger.handover->state == HandoverState::StoringLastWrite) return store_last_write(cluster);
  Batch batch;
  for (const Member& member : cluster.members) {
    if (member.report && member.report->fence != kHandoverFence && member.report->data != api::DataState::Foreign)
      batch.add(member.name, Instruct{member.name, api::Fence{kHandoverFence, member.report->epoch}});
  }
  return batch.step(Operation::Restore, "fencing", Notice::Event);
}

bool is_fenced_for_good(const PlanContext& cluster) {
  return has_handed_over(cluster) && cluster.ledger.handover->state == HandoverState::Fenced &&
         cluster.reference_member() == nullptr &&
         !could_form_quorum(cluster, [&](const Member& it) { return is_loose(cluster, it); });
}

// A standby is a cluster that has not started, so it follows with a new member, of whichever release the spec names.
Decision step_down_to_standby(const PlanContext& cluster) {
  if (!cluster.spec.standby || !is_fenced_for_good(cluster)) return Pass{};
  // The cluster that it has moved to has the same spec, and has taken its part.
  if (cluster.ledger.handover->is_move) return Pass{};
  // Those with no fence go first: an EtcdCluster that is made anew learns of the handover only from a fence.
  const auto lacks_fence = [](const Member& it) { return !is_fenced(it, kHandoverFence); };
  const bool any_lacks_fence = cluster.first_member(lacks_fence) != nullptr;
  Batch batch;
  for (const Member& member : cluster.members) {
    if (lacks_fence(member) || !any_lacks_fence)
      batch.add(member.name, ReleaseMember{member.name, member.host.volume.state != VolumeState::Absent});
  }
  if (!cluster.members.empty())
    return batch.step(Operation::Restore, "to become a standby, setting aside the volumes of", Notice::Event);
  Step step = become_standby(cluster);
  api::Ledger& ledger = *step.ledger;
  forget_last_epoch(ledger);
  ++ledger.epoch;
  ledger.bootstrapped = ledger.disrupting = false;
  ledger.first_revision = 0;
  ledger.previous_cluster_id.clear();
  ledger.last_known_good.reset();
  ledger.downgrade_to = ledger.patch_to = {};
  return step;
}

Verdict judge_handover(const PlanContext& cluster, const api::EtcdTask& task) {
  using enum api::TaskState;
  if (const auto& handover = cluster.ledger.handover) {
    const bool is_done = handover->state == HandoverState::Fenced;
    return {is_done ? Succeeded : Running, describe_handover(*handover), handover->record.revision};
  }
  const api::TaskState refused = task.status.state == Running ? Failed : Rejected;
  if (!cluster.ledger.bootstrapped || cluster.hibernating()) return {refused, "the cluster does not run"};
  if (auto objection = objection_to_epoch(cluster, task.spec)) return {refused, *objection};
  if (auto objection = objection_to_handover(cluster)) return {refused, *objection};
  if (cluster.now - task.status.started_at.value_or(cluster.now) >= cluster.spec.recovery.start_timeout)
    return {Failed, "nothing was changed, since the cluster has no quorum or its backup fails"};
  return {Running, "waiting for a backup that works"};
}

}  // namespace quorate::plan
