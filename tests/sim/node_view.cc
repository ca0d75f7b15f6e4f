#include <algorithm>

#include "sim/world.h"

// What the operator makes of the nodes, as src/hosts/nodes has it.
namespace quorate::sim {
namespace {

using Kind = api::NodeOrder::Kind;
using plan::HostState;

constexpr Duration kSilenceWorthALook = 45s;
constexpr Duration kAfterAProblem = 15s;
constexpr Duration kGraceForPulls = 15s;
constexpr Duration kRefusalLasts = 55min;

bool has_ended(const Installer& installer) { return installer.phase == Installer::Phase::Ended; }
bool is_being_removed(const Site& site) { return site.installer && site.installer->kind == Kind::Remove; }
const api::HostSettings& host_settings(const api::MemberSpec& spec) { return spec.settings; }

bool is_overtaken(const Installer& installer, const plan::Member& member) {
  return !obstacle_to(installer).empty() && installer.kind != Kind::Remove &&
         host_settings(installer.spec) != host_settings(member.spec);
}

void add_installers_word(const World& world, const Installer& installer, plan::Member& member) {
  plan::Host& host = member.host;
  const bool replaces = installer.kind == Kind::Replace;
  if (!has_ended(installer)) {
    const bool is_stuck = !obstacle_to(installer).empty() && world.now - installer.created >= kGraceForPulls;
    const bool is_leaving = member.spec.retirement || installer.kind == Kind::Remove;
    host.busy = !is_overtaken(installer, member) &&
                !(is_stuck && is_leaving && world.now - installer.created >= kSilenceWorthALook);
    if (is_stuck) host.problem = obstacle_to(installer);
    host.problem_is_final = is_stuck && !replaces;
    if (is_stuck && (replaces || host.fit == plan::Fit::Stale) && !is_overtaken(installer, member))
      host.refusal = host.problem;
    if (replaces && !is_stuck) std::tie(host.state, host.problem) = std::pair(HostState::Stopping, "it is on trial");
    return;
  }
  if (!installer.report.problem.empty()) {
    host.problem = installer.report.problem;
    host.problem_is_final = true;
    host.busy = world.now - installer.created < kAfterAProblem;
  }
  if (!installer.installed) return;
  const std::optional<Refusal>& refusal = installer.installed->refusal;
  if (refusal && world.cluster && refusal->settings == host_settings(member.spec) &&
      refusal->generation == world.cluster->metadata.generation && world.now - refusal->at < kRefusalLasts) {
    host.refusal = "the revision did not come up";
  }
}

void observe_host(const World& world, const Site& site, const std::string& stamp, plan::Member& member) {
  plan::Host& host = member.host;
  const std::optional<Installer>& installer = site.installer;
  const Place& place = world.places.at(site.place);
  host = {.state = member.report ? HostState::Running : HostState::Pending, .complete = true, .node = site.place};
  host.volume.state = plan::VolumeState::Bound;
  const auto& transitions = member.status.transitions;
  const bool was_down = !transitions.empty() && transitions.back().state != api::MemberState::Serving;
  host.since = was_down ? transitions.back().at : world.now;
  if (site.guard) std::tie(host.ready, host.since) = std::pair(site.guard->ready, site.guard->since);
  if (!site.guard && place.cordoned) host.problem = "its node is drained";

  const api::HostSettings* installed = installer && installer->installed ? &installer->installed->current : nullptr;
  if (member.report) installed = &site.pod->settings;
  if (installed != nullptr && *installed != host_settings(member.spec)) host.fit = plan::Fit::Stale;
  if (site.node.lost) {
    host.node_lost = !member.report;
    host.busy = !member.spec.retirement;
    return;
  }
  if (!member.report && !installer) host.state = HostState::Absent;
  if (installer) add_installers_word(world, *installer, member);
  if (installer && installer->report.resident && !member.report) host.volume.state = plan::VolumeState::Absent;
  if (is_being_removed(site) && !member.spec.retirement) host.volume.state = plan::VolumeState::Doomed;
  host.needs_housekeeping = needs_installer(world, site, member, stamp) || needs_guard(site, place) ||
                            (installer && !has_ended(*installer) && host.busy);
}

plan::Node observe_node(const std::string& name, const Place& place) {
  plan::Node seen{
      .name = name, .address = name, .matches = place.matches, .ready = !place.node.lost, .cordoned = place.cordoned};
  if (const std::optional<Surveyor>& surveyor = place.surveyor) {
    const bool is_stuck = surveyor->image == kMissingImage;
    seen.has_surveyor = true;
    seen.surveyed_at = surveyor->created;
    seen.surveying = !surveyor->has_ended && !is_stuck;
    seen.survey = is_stuck ? api::NodeReport{.problem = "no such image"} : surveyor->report;
  }
  return seen;
}

}  // namespace

std::string stamp_of(const plan::Observation& seen) {
  return format("{} {} {} {}", seen.metadata.generation, seen.status.next_ordinal, seen.members.size(),
                seen.client_secret ? seen.client_secret->checksum : "");
}

bool needs_installer(const World& world, const Site& site, const plan::Member& member, const std::string& stamp) {
  const std::optional<Installer>& installer = site.installer;
  if (is_being_removed(site)) return false;
  if (!installer) return !member.report || !world.places.at(site.place).cordoned;
  if (!has_ended(*installer)) return is_overtaken(*installer, member);
  return installer->report.stamp != stamp || (!member.report && world.now - installer->created >= kSilenceWorthALook);
}

bool needs_guard(const Site& site, const Place& place) {
  return !site.guard && !place.cordoned && !is_being_removed(site);
}

void observe_nodes(const World& world, plan::Observation& seen) {
  for (const auto& [name, place] : world.places) {
    const auto is_on_it = [&](const plan::Member& member) { return member.spec.node->name == name; };
    if (place.node.deleted || !(place.matches || std::ranges::any_of(seen.members, is_on_it))) continue;
    seen.nodes.push_back(observe_node(name, place));
  }
  const std::string stamp = stamp_of(seen);
  for (plan::Member& member : seen.members) {
    const auto site = world.sites.find(member.spec.ordinal);
    if (site == world.sites.end()) continue;
    observe_host(world, site->second, stamp, member);
    const std::optional<Installer>& installer = site->second.installer;
    const auto place = std::ranges::find(seen.nodes, member.spec.node->name, &plan::Node::name);
    if (installer && installer->report.resident && place != seen.nodes.end()) {
      std::tie(place->survey, place->surveyed_at, place->surveying) =
          std::tuple(installer->report, installer->created, false);
    }
  }
  for (const plan::Node& place : seen.nodes) {
    if (!place.survey || !place.survey->resident) continue;
    seen.highest_ordinal = std::max(seen.highest_ordinal, place.survey->resident->ordinal);
  }
}

}  // namespace quorate::sim
