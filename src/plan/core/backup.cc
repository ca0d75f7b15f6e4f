#include "plan/core/backup.h"

#include "lib/base/cron.h"
#include "lib/base/format.h"
#include "plan/core/local_request.h"

namespace quorate::plan {
namespace {

constexpr Duration kPatienceWithStore = 20s;
constexpr int kStartTimeoutsToUpload = 12;

// One at a time, the most urgent first.
std::string wanted_snapshot(const PlanContext& cluster) {
  // One that no standby has asked for ends with a full snapshot.
  if (const auto& handover = cluster.ledger.handover; handover && handover->record.successor.empty())
    return handover->record.request;
  const auto& restoration = cluster.ledger.restoration;
  if (restoration && restoration->state == api::RestorationState::Saving) return restoration->request;
  if (cluster.ledger.saving_since) return hibernation_request(cluster.ledger);
  if (const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::snapshot)) return task->metadata.uid;
  if (downgrade_awaits_snapshot(cluster.upgrade, cluster)) return downgrade_request(cluster);
  return cluster.upgrade == UpgradeState::AwaitingSnapshot ? upgrade_request(cluster) : "";
}

}  // namespace

std::optional<std::string> secret_problem(const Observation& seen, const api::StoreRef& store) {
  for (const std::string& name : store.secret_names()) {
    const auto found = seen.store_secrets.find(name);
    if (found != seen.store_secrets.end() && !found->second.problem.empty()) return found->second.problem;
  }
  return std::nullopt;
}

std::string secret_versions(const Observation& seen, const api::StoreRef& store) {
  std::string text;
  for (const std::string& name : store.secret_names()) {
    const auto found = seen.store_secrets.find(name);
    text += '\n' + (found != seen.store_secrets.end() ? found->second.version : name);
  }
  return text;
}

std::string owner_name(const Observation& seen) { return seen.metadata.namespace_name + "/" + seen.metadata.name; }

std::optional<api::StoreRef> usable_mirror(const Cluster& cluster) {
  auto mirror = cluster.spec.backup ? cluster.spec.backup->mirror_with_keys() : std::nullopt;
  const auto is_too_old = [](const Member& it) { return it.report && it.report->protocol < 1; };
  if (!mirror || secret_problem(cluster.seen, *mirror) || cluster.first_member(is_too_old) != nullptr)
    return std::nullopt;
  return mirror;
}

std::optional<api::Point> last_stored(const PlanContext& cluster) {
  const api::CaptureReport* capture = capture_of(cluster);
  if (capture == nullptr) return std::nullopt;
  const auto mirrored = capture->mirror ? capture->mirror->newest : std::nullopt;
  return mirrored && (!capture->newest || mirrored->revision > capture->newest->revision) ? mirrored : capture->newest;
}

int64_t mirror_lag(const api::Report& report) {
  return std::max<int64_t>(report.revision - report.capture->mirror->newest.value_or(api::Point()).revision, 0);
}

std::optional<std::string> schedule_problem(const api::Backup& backup) {
  if (const auto full = Schedule::parse(backup.full_schedule); !full) {
    return format("spec.backup.fullSchedule: {}; hourly is used meanwhile", full.error().message());
  }
  if (backup.verify_schedule.text == "off") return std::nullopt;
  if (const auto verify = Schedule::parse(backup.verify_schedule.text); !verify) {
    return format("spec.backup.verifySchedule: {}; daily is used meanwhile", verify.error().message());
  }
  return std::nullopt;
}

std::optional<Time> last_verification_slot(const PlanContext& cluster) {
  const std::string& line = cluster.spec.backup->verify_schedule.text;
  if (line == "off") return std::nullopt;
  auto schedule = Schedule::parse(line);
  if (!schedule) schedule = Schedule::parse(api::Backup{}.verify_schedule.text);
  return schedule->jittered(cluster.seen.metadata.uid).latest_at_or_before(cluster.now);
}

std::optional<api::CaptureOrder> capture_order(const PlanContext& cluster) {
  const std::optional<api::Backup>& backup = cluster.spec.backup;
  if (!backup) return std::nullopt;
  const api::Metadata& owner = cluster.seen.metadata;
  api::CaptureOrder order{
      .store = {.url = backup->url},
      .owner = owner_name(cluster.seen),
      .owner_uid = owner.uid,
      // A cluster that was joining this one may have led, and written, before it left again.
      .take_over_from = backup->take_over_from.empty() ? cluster.ledger.last_moved_to : backup->take_over_from,
      .abandoned_history = backup->abandon_history,
      .epoch = cluster.ledger.epoch,
      .full_schedule = Schedule::parse(backup->full_schedule) ? backup->full_schedule : api::Backup{}.full_schedule,
      .delta_period = backup->delta_period,
      .retention = backup->retention,
      .keep = backup->keep.value_or(api::Keep{}),
      .snapshot_request = wanted_snapshot(cluster),
      .last_corrupt_member = cluster.ledger.last_corrupt_member};
  std::string text = format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", backup->url, owner.uid, order.epoch, order.full_schedule,
                            order.delta_period.count(), order.retention.count(), order.snapshot_request,
                            backup->encryption.has_value());
  text += order.take_over_from + order.abandoned_history + order.last_corrupt_member;
  if (backup->keep) text += format("\n{} {} {}", order.keep.daily, order.keep.weekly, order.keep.monthly);
  text += secret_versions(cluster.seen, *backup);
  if (const auto mirror = usable_mirror(cluster)) {
    order.mirror = api::StoreAccess{.url = mirror->url};
    text += '\n' + mirror->url + secret_versions(cluster.seen, *mirror);
  }
  if (const auto& promotion = cluster.ledger.promotion) {
    order.promoted_epoch = promotion->epoch;
    text += format("\npromoted {}", promotion->epoch);
  }
  if (const auto& handover = cluster.ledger.handover;
      handover && handover->record.kind == api::HandoverRecord::Kind::Request) {
    order.handover = handover->record;
    text += "\nhands over " + handover->record.request;
  }
  // The operator then sees that a command on a node has asked, and does not overrule it.
  order.id = local_request_time(order.snapshot_request) ? order.snapshot_request : fingerprint(text);
  return order;
}

const api::CaptureReport* capture_of(const PlanContext& cluster) {
  const Member* leader = cluster.leader();
  if (leader == nullptr || !leader->report || !leader->report->capture) return nullptr;
  return leader->report->capture->capturing ? &*leader->report->capture : nullptr;
}

std::string hibernation_request(const api::Ledger& ledger) {
  return "hibernation-" + format_time(ledger.saving_since.value_or(Time{}));
}

SnapshotProgress snapshot_for(const PlanContext& cluster, const std::string& request, Time asked) {
  using enum SnapshotProgress::State;
  if (!cluster.spec.backup) return {Failed, 0, "the cluster has no spec.backup"};
  for (const Member& member : cluster.members) {
    if (!member.report || !member.report->capture) continue;
    const api::CaptureReport& capture = *member.report->capture;
    if (capture.answered_request == request) return {Stored, capture.answered_revision, ""};
    if (capture.full_problem && capture.mirror && capture.mirror->answered_request == request)
      return {Stored, capture.mirror->answered_revision, ""};
  }

  const auto fails_after = [&](Duration limit, std::string why) {
    return SnapshotProgress{cluster.now - asked >= limit ? Failed : Awaited, 0, std::move(why)};
  };
  const Duration limit = cluster.spec.recovery.start_timeout;
  if (auto problem = secret_problem(cluster.seen, *cluster.spec.backup))
    return fails_after(kPatienceWithStore, *problem);
  const api::CaptureReport* capture = capture_of(cluster);
  if (capture == nullptr) return fails_after(limit, "no member captures");
  if (capture->full_problem && (!capture->mirror || capture->mirror->full_problem))
    return fails_after(kPatienceWithStore, capture->full_problem->message());
  return fails_after(limit * kStartTimeoutsToUpload, "it is being uploaded");
}

}  // namespace quorate::plan
