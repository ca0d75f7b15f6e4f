#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/context.h"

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
bool has_kubeadm_members(const Cluster& cluster);
api::MemberSpec new_member_on(const PlanContext& cluster, int ordinal, const Node& node);

// Why what a survey found keeps Quorate off the node; empty if nothing does.
std::string objection_to(const PlanContext& cluster, const Node& node);
// Those where a new member can go now.
std::vector<const Node*> free_nodes(const PlanContext& cluster);
// Whether nothing more is to be learned of the nodes that are ready.
bool knows_all_nodes(const PlanContext& cluster);
// Why there are fewer members than there should be, if that is for want of nodes.
std::optional<std::string> why_nodes_are_short(const PlanContext& cluster);
std::vector<Problem> node_problems(const PlanContext& cluster);

// The members that surveys have found, and that no EtcdMember names.
std::vector<RetainedVolume> found_on_nodes(const PlanContext& cluster);

// For surveying and clearing a node, which must not wait for an image that may not exist.
inline const std::string& proven_agent_image(const api::Ledger& ledger) {
  return ledger.last_known_good ? ledger.last_known_good->agent_image : ledger.agent_image;
}

// For the commands with --local, which have only the files on a node. Those leave out what each roll changes.
api::ClusterStatus status_for_rescue(const api::ClusterStatus& known);
// Fills in the member's host and settings from its agent's report.
void judge_locally(Member& member, const Observation& seen, Time now);

}  // namespace quorate::plan
