#include <algorithm>

#include "plan/hosts/node_facts.h"
#include "sim/calls.h"
#include "sim/invariants.h"

// What the executor does on nodes, as src/hosts/nodes has it.
namespace quorate::sim {
namespace {

using Kind = api::NodeOrder::Kind;

int installer_read(const plan::Member& member, const Preconditions& read) {
  const auto found = read.installer_uids.find(member.spec.ordinal);
  return found == read.installer_uids.end() ? 0 : found->second;
}

Status run_in_place_of(int last, Installer next, World& world, Site& site) {
  if (site.installer && site.installer->uid != last) return conflict();
  next.uid = ++world.serial;
  next.created = world.now;
  next.moves_at = world.now + world.delay(3);
  next.ordered = std::make_shared<const Moment>(world);
  site.installer = std::move(next);
  return {};
}

Installer order(Kind kind, const plan::Member& member, const plan::Observation& seen) {
  return {.kind = kind, .spec = member.spec, .generation = seen.metadata.generation, .stamp = stamp_of(seen)};
}

}  // namespace

Calls provide_on_node(const plan::Member& member, const plan::Observation& seen, const Preconditions& read) {
  const auto install = [member, next = order(Kind::Provide, member, seen), last = installer_read(member, read)](
                           World& world, Site& site) -> Status {
    if (site.node.lost || !needs_installer(world, site, member, next.stamp)) return {};
    return run_in_place_of(last, next, world, site);
  };
  const auto guard = [](World& world, Site& site) {
    if (!site.node.lost && needs_guard(site, world.places.at(site.place))) site.guard = Guard{false, world.now};
  };
  return {on_site(member.name, install), on_site(member.name, guard)};
}

Calls replace_on_node(const plan::Member& member, const plan::Observation& seen, const Preconditions& read) {
  return {on_site(member.name, [next = order(Kind::Replace, member, seen), last = installer_read(member, read)](
                                   World& world, Site& site) { return run_in_place_of(last, next, world, site); })};
}

Calls release_from_node(const plan::Member& member, bool sets_aside, const plan::Observation& seen,
                        const Preconditions& read) {
  Installer next{.kind = Kind::Remove, .spec = member.spec, .sets_aside = sets_aside || member.spec.volume_id.empty()};
  next.spec.settings.agent_image = plan::proven_agent_image(seen.status);
  const auto clear = [next, last = installer_read(member, read),
                      version = read.member_versions.at(member.spec.ordinal)](World& world, Site& site) -> Status {
    const std::optional<Installer>& installer = site.installer;
    const bool is_cleared = installer && installer->kind == Kind::Remove &&
                            installer->phase == Installer::Phase::Ended && installer->report.problem.empty();
    if (!is_cleared && !site.node.lost) return run_in_place_of(last, next, world, site);
    if (site.member->version != version) return conflict();
    site.member.reset();
    return {};
  };
  return {on_site(member.name, [](World&, Site& site) { site.guard.reset(); }), on_site(member.name, clear)};
}

Calls survey(const std::string& node, const plan::Observation& seen) {
  const plan::Node& place = *std::ranges::find(seen.nodes, node, &plan::Node::name);
  return {[node, image = plan::proven_agent_image(seen.status), earlier = place.survey](World& world) -> Status {
    world.places.at(node).surveyor = Surveyor{image, world.now, world.now + world.delay(3), false, earlier};
    return {};
  }};
}

}  // namespace quorate::sim
