#include "api/names.h"
#include "plan/hosts/node_facts.h"
#include "plan/hosts/node_rules.h"

// A member is a static pod, with its data on its node's disk.
namespace quorate::plan {
namespace {

class NodesPolicy final : public HostPolicy {
 public:
  NodesPolicy()
      : HostPolicy({.where = "on nodes", .host = "static pod", .may_hide_members = true, .holds_api_server = true}) {}

  [[nodiscard]] std::span<const Rule> rules(Stage stage) const override {
    switch (stage) {
      case Stage::Resume: return kRules<follow_agents>;
      case Stage::Follow: return kRules<stand_back_for_commands>;
      case Stage::Observe: return kRules<survey_nodes, follow_nodes>;
      case Stage::Publish: return kRules<sync_services_and_budget, publish_endpoints>;
      case Stage::Retire: return kRules<retire_displaced>;
      case Stage::Explain: return kRules<wait_for_nodes>;
      default: return {};
    }
  }

  void add_settings(const api::ClusterSpec& spec, api::Settings& settings) const override {
    settings.resources = spec.hosts.nodes->resources;
    settings.pod_template = spec.hosts.nodes->pod_template;
  }

  // One at a time: a creation that timed out may yet land, and under the same name it cannot take a second node.
  [[nodiscard]] std::vector<api::MemberSpec> new_members(const PlanContext& cluster, int) const override {
    const std::vector<const Node*> nodes = free_nodes(cluster);
    if (nodes.empty()) return {};
    return {new_member_on(cluster, cluster.next_ordinal(), *nodes.front())};
  }
  [[nodiscard]] int most_founders(const Cluster& cluster) const override {
    return static_cast<int>(std::ranges::count_if(cluster.seen.nodes, &Node::is_eligible));
  }
  // What stands in the way on one node may be the very cluster that is meant.
  [[nodiscard]] bool may_found(const PlanContext& cluster) const override {
    const auto is_blocked = [&](const Node& it) { return it.is_eligible() && !objection_to(cluster, it).empty(); };
    return knows_all_nodes(cluster) && std::ranges::none_of(cluster.seen.nodes, is_blocked);
  }
  [[nodiscard]] bool knows_all_members(const PlanContext& cluster) const override { return knows_all_nodes(cluster); }
  [[nodiscard]] std::vector<RetainedVolume> adoptable(const PlanContext& cluster) const override {
    return found_on_nodes(cluster);
  }

  // Others may add members too, so only a learner that never started, on a node where there is nothing to start.
  [[nodiscard]] bool is_stray(const PlanContext& cluster, const api::Peer& peer) const override {
    const int port = api::port_beside(cluster.spec.hosts.nodes->client_port, api::kPeerPort);
    const auto is_there = [&](const Node* it) {
      return peer.peer_url.ends_with("/" + api::host_and_port(it->address, port));
    };
    return peer.learner && peer.name.empty() && !has_peers_of_others(cluster) &&
           std::ranges::any_of(free_nodes(cluster), is_there);
  }

  // A drain takes the guard Pod, which is all that tells of readiness on a node.
  [[nodiscard]] bool tells_readiness(const Cluster& cluster, const Member& member) const override {
    const Node* node = node_of(cluster, member);
    return node == nullptr || !node->cordoned || member.host.node_lost;
  }
  [[nodiscard]] bool can_restart_silent(const Cluster& cluster, const Member& member) const override {
    const bool others_serve =
        cluster.reference_member() != nullptr && cluster.serving_voters_besides(&member) >= cluster.voters() - 1;
    return member.host.state == HostState::Pending && (tells_readiness(cluster, member) || others_serve);
  }

  // `quorate render` made it, on a machine that is no node.
  [[nodiscard]] bool is_temporary(const Member& member) const override { return member.spec.node->name.empty(); }
  [[nodiscard]] bool must_move(const Cluster& cluster, const Member& member) const override {
    return is_displaced(cluster, member);
  }
  // With kubeadm, the API server on its node uses no other member.
  [[nodiscard]] bool may_scale_away(const Cluster& cluster, const Member& member) const override {
    return !member.spec.node->kubeadm || is_displaced(cluster, member);
  }
  [[nodiscard]] bool has_room_for_successor(const PlanContext& cluster, const Member& member) const override {
    return !member.host.node_lost || !free_nodes(cluster).empty();
  }
  [[nodiscard]] bool may_leave_first(const PlanContext& cluster, const Member& member) const override {
    if (!knows_all_nodes(cluster) || !free_nodes(cluster).empty()) return false;
    const auto is_unsure = [&](const Node& it) {
      return it.is_eligible() && it.ready && member_on(cluster, it) == nullptr && !has_fresh_survey(cluster, it);
    };
    if (std::ranges::any_of(cluster.seen.nodes, is_unsure)) return false;
    const bool keeps_its_node = !is_temporary(member) && !is_displaced(cluster, member);
    return cluster.staying() >= kEnoughToSpareOne || (keeps_its_node && cluster.voters() >= kEnoughToSpareOne);
  }

  [[nodiscard]] bool has_peers_of_others(const Cluster& cluster) const override { return has_kubeadm_members(cluster); }

  [[nodiscard]] std::string side_problem(const Member& member) const override { return member.host.problem; }
  [[nodiscard]] std::string describe_retained(const Observation&) const override {
    return ", and leaving etcd running on its nodes";
  }
  [[nodiscard]] std::string advice_on_recovery() const override { return ". Run it on one of the nodes, with --local"; }
  [[nodiscard]] std::vector<Problem> problems(const PlanContext& cluster) const override {
    return node_problems(cluster);
  }
};

}  // namespace

const HostPolicy& nodes_policy() {
  static const NodesPolicy policy;
  return policy;
}

}  // namespace quorate::plan
