#pragma once

#include <string>
#include <vector>

#include "lib/base/json.h"

namespace quorate::cli {

// The EtcdClusters among a file's documents, and in its Lists; "-" is standard input. Fails with InvalidFlag, also for
// a field that the spec does not have, which would otherwise be dropped in silence.
Result<std::vector<json::value>> read_manifests(const std::string& file);
// The same for a file that must hold exactly one.
Result<json::value> read_manifest(const std::string& file);

}  // namespace quorate::cli
