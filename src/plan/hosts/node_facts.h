#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/context.h"
#include "plan/status/problems.h"

// Which nodes can take a member, and which already hold one that no EtcdMember names.
namespace quorate::plan {

// With no node to spare, a member makes room for its own successor if there are this many.
inline constexpr int kEnoughToSpareOne = 3;

// Null if its node is gone, or it has none.
const Node* node_of(const Cluster& cluster, const Member& member);
const Member* member_on(const Cluster& cluster, const Node& node);
// Its node is gone, is being deleted, or no longer matches.
bool is_displaced(const Cluster& cluster, const Member& member);
bool has_fresh_survey(const Cluster& cluster, const Node& node);
// etcd has a member that no EtcdMember names.
bool has_strangers(const Cluster& cluster);

// Why what a survey found keeps Quorate off the node; empty if nothing does.
std::string objection_to(const PlanContext& cluster, const Node& node);
// Those where a new member can go now.
std::vector<const Node*> free_nodes(const PlanContext& cluster);
// Whether nothing more is to be learned of the nodes that are ready.
bool knows_all_nodes(const PlanContext& cluster);
// Why there are fewer members than there should be, if that is for want of nodes.
std::optional<std::string> why_nodes_are_short(const PlanContext& cluster);
std::vector<Problem> node_problems(const PlanContext& cluster);

// What waits to be adopted: retained volumes, or the members that surveys found.
std::vector<RetainedVolume> adoptable(const PlanContext& cluster);

// For surveying and clearing a node, which must not wait for an image that may not exist.
inline const std::string& proven_agent_image(const api::Ledger& ledger) {
  return ledger.last_known_good ? ledger.last_known_good->agent_image : ledger.agent_image;
}

// The requests of commands on a node tell when they were made, so that the operator knows how long to stand back.
std::string local_request(Time now);
std::optional<Time> local_request_time(const std::string& request);

}  // namespace quorate::plan
