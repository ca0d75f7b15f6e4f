#pragma once

#include <string>

#include "lib/base/json.h"

namespace quorate::cli {

// The one EtcdCluster among a file's documents; "-" is standard input. Fails with InvalidFlag, also for a field that
// the spec does not have, which would otherwise be dropped in silence.
Result<json::value> read_manifest(const std::string& file);

}  // namespace quorate::cli
