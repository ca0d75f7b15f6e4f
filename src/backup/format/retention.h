#pragma once

#include <string>
#include <vector>

#include "backup/format/catalog.h"

namespace quorate::backup {

// What may go of one history. Removing it in the order of these fields leaves whole chains if that is cut short.
struct Expiry {
  const History* history = nullptr;
  std::vector<std::string> keys;  // of verifications and fulls

  [[nodiscard]] bool covers(const DeltaObject& delta) const;
  // False saves listing them. The history's own may be those of an outline.
  [[nodiscard]] bool may_cover_deltas() const;
  int64_t needed_after = 0;
  Time cutoff;
  const Verification* verified = nullptr;

  bool heartbeat = false;
};

// It points into `catalog`. What stays:
// - all that it takes to restore any moment of the last `retention`;
// - the newest chain of each history, until all of that history is older and a newer history has a full;
// - the newest verified chain of each such history, and that of the store;
// - the fulls that `keep` asks for.
std::vector<Expiry> find_expired(const Catalog& catalog, Duration retention, const api::Keep& keep, Time now);

}  // namespace quorate::backup
