#pragma once

#include <cstdint>
#include <string>

#include "lib/base/result.h"

// etcd's write-ahead log.
namespace quorate::maintenance {

struct LogEnd {
  int64_t term = 0;         // raft's, of the last entry
  int64_t uncommitted = 0;  // entries that the member had not known to be committed
};

// Marks every entry as committed, in the folder member/wal of a copy. --force-new-cluster would drop the others,
// though a follower learns of a commit only after the client has. A log that is damaged is left for etcd to judge.
Result<LogEnd> commit_whole_log(const std::string& folder);

}  // namespace quorate::maintenance
