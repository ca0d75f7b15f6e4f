#include "backup/capture/attach.h"

#include <algorithm>

#include "backup/format/heartbeat.h"
#include "lib/base/format.h"

namespace quorate::capture {
namespace {

using backup::Heartbeat;
using backup::History;

Error in_use(std::string cause) { return {Code::StoreInUse, "begin to capture", std::move(cause)}; }

// A directory comes to be when a write to it is begun, whereas a bucket stays missing.
Result<backup::Catalog> read_first_catalog(stores::Store& store) {
  auto catalog = backup::read_outline(store);
  if (!catalog.failed_with(Code::StoreMissing)) return catalog;
  QUORATE_TRY(store.create(backup::heartbeat_prefix() + "unfinished"));
  return backup::read_outline(store);
}

// Whether `newest`, which is another etcd cluster's, has taken this one's place under the same owner. A restore reads
// the newest history, so a member that was left behind must not begin a newer one.
Result<bool> supersedes(SessionContext& context, const History& newest, const api::CaptureOrder& order,
                        const std::stop_token& stop) {
  const auto heartbeat = heartbeat_of(*context.store, newest);
  QUORATE_TRY(heartbeat);
  if (heartbeat->owner_uid != order.owner_uid || heartbeat->epoch < order.epoch) return false;
  if (heartbeat->epoch > order.epoch) return true;
  // An order and its etcd do not change at the same instant, so equal epochs prove nothing.
  const auto writer = backup::find_live_writer(*context.store, {&newest, 1}, "", wall_clock(), stop);
  QUORATE_TRY(writer);
  return writer->has_value();
}

void resume(Progress& progress, const History& history, const Heartbeat& heartbeat) {
  const auto windows = backup::windows(history);

  progress.unanchored_from.reset();
  progress.newest = windows.back().to;

  progress.last_full = api::Point{history.fulls.back().revision, history.fulls.back().time};
  if (!history.deltas.empty()) {
    const auto& last = *std::ranges::max_element(history.deltas, {}, &backup::DeltaObject::last_revision);
    progress.last_delta = api::Point{last.last_revision, last.last_time};
  }
  // The last leader may have stored a full, and not yet the deltas up to it.
  const int64_t recorded =
      std::max(history.fulls.front().revision, progress.last_delta.value_or(api::Point()).revision);
  progress.stored = std::min(recorded, progress.newest->revision);
  progress.note_windows(windows, progress.stored);
  progress.complete = heartbeat.complete;
  progress.auth = heartbeat.auth;
  progress.version = heartbeat.version;
  progress.key = heartbeat.key;
  progress.last_corrupt_member = heartbeat.last_corrupt_member;
  progress.answered_request = heartbeat.answered_request;
  progress.answered_revision = heartbeat.answered_revision;
}

// A cluster that began elsewhere must not bury the backup of an earlier one of its name: a restore takes the newest
// history, and retention removes the others. One that has been restored from here has a later epoch.
Status check_descent(SessionContext& context, std::span<const History> histories, const api::CaptureOrder& order) {
  const auto last =
      std::find_if(histories.rbegin(), histories.rend(), [](const History& it) { return !it.fulls.empty(); });
  if (last == histories.rend() || last->cluster_id == order.abandoned_history) return {};
  const auto heartbeat = heartbeat_of(*context.store, *last);
  QUORATE_TRY(heartbeat);
  if (heartbeat->owner != order.owner || heartbeat->owner_uid == order.owner_uid || heartbeat->epoch < order.epoch)
    return {};
  return in_use(
      format("it holds the backup of an earlier cluster of this name, with other data. Give this one a new URL; "
             "or, to leave that backup behind, set spec.backup.abandonHistory: \"{}\"",
             last->cluster_id));
}

// The history of this etcd cluster that may be continued, if there is one.
Result<const History*> find_own(SessionContext& context, std::span<const History> histories,
                                const api::CaptureOrder& order, const std::stop_token& stop) {
  const History* own = nullptr;
  for (const History& history : histories) {
    if (history.cluster_id == api::hex_id(context.cluster_id)) own = &history;
  }
  // Our own counts too: a cluster on cloned volumes has the same ID.
  const auto contested = histories.subspan(own != nullptr ? own - histories.data() : 0);
  const auto rival = backup::find_live_writer(*context.store, contested, order.owner_uid, wall_clock(), stop);
  QUORATE_TRY(rival);
  if (*rival) {
    return in_use(format("the cluster {} with the UID {} is writing to this store; give each cluster its own URL",
                         (*rival)->owner, (*rival)->owner_uid));
  }
  QUORATE_TRY(backup::check_owner(*context.store, histories, order.owner, order.take_over_from));
  if (histories.empty() || own == &histories.back()) return own;
  if (own == nullptr) QUORATE_TRY(check_descent(context, histories, order));
  const auto superseded = supersedes(context, histories.back(), order, stop);
  QUORATE_TRY(superseded);
  if (!*superseded) return nullptr;
  if (own == nullptr) return in_use(format("{} holds a later epoch of this cluster", histories.back().folder()));
  return own;
}

}  // namespace

Status attach(SessionContext& context, const std::stop_token& stop) {
  const api::CaptureOrder order = context.progress.get().order;
  const auto catalog = read_first_catalog(*context.store);
  QUORATE_TRY(catalog);
  const std::vector<History>& histories = catalog->histories;
  const auto found = find_own(context, histories, order, stop);
  QUORATE_TRY(found);
  const History* own = *found;
  const auto heartbeat = own != nullptr ? heartbeat_of(*context.store, *own) : Heartbeat{};
  QUORATE_TRY(heartbeat);

  // Read after the store, so that nothing which a former leader wrote there can be beyond it.
  const auto revision = context.revision();
  QUORATE_TRY(revision);
  const int64_t claimed =
      std::max(own != nullptr ? own->last_revision() : 0, heartbeat->complete ? heartbeat->complete->revision : 0);
  std::string rewound;
  if (claimed > *revision) {
    rewound = format("{} reaches revision {}, but etcd was only at {}, so a new history was begun", own->folder(),
                     claimed, *revision);
    context.log.warn(rewound);
    own = nullptr;
  }

  const int64_t next = std::max(order.epoch, histories.empty() ? 1 : histories.back().sequence + 1);
  context.history = {own != nullptr ? own->sequence : next, api::hex_id(context.cluster_id)};
  const History& newest = own != nullptr ? histories.back() : context.history;
  context.newest_known = {newest.sequence, newest.cluster_id};
  context.progress.update([&](Progress& progress) {
    progress.attached = true;
    progress.stored = *revision;
    progress.unanchored_from = *revision;
    if (!rewound.empty()) progress.warnings[Warning::Rewound] = rewound;
    if (own != nullptr && !own->fulls.empty()) resume(progress, *own, *heartbeat);
  });
  return {};
}

}  // namespace quorate::capture
