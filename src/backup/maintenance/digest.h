#pragma once

#include <string>

#include "backup/maintenance/work.h"
#include "backup/restore/restore.h"

// Comparing two copies of a cluster's data.
namespace quorate::maintenance {

// Of every key with its value, revisions, version and lease, in a file that restore::build_snapshot() wrote.
Result<std::string> digest_of_snapshot(const std::string& file);

// The same for what such a file would hold. It takes that much room in `work.scratch` meanwhile.
Result<std::string> digest_at(const api::StoreAccess& from, restore::Options options, const Work& work);

}  // namespace quorate::maintenance
