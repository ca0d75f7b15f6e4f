#pragma once

#include <stop_token>

#include "lib/kube/client.h"
#include "operator/options.h"

namespace quorate::operate {

// Serves etcd-druid's resources, from when their CRDs are there until `stop`.
void serve_druid_resources(const kube::Client& client, const Options& options, const std::stop_token& stop);

}  // namespace quorate::operate
