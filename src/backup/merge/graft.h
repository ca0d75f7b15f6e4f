#pragma once

#include <string>

#include "lib/base/result.h"

// etcdutl copies a whole snapshot to change a few rows about its members. So it is given the snapshot without keys and
// leases, and its changes are then made in the whole database, in place.
namespace quorate::merge {

// `database` is a file that Merge wrote. Writes `snapshot`, with its hash.
Status write_without_keys(const std::string& database, const std::string& snapshot);
// Moves `database` to the place of `prepared`, whose buckets it takes, except for keys and leases.
Status graft(const std::string& database, const std::string& prepared);

}  // namespace quorate::merge
