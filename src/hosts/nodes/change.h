#pragma once

#include "hosts/nodes/observe.h"

// The planner's host actions, on nodes. Those that need an installer only start it, and are planned again once it has
// ended.
namespace quorate::hosts::nodes {

struct Changer {
  const kube::Client& client;
  const api::EtcdCluster cluster;
  const Images& images;

  Status provide(const Parts& parts, bool agent_answers, Time now) const;
  Status replace(const Parts& parts) const;
  Status release(const Parts& parts, bool set_aside) const;
  // Lets the member's Machine be deleted.
  Status unhook(const Parts& parts) const;
  // `surveyor` is the last one, or null.
  Status survey(const plan::Node& seen_node, const json::value& surveyor) const;
};

}  // namespace quorate::hosts::nodes
