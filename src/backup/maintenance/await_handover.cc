#include <algorithm>

#include "backup/druid/layout.h"
#include "backup/format/handover.h"
#include "backup/maintenance/maintenance.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

constexpr Duration kBetweenLooks = 2s;

// Names alone tell, so this needs no keys.
Result<bool> has_last_write(stores::Store& store) {
  const auto roster = backup::read_roster(store);
  QUORATE_TRY(roster);
  if (!roster->histories.empty()) {
    return std::ranges::any_of(roster->handovers, [&](const backup::HandoverObject& it) {
      return it.kind == api::HandoverRecord::Kind::Final && it.sequence == roster->histories.back().sequence;
    });
  }
  const auto listing = store.list("");
  QUORATE_TRY(listing);
  const auto objects = druid::find_objects(*listing);
  QUORATE_TRY(objects);
  const auto newest =
      std::ranges::max_element(*objects, {}, [](const druid::Object& it) { return std::pair(it.full, it.time); });
  return newest != objects->end() && newest->key.ends_with(".final");
}

}  // namespace

Result<bool> await_handover(const api::StoreAccess& access, Duration limit, const Work& work) {
  const auto store = stores::open_store(access.url, access.settings, work.stop);
  QUORATE_TRY(store);
  work.tell("waiting for the source's last write");
  for (const net::Deadline deadline(limit); true; net::sleep_for(kBetweenLooks, work.stop)) {
    QUORATE_TRY(work.go_on());
    auto found = has_last_write(**store);
    if (!found || *found || !deadline.check()) return found;
  }
}

}  // namespace quorate::maintenance
