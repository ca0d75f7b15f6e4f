#pragma once

#include "backup/merge/key_value.h"
#include "lib/base/stream.h"

namespace quorate::druid {

// etcd-druid builds a delta in memory, by default of 100 MiB at most.
inline constexpr int64_t kLargestDelta = int64_t{8} << 30;

// Visits the changes in a delta's decompressed content, which is a JSON array and then its SHA-256. It must hold every
// revision from the first to the last. Changes are visited as they come, so they are good only if the whole succeeds.
//
// Fails as the source or the visitor does, or with Damaged.
Status read_delta(Source& content, int64_t first_revision, int64_t last_revision, const merge::ChangeVisitor& visit,
                  int64_t limit = kLargestDelta);

}  // namespace quorate::druid
