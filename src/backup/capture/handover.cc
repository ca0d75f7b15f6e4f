#include "backup/capture/handover.h"

#include <algorithm>

#include "backup/capture/housekeeping.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::capture {
namespace {

using Kind = api::HandoverRecord::Kind;

// A standby writes its request again every few seconds for as long as it waits.
constexpr Duration kFreshRequest = 15s;

Status stop_writes(SessionContext& context) {
  return context.etcd->raise({api::kHandoverAlarm, etcd::Alarm::Kind::Corrupt}, kEtcdLimit);
}

// Those from before this cluster's own promotion are over. The heartbeats keep that, since status may be lost.
Result<std::vector<api::HandoverRecord>> handovers_in_force(SessionContext& context, const backup::Roster& roster) {
  const Progress progress = context.progress.get();
  int64_t ended_at = progress.handovers_ended_at;
  auto records = backup::read_handovers(*context.store, roster, ended_at, context.keyring);
  QUORATE_TRY(records);
  for (const api::HandoverRecord& record : *records) {
    const bool is_abandoned =
        record.history == progress.order.abandoned_history && record.history != api::hex_id(context.cluster_id);
    if (record.epoch < progress.order.promoted_epoch || is_abandoned)
      ended_at = std::max(ended_at, record.sequence + 1);
  }
  const auto is_over = [&](const api::HandoverRecord& it) { return it.sequence < ended_at; };
  for (auto history = roster.histories.rbegin();
       history != roster.histories.rend() && !std::ranges::all_of(*records, is_over); ++history) {
    const auto heartbeat = backup::heartbeat_of(*context.store, *history);
    QUORATE_TRY(heartbeat);
    ended_at = std::max(ended_at, heartbeat->handovers_ended_at);
  }
  std::erase_if(*records, is_over);
  context.progress.update([&](Progress& now) { now.handovers_ended_at = ended_at; });
  return records;
}

// A cluster that only names another's store by mistake has handed over nothing.
Result<bool> is_about_this_cluster(SessionContext& context, const api::HandoverRecord& record) {
  if (record.history == api::hex_id(context.cluster_id)) return true;
  const auto heartbeat = backup::heartbeat_of(*context.store, {record.sequence, record.history});
  QUORATE_TRY(heartbeat);
  return heartbeat->owner_uid == context.progress.get().order.owner_uid || context.progress.get().attached;
}

// Both times are on the store's clock.
std::optional<api::HandoverRecord> waiting_request(SessionContext& context, const backup::Roster& roster) {
  const auto own = std::ranges::find(roster.histories, context.history.folder(), &backup::History::folder);
  if (own == roster.histories.end() || context.progress.get().warnings.contains(Warning::Heartbeat))
    return std::nullopt;
  Status unreadable;
  for (const backup::HandoverObject& object : roster.handovers) {
    if (object.kind != Kind::Request || object.sequence != own->sequence ||
        object.modified < *own->heartbeat_modified - kFreshRequest)
      continue;
    auto request = backup::read_handover(*context.store, object, context.keyring);
    if (request && request->history == own->cluster_id) return *std::move(request);
    if (!request && !request.failed_with(Code::NotFound)) unreadable = request.error();
  }
  context.warn(Warning::Handover, "a standby's request for a handover is not followed", unreadable);
  return std::nullopt;
}

Status hand_over(SessionContext& context, api::HandoverRecord record, const std::stop_token& stop) {
  // Writes do not stop for a store that would not take the record.
  beat(context);
  if (context.progress.get().warnings.contains(Warning::Heartbeat))
    return Error{Code::StoreError, "", "the store takes no writes"};
  QUORATE_TRY(stop_writes(context));
  const auto revision = context.revision();
  QUORATE_TRY(revision);
  context.urgent_revision = *revision;
  const bool is_stored = context.progress.wait(context.timing.grace, stop, [&](const Progress& now) {
    const bool awaits_full = now.order.snapshot_request == record.request && now.answered_request != record.request;
    return now.newest && now.newest->revision >= *revision && !awaits_full;
  });
  if (!is_stored) return Error{Code::Overdue, "", "the last write is not stored yet"};
  // Someone may have disarmed the alarm meanwhile.
  QUORATE_TRY(stop_writes(context));
  if (const auto again = context.revision(); !again || *again != *revision)
    return Error{Code::Conflict, "", "writes have not stopped"};

  record.kind = Kind::Final;
  record.sequence = context.history.sequence;
  record.epoch = context.progress.get().order.epoch;
  record.history = context.history.cluster_id;
  record.revision = *revision;
  QUORATE_TRY(backup::write_handover(*context.store, record, context.keyring));
  context.log.info(format("handed over to {} at revision {}", backup::successor_in(record), record.revision));
  context.progress.update([&](Progress& now) { now.handover = record; });
  return {};
}

bool has_happened(const Progress& progress) { return progress.handover && progress.handover->kind != Kind::Request; }

}  // namespace

Status look_for_handover(SessionContext& context, const backup::Roster& roster) {
  const auto records = handovers_in_force(context, roster);
  QUORATE_TRY(records);
  for (const api::HandoverRecord& record : *records) {
    const auto applies = is_about_this_cluster(context, record);
    QUORATE_TRY(applies);
    if (!*applies) continue;
    QUORATE_TRY(stop_writes(context));
    context.progress.update([&](Progress& now) { now.handover = record; });
    return {};
  }
  const auto request = context.progress.get().attached ? waiting_request(context, roster) : std::nullopt;
  context.progress.update([&](Progress& now) {
    if (!has_happened(now)) now.handover = request;
  });
  return {};
}

void hand_over_when_told(SessionContext& context, const std::stop_token& stop) {
  const auto is_due = [](const Progress& now) { return now.order.handover && !has_happened(now); };
  while (!stop.stop_requested()) {
    if (!context.progress.wait(1h, stop, is_due)) continue;
    const auto record = context.progress.get().order.handover;
    const Status outcome = record ? hand_over(context, *record, stop) : Status();
    context.warn(Warning::Handover, "the handover is not recorded yet", outcome);
    if (!outcome) net::sleep_for(context.timing.first_retry, stop);
  }
}

}  // namespace quorate::capture
