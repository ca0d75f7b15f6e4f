#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backup/merge/merge.h"
#include "backup/restore/archive.h"
#include "backup/restore/restore.h"

namespace quorate::restore {

struct Pass {
  std::map<std::string, Error> flaws;  // by key; with any, the merge is spoilt
  std::optional<Time> time;            // of the target revision, if a delta holds it
};

// Reads all the deltas, several at once and newest first, and adds them and the base to the merge. With no merge it
// only checks them.
Result<Pass> run_pass(const Archive& archive, Format format, const std::vector<backup::DeltaObject>& deltas,
                      int64_t target, merge::Merge* merge, const Options& options);

}  // namespace quorate::restore
