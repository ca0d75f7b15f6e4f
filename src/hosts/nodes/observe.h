#pragma once

#include "hosts/cluster_api.h"
#include "hosts/lookups.h"
#include "hosts/nodes/helpers.h"
#include "plan/core/observation.h"

// The Nodes host: each member is a static pod, a guard, an installer and a Secret.
namespace quorate::hosts::nodes {

// What is absent is null.
struct Parts {
  MemberObjects own;
  json::value guard;
  json::value installer;
  json::value node;
  json::value machine;
  std::string stamp;  // of the files that the node should have
};

// The annotation that holds a Machine's deletion.
std::string hook_of(const std::string& cluster);
// As namespace/name; empty if the node has none.
std::string machine_of(const json::value& node);
std::string address_of(const json::value& node, const std::string& preferred);

// `surveyor` is the Pod that surveys it, or that has.
plan::Node observe_node(const json::value& node, const json::value& machine, const json::value& surveyor,
                        const std::string& known_address);
// The agent's report outranks what an installer once said.
plan::Host observe(const Parts& parts, const std::optional<api::Report>& report, int64_t generation, Time now);

// What ProvideHost is to do.
bool needs_installer(const Parts& parts, bool agent_answers, Time now);
bool needs_guard(const Parts& parts);
bool has_useless_guard(const Parts& parts);
bool needs_hook(const Parts& parts);

}  // namespace quorate::hosts::nodes
