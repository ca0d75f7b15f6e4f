#pragma once

#include <optional>

#include "operator/cluster_objects.h"

namespace quorate::operate {

// Ends the tasks of a cluster that does not exist, and deletes those that have expired. Returns when to look again.
Result<std::optional<Duration>> settle_orphan_tasks(const kube::Client& client, const Objects& tasks, Time now);

}  // namespace quorate::operate
