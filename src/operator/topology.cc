#include "operator/topology.h"

#include "hosts/pod_pieces.h"

namespace quorate::operate {
namespace {

constexpr Duration kBetweenListings = 10s;
constexpr Duration kPauseForEachNode = 100ms;

}  // namespace

std::shared_ptr<const Topology::Nodes> Topology::nodes(Time now) {
  std::unique_lock lock(mutex_);
  if (now < next_listing_) return nodes_;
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

void Topology::observe(plan::Observation& seen, Time now) {
  if (!seen.spec.is_in_pods() || seen.members.empty()) return;
  const json::value pod_template = hosts::parsed(seen.spec.hosts.pods.pod_template);
  std::set<std::string> zones_with_a_spare;
  const auto all = nodes(now);
  for (const hosts::pods::Node& node : *all) {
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

}  // namespace quorate::operate
