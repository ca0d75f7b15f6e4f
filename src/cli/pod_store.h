#pragma once

#include "backup/stores/store.h"
#include "cli/cluster.h"

namespace quorate::cli {

// The cluster's store as one of its members reaches it, through `kubectl exec`. It can only be read, and its objects
// come as they are stored. Each waits in a scratch file while it is open.
Result<std::shared_ptr<stores::Store>> open_through_member(const Cluster& cluster, const KubectlFlags& flags,
                                                           const std::string& scratch, const std::stop_token& stop);

}  // namespace quorate::cli
