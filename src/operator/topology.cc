#include "operator/topology.h"

#include "hosts/pod_pieces.h"
#include "plan/core/placement.h"

namespace quorate::operate {
namespace {

constexpr Duration kBetweenListings = 10s;
constexpr Duration kPauseForEachNode = 100ms;

void place_members(plan::Observation& seen, const std::vector<hosts::pods::Node>& nodes) {
  seen.usable_nodes.clear();
  const json::value pod_template = hosts::parsed(seen.spec.hosts.pods.pod_template);
  std::set<std::string> zones_with_a_spare;
  for (const hosts::pods::Node& node : nodes) {
    const auto label = node.labels.find(hosts::kZoneLabel);
    const std::string zone = label != node.labels.end() ? label->second : "";
    bool has_member = false;
    for (plan::Member& member : seen.members) {
      if (member.host.node != node.name) continue;
      member.host.zone = zone;
      has_member = true;
    }
    if (!node.takes_pods || (!has_member && zones_with_a_spare.contains(zone)) ||
        !hosts::pods::allows(pod_template, node))
      continue;
    seen.usable_nodes.push_back({node.name, zone});
    if (!has_member) zones_with_a_spare.insert(zone);
  }
}

}  // namespace

std::shared_ptr<const Topology::Nodes> Topology::nodes(Time now, bool must_be_fresh) {
  std::unique_lock lock(mutex_);
  if (now < next_listing_ && !must_be_fresh) return nodes_;
  // Others go on with the last list meanwhile, unless there is none.
  next_listing_ = now + std::max<Duration>(kBetweenListings, kPauseForEachNode * nodes_->size());
  if (!nodes_->empty()) lock.unlock();
  auto listed = std::make_shared<Nodes>();
  const auto outcome = client_.for_each(
      kube::kNodes, {}, [&](const json::value& node) { listed->push_back(hosts::pods::read_node(node, now)); });
  if (!lock) lock.lock();
  if (outcome) nodes_ = std::move(listed);
  return nodes_;
}

void Topology::observe(plan::Observation& seen, Time now, bool for_a_step) {
  if (seen.members.empty()) return;
  place_members(seen, *nodes(now, false));
  if (for_a_step && plan::can_be_spread_better(plan::Cluster(seen, now))) place_members(seen, *nodes(now, true));
}

}  // namespace quorate::operate
