#include "plan/core/placement.h"

#include "lib/base/format.h"
#include "plan/core/member.h"

namespace quorate::plan {
namespace {

constexpr int64_t kSharedNode = 1000;

bool is_placed(const Member& member) { return !is_retired(member) && !member.host.node.empty(); }

int64_t crowding_at(const Cluster& cluster, const UsableNode& node, const Member* besides) {
  int64_t total = 0;
  for (const Member& other : cluster.members) {
    if (&other == besides || !is_placed(other)) continue;
    if (other.host.node == node.name) total += kSharedNode;
    if (other.host.zone == node.zone) ++total;
  }
  return total;
}

// Empty if none does.
std::string which_holds_quorum(const Cluster& cluster, std::string Host::* place, const char* kind) {
  std::map<std::string, std::vector<std::string>> voters;
  for (const Member& member : cluster.members) {
    if (cluster.is_voter(member) && is_serving(member)) voters[member.host.*place].push_back(member.name);
  }
  for (const auto& [name, members] : voters) {
    if (name.empty() || cluster.serving_voters_besides(nullptr) - std::ssize(members) >= quorum_of(cluster.voters()))
      continue;
    return format("the loss of the {} {} would cost quorum: it has {}", kind, name, join(members));
  }
  return "";
}

}  // namespace

int64_t crowding_of(const Cluster& cluster, const Member& member) {
  return is_placed(member) ? crowding_at(cluster, {member.host.node, member.host.zone}, &member) : 0;
}

int64_t crowding(const Cluster& cluster) {
  int64_t total = 0;
  for (const Member& member : cluster.members) total += crowding_of(cluster, member);
  return total / 2;
}

std::optional<api::Avoidance> places_to_avoid(const Cluster& cluster) {
  const std::vector<UsableNode>& nodes = cluster.seen.usable_nodes;
  if (nodes.empty()) return std::nullopt;
  const auto cost = [&](const UsableNode& it) { return crowding_at(cluster, it, nullptr); };
  const int64_t least = cost(std::ranges::min(nodes, {}, cost));
  const auto is_among_best = [&](std::string UsableNode::* place, const std::string& name) {
    return std::ranges::any_of(nodes, [&](const UsableNode& it) { return it.*place == name && cost(it) == least; });
  };
  std::set<std::string> crowded_nodes;
  std::set<std::string> crowded_zones;
  for (const Member& member : cluster.members) {
    if (!is_placed(member)) continue;
    if (!is_among_best(&UsableNode::name, member.host.node)) crowded_nodes.insert(member.host.node);
    if (!member.host.zone.empty() && !is_among_best(&UsableNode::zone, member.host.zone))
      crowded_zones.insert(member.host.zone);
  }
  if (crowded_nodes.empty() && crowded_zones.empty()) return std::nullopt;
  return api::Avoidance{{crowded_nodes.begin(), crowded_nodes.end()}, {crowded_zones.begin(), crowded_zones.end()}};
}

bool can_be_spread_better(const Cluster& cluster) {
  const std::vector<UsableNode>& nodes = cluster.seen.usable_nodes;
  if (nodes.empty()) return false;
  const UsableNode& best =
      *std::ranges::min_element(nodes, {}, [&](const UsableNode& it) { return crowding_at(cluster, it, nullptr); });
  return cluster.first_member(
             [&](const Member& it) { return crowding_at(cluster, best, &it) < crowding_of(cluster, it); }) != nullptr;
}

api::Condition fault_tolerance(const Cluster& cluster) {
  using enum api::Truth;
  const auto says = [](api::Truth status, const char* reason, std::string message) {
    return api::Condition{"FaultTolerant", status, reason, std::move(message), 0, {}};
  };
  if (cluster.reference_member() == nullptr) return says(Unknown, "NoQuorum", "no member can tell the membership");
  if (const int serving = cluster.serving_voters_besides(nullptr); serving <= quorum_of(cluster.voters())) {
    return says(False, cluster.voters() < 3 ? "TooFewVoters" : "VoterDown",
                format("the loss of any member would cost quorum: {} of {} voters serve", serving, cluster.voters()));
  }
  if (std::string why = which_holds_quorum(cluster, &Host::node, "node"); !why.empty())
    return says(False, "SharedNode", why);
  if (std::string why = which_holds_quorum(cluster, &Host::zone, "zone"); !why.empty())
    return says(False, "SharedZone", why);
  return says(True, "FaultTolerant", "the loss of no single member, node or zone would cost quorum");
}

}  // namespace quorate::plan
