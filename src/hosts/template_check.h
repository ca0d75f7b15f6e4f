#pragma once

#include "api/cluster.h"
#include "lib/kube/client.h"

namespace quorate::hosts {

// What the API server does not understand of the spec's template and resources, and would drop in silence; empty if
// nothing. It needs the right to create Pods in the namespace, and creates none.
Result<std::string> find_unknown_fields(const kube::Client& client, const api::Metadata& cluster,
                                        const api::ClusterSpec& spec);

}  // namespace quorate::hosts
