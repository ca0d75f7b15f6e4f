// The scheduler, for members in Pods.

#include "sim/world.h"

namespace quorate::sim {
namespace {

int64_t pods_on(const World& world, const std::string& node) {
  return std::ranges::count_if(world.sites,
                               [&](const auto& it) { return it.second.pod && it.second.pool_node == node; });
}

}  // namespace

std::string choose_pool_node(const World& world, const Site& site) {
  const std::optional<api::Avoidance> avoid = site.member ? site.member->spec.avoid : std::nullopt;
  const auto is_avoided = [&](const PoolNode& it) {
    return avoid && std::ranges::count(avoid->nodes, it.name) + std::ranges::count(avoid->zones, it.name) > 0;
  };
  const auto is_barred = [&](const PoolNode& it) { return it.cordoned || (is_avoided(it) && avoid->required); };
  const PoolNode& best = *std::ranges::min_element(world.pool, {}, [&](const PoolNode& it) {
    return std::tuple(is_barred(it), is_avoided(it), pods_on(world, it.name));
  });
  return is_barred(best) ? "" : best.name;
}

std::optional<std::string> difference_in_placement(const World& world) {
  if (world.pool.empty() || world.manifest.recovery.policy == api::RecoveryPolicy::Manual) return std::nullopt;
  const auto load = [&](const PoolNode& it) { return pods_on(world, it.name); };
  const auto [emptiest, fullest] = std::ranges::minmax(world.pool, {}, load);
  if (load(fullest) <= load(emptiest) + 1) return std::nullopt;
  return format("{} has {} members, and {} has {}", fullest.name, load(fullest), emptiest.name, load(emptiest));
}

}  // namespace quorate::sim
