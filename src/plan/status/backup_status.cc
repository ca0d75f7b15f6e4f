#include "plan/status/backup_status.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/core/backup.h"
#include "plan/status/standby_status.h"

// Backup moves every few seconds, and status must not.
namespace quorate::plan {
namespace {

using api::Condition;
using enum api::Truth;

constexpr const char* kFull = "FullSnapshotBackupReady";
constexpr const char* kDelta = "DeltaSnapshotBackupReady";
constexpr const char* kMirror = "MirrorBackupReady";
constexpr const char* kPending = "FirstSnapshotPending";
constexpr Duration kBetweenUpdates = 5min;
constexpr Duration kTimeToStart = 30s;
constexpr size_t kLongestText = 1024;

// What status holds, unless that tells of another store or epoch.
const api::BackupStatus* shown_of(const PlanContext& cluster) {
  const auto& shown = cluster.seen.status.backup;
  return shown && shown->url == cluster.spec.backup->url && shown->epoch == cluster.ledger.epoch ? &*shown : nullptr;
}

// A report that follows an earlier order may tell of another store.
const api::CaptureReport* current_capture(const PlanContext& cluster) {
  const api::CaptureReport* capture = capture_of(cluster);
  return capture != nullptr && capture->order == capture_order(cluster)->id ? capture : nullptr;
}

std::optional<Error> problem_of(const api::StoreReport& store, std::string_view type) {
  if (type == kMirror) return store.delta_problem ? store.delta_problem : store.full_problem;
  return type == kFull ? store.full_problem : store.delta_problem;
}

Condition judge(const PlanContext& cluster, const char* type, const char* reason, const char* message) {
  const bool is_mirror = std::string_view(type) == kMirror;
  const api::Backup& backup = *cluster.spec.backup;
  if (auto why = secret_problem(cluster.seen,
                                is_mirror ? *backup.mirror_with_keys() : static_cast<const api::StoreRef&>(backup)))
    return {type, False, "SecretUnusable", *why};
  if (is_mirror && !usable_mirror(cluster))
    return {type, False, "AgentTooOld", "the members' agents are of a release that has no mirror"};
  if (auto why = cluster.knows_membership() ? std::nullopt : why_not_primary(cluster))
    return {type, Unknown, why->reason, "nothing is captured while the cluster is not the primary"};
  if (cluster.hibernating()) return {type, Unknown, "Hibernated", "nothing is captured while spec.replicas is 0"};
  Condition pending{type, False, kPending,
                    format("no member has reported a full snapshot of epoch {} yet", cluster.ledger.epoch)};
  const Condition* earlier = shown_of(cluster) != nullptr ? cluster.seen.status.condition(type) : nullptr;
  const Member* leader = cluster.leader();
  if (leader == nullptr || !leader->report) {
    if (earlier == nullptr || earlier->reason == kPending) return pending;
    return {type, Unknown, "NoLeader", "only the leader captures, and none is in reach"};
  }

  const api::CaptureReport* capture = current_capture(cluster);
  if (capture == nullptr) {
    const bool is_down = !leader->report->capture && leader->spec.settings.captures &&
                         cluster.now - leader->report->state_since >= kTimeToStart &&
                         cluster.now - leader->spec.changed_at >= kTimeToStart;
    if (is_down) return {type, False, "CaptureDown", format("the backup container of {} is silent", leader->name)};
    return earlier != nullptr ? *earlier : pending;
  }
  if (is_mirror && !capture->mirror) return pending;
  const api::StoreReport& store = is_mirror ? *capture->mirror : static_cast<const api::StoreReport&>(*capture);
  if (const std::optional<Error> error = problem_of(store, type)) {
    // A store's words differ from one attempt to the next.
    if (earlier != nullptr && earlier->status == False && earlier->reason == name_of(error->code)) return *earlier;
    return {type, False, name_of(error->code), error->message()};
  }
  return store.last_full ? Condition{type, True, reason, message} : pending;
}

std::optional<api::RestorableWindow> window_of(const api::StoreReport& store) {
  return store.oldest && store.newest ? std::optional(api::RestorableWindow{*store.oldest, *store.newest})
                                      : std::nullopt;
}

// It had no room or no memory, which says nothing of the backup.
bool could_not_run(const api::TaskStatus& ended) {
  return ended.reason == name_of(Code::FileError) || ended.reason == name_of(Code::WorkerFailed);
}

void add_verifications(const PlanContext& cluster, api::BackupStatus& status) {
  for (const api::EtcdTask& task : cluster.seen.tasks) {
    const api::TaskStatus& ended = task.status;
    if (!task.spec.verify_backup || !ended.finished_at || ended.state == api::TaskState::Rejected) continue;
    if (status.last_verified && *ended.finished_at < status.last_verified->time) continue;
    const bool passed = ended.state == api::TaskState::Succeeded;
    if (passed) status.last_verified = api::Verification{ended.revision, *ended.finished_at, ended.took};
    if (could_not_run(ended)) continue;
    status.verification_failure = passed ? "" : shorten(ended.message, kLongestText);
  }
}

}  // namespace

std::vector<Condition> backup_conditions(const PlanContext& cluster) {
  if (!cluster.spec.backup) return {};
  constexpr const char* kUpToDate = "no change has waited too long for upload";
  std::vector conditions{judge(cluster, kFull, "OnSchedule", "the last full snapshot is on schedule"),
                         judge(cluster, kDelta, "UpToDate", kUpToDate)};
  if (cluster.spec.backup->mirror) conditions.push_back(judge(cluster, kMirror, "UpToDate", kUpToDate));
  return conditions;
}

std::optional<api::BackupStatus> backup_status(const PlanContext& cluster) {
  if (!cluster.spec.backup) return std::nullopt;
  api::BackupStatus status{.url = cluster.spec.backup->url, .epoch = cluster.ledger.epoch};
  if (const api::BackupStatus* shown = shown_of(cluster)) {
    status = *shown;
  } else if (const auto& other = cluster.seen.status.backup; other && other->url == status.url) {
    status.last_verified = other->last_verified;
    status.earlier_epochs = other->earlier_epochs;
    if (other->restorable && other->epoch < status.epoch)
      status.earlier_epochs.push_back({other->epoch, other->restorable->from, other->restorable->to});
  }
  add_verifications(cluster, status);
  const auto& mirror = cluster.spec.backup->mirror;
  if (!mirror || (status.mirror && status.mirror->url != mirror->url)) status.mirror.reset();

  const api::CaptureReport* capture = current_capture(cluster);
  if (capture == nullptr) return status;
  const bool condition_changes = std::ranges::any_of(backup_conditions(cluster), [&](const Condition& condition) {
    const Condition* earlier = cluster.seen.status.condition(condition.type);
    return earlier == nullptr || earlier->status != condition.status;
  });
  const bool was_asked_for = capture->last_full != status.last_full && !capture->answered_request.empty() &&
                             capture->answered_request == capture_order(cluster)->snapshot_request;
  const bool epochs_differ = capture->earlier_epochs && *capture->earlier_epochs != status.earlier_epochs;
  if (!condition_changes && !was_asked_for && !epochs_differ && cluster.now - status.updated_at < kBetweenUpdates)
    return status;

  api::BackupStatus fresh = status;
  fresh.last_full = capture->last_full;
  fresh.last_delta = capture->last_delta;
  if (epochs_differ) fresh.earlier_epochs = *capture->earlier_epochs;
  fresh.restorable = window_of(*capture);
  std::string warning = capture->warning;
  if (mirror && capture->mirror) {
    fresh.mirror = api::MirrorStatus{mirror->url, window_of(*capture->mirror), mirror_lag(*cluster.leader()->report)};
    if (const std::string& its = capture->mirror->warning; !its.empty())
      warning += format("{}in the mirror, {}", warning.empty() ? "" : "; ", its);
  }
  fresh.warning = shorten(warning, kLongestText);
  if (fresh != status) fresh.updated_at = cluster.now;
  return fresh;
}

std::vector<Problem> backup_problems(const PlanContext& cluster) {
  std::vector<Problem> problems;
  if (!cluster.spec.backup) return problems;
  for (const Condition& condition : backup_conditions(cluster)) {
    if (condition.status != False || condition.reason == kPending) continue;
    if (condition.type == kMirror) {
      problems.push_back({"MirrorFailing", "the mirror is behind: " + condition.message});
      break;
    }
    problems.push_back({"BackupFailing", format("backups fail{}: {}",
                                                cluster.upgrade == UpgradeState::AwaitingSnapshot
                                                    ? ", so the upgrade waits until they work or spec.backup is removed"
                                                    : "",
                                                condition.message)});
    break;
  }
  if (auto why = schedule_problem(*cluster.spec.backup)) problems.push_back({"InvalidSchedule", *why});
  const api::TaskStatus* last = nullptr;
  for (const api::EtcdTask& task : cluster.seen.tasks) {
    if (task.spec.verify_backup && task.status.finished_at &&
        (last == nullptr || task.status.finished_at > last->finished_at))
      last = &task.status;
  }
  if (last != nullptr && could_not_run(*last)) {
    problems.push_back(
        {"VerificationNotRun", format("the backup may well be sound, but its verification could not run: {}. "
                                      "It needs ephemeral storage of twice the database",
                                      last->message)});
  }
  if (const std::string failure = backup_status(cluster)->verification_failure; !failure.empty()) {
    problems.push_back({"VerificationFailed", format("the backup failed its verification: {}. Make an EtcdTask "
                                                     "snapshot, and then one verifyBackup",
                                                     failure)});
  }
  return problems;
}

}  // namespace quorate::plan
