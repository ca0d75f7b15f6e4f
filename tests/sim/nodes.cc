#include <algorithm>

#include "sim/invariants.h"

// What runs on a node: installers and surveyors as src/hosts/nodes has them, static pods, and guards.
namespace quorate::sim {
namespace {

using Kind = api::NodeOrder::Kind;
using Phase = Installer::Phase;

constexpr int kCrashesThatGiveUp = 6;
constexpr Duration kTimeToStop = 90s;

api::NodeReport survey(const World& world, const std::string& place) {
  const auto holder = std::ranges::find_if(
      world.sites, [&](const auto& it) { return it.second.place == place && it.second.claim.has_value(); });
  if (holder == world.sites.end()) return {};
  const auto& [ordinal, site] = *holder;
  const Disk& disk = site.claim->disk;
  const api::HostSettings& good = site.claim->revisions ? site.claim->revisions->good : site.claim->mirror->settings;
  api::Resident resident{.member = site.name, .ordinal = ordinal, .version = good.version, .image = good.image};
  if (disk.cluster_id != 0 && !disk.hides_ids) resident.cluster_id = api::hex_id(disk.cluster_id);
  if (const auto& assignment = disk.assignment) {
    resident.epoch = assignment->epoch;
    resident.etcd_name = assignment->etcd_name;
    resident.address = assignment->address;
    resident.peer_tls = assignment->config.peer_tls;
    resident.data_directory = assignment->data_directory;
    if (disk.data != api::DataState::Blank || assignment->authorization) resident.volume_id = disk.id;
  }
  return {.resident = std::move(resident)};
}

// The kubelet keeps the pod in line with the manifest.
void follow_manifest(World& world, Site& site) {
  const bool is_wanted = site.claim && site.claim->revisions;
  if (site.pod && (!is_wanted || site.pod->settings != site.claim->revisions->current)) delete_pod(world, site);
  if (site.pod || !is_wanted) return;
  site.pod = Pod{.uid = ++world.serial,
                 .settings = site.claim->revisions->current,
                 .moves_at = world.now + world.delay(3),
                 .since = world.now};
}

void end(Site& site) {
  Installer& installer = *site.installer;
  installer.phase = Phase::Ended;
  installer.report.stamp = installer.stamp;
  if (site.claim) installer.installed = site.claim->revisions;
}

void begin(World& world, Site& site) {
  Installer& installer = *site.installer;
  const api::HostSettings& wanted = installer.spec.settings;
  if (installer.kind == Kind::Remove) {
    if (site.claim && !installer.sets_aside) check_volume_may_go(world, site);
    if (site.claim) site.claim->revisions.reset();
    installer.phase = Phase::Clearing;
    return;
  }
  if (!site.claim) {
    installer.report = survey(world, site.place);
    if (installer.report.resident) {
      installer.report.problem = "the data directory is another member's";
      installer.phase = Phase::Ended;
      return;
    }
    site.claim = Claim{.storage = installer.spec.storage, .mirror = installer.spec};
  }
  if (!site.claim->revisions) site.claim->revisions = Revisions{wanted, wanted};
  Revisions& revisions = *site.claim->revisions;
  if (installer.kind == Kind::Replace && revisions.current != wanted) {
    if (revisions.current == revisions.good) revisions.was_ready = serves(world, site);
    revisions.current = wanted;
    const Moment before(world);
    follow_manifest(world, site);
    // The order may have been on its way when a fault struck.
    if (installer.created - world.last_fault > kLatestCall) {
      check_call(world, *installer.ordered, before, "the installer of " + site.name);
    }
  }
  if (revisions.current == revisions.good) return end(site);
  installer.phase = Phase::Trying;
  installer.moves_at = world.now + world.manifest.recovery.start_timeout;
}

void await_revision(World& world, Site& site) {
  Installer& installer = *site.installer;
  Revisions& revisions = *site.claim->revisions;
  const bool runs = site.pod && site.pod->state == plan::HostState::Running && site.pod->settings == revisions.current;
  const bool is_up = runs && (site.pod->agent.state == api::EtcdState::Serving || !revisions.was_ready);
  const bool has_failed = (runs && site.pod->agent.crashes >= kCrashesThatGiveUp) || world.now >= installer.moves_at;
  if (!is_up && !has_failed) return;
  if (installer.phase == Phase::GoingBack) return end(site);
  if (is_up) {
    revisions.good = revisions.current;
    revisions.refusal.reset();
    return end(site);
  }
  world.note("  the installer of {} goes back", site.name);
  revisions.refusal = Refusal{std::exchange(revisions.current, revisions.good), installer.generation, world.now};
  installer.phase = Phase::GoingBack;
  installer.moves_at = world.now + kTimeToStop;
}

void run_installer(World& world, Site& site) {
  Installer& installer = *site.installer;
  if (installer.phase == Phase::Ended) return;
  if (installer.phase == Phase::Waiting) {
    if (!site.node.lost && world.now >= installer.moves_at && obstacle_to(installer).empty()) begin(world, site);
  } else if (site.node.off) {
    installer.phase = Phase::Waiting;
    installer.moves_at = world.now;
  } else if (installer.phase != Phase::Clearing) {
    await_revision(world, site);
  } else if (!site.pod) {
    site.claim.reset();
    end(site);
  }
}

}  // namespace

std::string_view obstacle_to(const Installer& installer) {
  const api::HostSettings& settings = installer.spec.settings;
  const bool pulls_etcd =
      installer.kind == Kind::Replace || (installer.kind == Kind::Provide && installer.spec.volume_id.empty());
  const bool lacks_etcd = lacks_etcd_image(settings) && pulls_etcd;
  return installer.phase == Phase::Waiting && (lacks_etcd || settings.agent_image == kMissingImage) ? "no such image"
                                                                                                    : "";
}

void run_nodes(World& world) {
  if (!world.on_nodes()) return;
  for (auto& [ordinal, site] : world.sites) {
    if (!site.member) site.orphaned = false;
    if (!site.member || site.node.deleted) {
      site.installer.reset();
      site.guard.reset();
    }
    if (site.installer) run_installer(world, site);
    if (!site.node.off) follow_manifest(world, site);
    if (site.member && site.claim && site.claim->mirror != site.member->spec) site.claim->mirror = site.member->spec;
    if (site.member && site.pod) site.pod->epoch = site.member->spec.epoch;
    const bool is_ready = site.pod && site.pod->ready;
    if (site.guard && site.guard->ready != is_ready) site.guard = Guard{is_ready, world.now};
  }
  for (auto& [name, place] : world.places) {
    if (!world.cluster || place.node.deleted) place.surveyor.reset();
    std::optional<Surveyor>& surveyor = place.surveyor;
    if (!surveyor || surveyor->has_ended || place.node.lost || world.now < surveyor->moves_at) continue;
    surveyor->has_ended = surveyor->image != kMissingImage;
    if (surveyor->has_ended) surveyor->report = survey(world, name);
  }
}

bool are_nodes_in_motion(const World& world) {
  const auto is_about_to_install = [&](const auto& it) {
    const std::optional<Installer>& installer = it.second.installer;
    return installer && installer->phase == Phase::Waiting && installer->moves_at > world.now;
  };
  return std::ranges::any_of(world.sites, is_about_to_install) ||
         std::ranges::any_of(world.places, [&](const auto& it) {
           return it.second.surveyor && it.second.surveyor->moves_at > world.now;
         });
}

bool is_in_sight(const World& world, const Site& site) {
  return !world.on_nodes() || (world.places.at(site.place).matches && !site.node.destroyed);
}

std::optional<std::string> difference_in_endpoints(const World& world) {
  std::vector<std::string> urls;
  for (const auto& [ordinal, site] : world.sites) {
    if (!site.member) continue;
    urls.push_back(format("{}://{}:2379", world.cluster->status.clients_use_tls ? "https" : "http", site.place));
  }
  std::ranges::sort(urls);
  return urls == world.cluster->endpoints ? std::nullopt : std::optional("the ConfigMap does not list the voters");
}

}  // namespace quorate::sim
