#pragma once

#include <stop_token>

#include "lib/kube/client.h"
#include "operator/failover.h"
#include "operator/metrics.h"
#include "operator/options.h"

namespace quorate::operate {

// The leader's work: watches every cluster, and reconciles each on a thread of its own, until `stop`.
void control_clusters(const kube::Client& client, const Options& options, Metrics& metrics, Failover& failover,
                      const std::stop_token& stop);

}  // namespace quorate::operate
