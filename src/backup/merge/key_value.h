#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate::merge {

// One version of a key. The views last only for the call that is given them.
struct KeyValue {
  std::string_view key;
  int64_t create_revision = 0;
  int64_t mod_revision = 0;
  int64_t version = 0;
  std::string_view value;
  int64_t lease = 0;
};

// One event of a watch. A deletion has only a key and a mod_revision.
struct Change {
  KeyValue entry;
  bool deleted = false;
  Time time;              // when the backup saw it
  int64_t lease_ttl = 0;  // in seconds, as granted; 0 if the backup does not tell
};

struct Lease {
  int64_t id = 0;
  int64_t ttl = 0;  // in seconds, as granted

  bool operator==(const Lease&) const = default;
};

// An error from a visitor ends the visit, which returns it.
using KeyVisitor = std::function<Status(const KeyValue&)>;
using ChangeVisitor = std::function<Status(const Change&)>;

}  // namespace quorate::merge
