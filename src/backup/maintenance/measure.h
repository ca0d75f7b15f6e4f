#pragma once

#include "backup/maintenance/work.h"
#include "lib/etcd/client.h"

namespace quorate::maintenance {

// Reads all live keys. Its message is such as "/registry/events/ 1.5Gi (75%), /app/ 200Mi (10%)".
Result<api::JobReport> name_largest_prefixes(const etcd::Client& live, const Work& work);

}  // namespace quorate::maintenance
