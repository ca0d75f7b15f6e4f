#pragma once

#include "lib/kube/events.h"
#include "lib/kube/work_queue.h"
#include "operator/options.h"

namespace quorate::operate {

// Takes dead members out of their client Services, which Kubernetes takes most of a minute to do.
//
// The reconcile loop does so too, but only once its calls to the dead member have timed out, and only in the leader.
// This needs neither, and does nothing else. Thread-safe.
class Failover {
 public:
  Failover(const kube::Client& client, const Options& options);

  void check(const kube::Ref& cluster) { clusters_.add(cluster.key()); }
  // Checks each cluster that has a member on the node of this Pod.
  void check_node_of(const kube::Ref& pod) { pods_.add(pod.key()); }

 private:
  Status exclude_dead_members(const kube::Ref& cluster, const std::stop_token& stop);
  Status find_neighbours(const kube::Ref& pod, const std::stop_token& stop);

  const kube::Client client_;
  const Options& options_;
  kube::EventRecorder events_;
  kube::WorkQueue clusters_;
  kube::WorkQueue pods_;
};

}  // namespace quorate::operate
