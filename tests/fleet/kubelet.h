#pragma once

#include "fleet/fleet.h"
#include "lib/kube/cache.h"
#include "lib/kube/work_queue.h"

namespace quorate::fleet {

// Binds each member's claim, starts its stand-in, and writes its Pod's status as a kubelet would.
class Kubelet {
 public:
  Kubelet(const kube::Client& client, Fleet& fleet);

 private:
  Status tend(const kube::Ref& ref);

  const kube::Client client_;
  Fleet& fleet_;
  kube::WorkQueue queue_;
  kube::Cache pods_;
};

}  // namespace quorate::fleet
