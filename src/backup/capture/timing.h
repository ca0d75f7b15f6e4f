#pragma once

#include <cstdint>

#include "lib/base/time.h"

namespace quorate::capture {

inline constexpr Duration kEtcdLimit = 3s;

// Only tests change these.
struct Timing {
  Duration heartbeat = 10s;
  Duration grace = 10s;  // for a retry to repair a failure before it is told
  Duration first_retry = 500ms;
  // For each thousand revisions that a watch is behind, etcd reads all the rest again while its writes wait. Beyond
  // this many, a full snapshot and a gap do less harm.
  int64_t longest_backlog = 100'000;
};

}  // namespace quorate::capture
