#pragma once

#include "backup/format/retention.h"

namespace quorate::test {

// All that retention would remove, in its order.
inline std::vector<std::string> expired_objects(const backup::Catalog& catalog, Duration retention, Time now,
                                                const api::Keep& keep = {}) {
  std::vector<std::string> keys;
  for (const backup::Expiry& expiry : backup::find_expired(catalog, retention, keep, now)) {
    keys.insert(keys.end(), expiry.keys.begin(), expiry.keys.end());
    for (const backup::DeltaObject& delta : expiry.history->deltas) {
      if (expiry.may_cover_deltas() && expiry.covers(delta)) keys.push_back(delta.key);
    }
    if (expiry.heartbeat) keys.push_back(backup::heartbeat_key(*expiry.history));
  }
  return keys;
}

}  // namespace quorate::test
