#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "hosts/pods/scheduling.h"
#include "lib/kube/client.h"
#include "plan/core/observation.h"

namespace quorate::operate {

// Kubernetes's nodes, listed now and then for all clusters together. Safe from any thread.
class Topology {
 public:
  explicit Topology(kube::Client client) : client_(std::move(client)) {}

  // Fills in the members' zones and the usable nodes. While nodes cannot be listed, the last list stands.
  // With `for_a_step`, a list that would make a member move is first read again.
  void observe(plan::Observation& seen, Time now, bool for_a_step);

 private:
  using Nodes = std::vector<hosts::pods::Node>;
  std::shared_ptr<const Nodes> nodes(Time now, bool must_be_fresh);

  const kube::Client client_;
  std::mutex mutex_;
  std::shared_ptr<const Nodes> nodes_ = std::make_shared<Nodes>();
  Time next_listing_;
};

}  // namespace quorate::operate
