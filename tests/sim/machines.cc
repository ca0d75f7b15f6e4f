#include <algorithm>

#include "sim/events.h"
#include "sim/invariants.h"

// Cluster API: Machines, and a control plane that rolls one API server at a time.
namespace quorate::sim {
namespace {

constexpr size_t kApiServers = 2;

std::string address_of(const Site& site) { return site.name + ".machine"; }
std::string url_of(const Site& site) { return format("https://{}:2379", address_of(site)); }

bool is_settled(const ControlPlane& plane) {
  const auto is_current = [&](const ServerMachine& it) { return it.made_for == plane.spec; };
  return plane.servers.size() == kApiServers && std::ranges::all_of(plane.servers, is_current);
}

}  // namespace

void choose_machines(World& world, bool with_control_plane) {
  world.manifest.hosts.machines = api::MachinesHost{{}, "prod"};
  if (with_control_plane) world.control_plane.emplace();
}

bool strike_machine(World& world, Site& site, const std::string& verb) {
  if (verb == "delete-claim") {
    // With no EtcdCluster there is no hook.
    if (!world.cluster) terminate(world, site);
    if (site.claim) site.claim->held = true;
  } else if (verb == "out-of-service") {
    terminate(world, site);
  } else if (verb == "delete-node") {
    strike_node(world, site, "lose-node");
  } else if (verb == "delete-pod" || verb == "end-pod") {
    if (site.pod) site.pod->agent = {.state_since = world.now};
  } else {
    return false;
  }
  return true;
}

void terminate(World& world, Site& site) {
  stop_etcd(world, site, false);
  site.pod.reset();
  site.claim.reset();
}

void run_control_plane(World& world) {
  if (!world.control_plane) return;
  ControlPlane& plane = *world.control_plane;
  if (plane.paused || is_settled(plane) || world.now < plane.moves_at) return;
  if (plane.servers.size() > kApiServers) {
    plane.servers.erase(plane.servers.begin());
  } else {
    require(!plane.spec.credentials.empty(), 11, "an API server starts before the handoff");
    ServerMachine server{plane.spec, plane.spec, format("server-{}", plane.made++)};
    if (!plane.servers.empty() && std::exchange(plane.next_is_stale, false))
      server.endpoints = plane.servers.front().endpoints;
    plane.servers.push_back(server);
  }
  plane.moves_at = world.now + world.delay(90);
}

plan::Host machine_of(const World& world, const Site& site) {
  const api::MemberSpec& spec = site.member->spec;
  plan::Host host{.since = spec.changed_at, .vacated = !site.claim};
  if (!site.claim && spec.address.empty()) return host;
  host.node = site.name;
  host.volume.state = plan::VolumeState::Doomed;
  host.complete = !site.claim || site.claim->mirror == spec;
  if (!site.claim) return host;
  host.state = plan::HostState::Pending;
  host.since = site.claim->bound_at - 2s;
  if (world.now >= site.claim->bound_at) host.address = address_of(site);
  if (!site.claim->deleting && !site.claim->held) {
    host.volume.state = spec.address.empty() ? plan::VolumeState::Pending : plan::VolumeState::Bound;
  }
  return host;
}

plan::CapiCluster capi_cluster_of(const World& world) {
  const auto& secret = world.cluster->client_secret;
  plan::CapiCluster capi_cluster{.exists = true,
                                 .provisioned = true,
                                 .failure_domains = {"a", "b", "c"},
                                 .secrets_current = secret && secret->checksum == world.kubeadm_secrets};
  if (const auto& plane = world.control_plane) {
    capi_cluster.control_plane = plan::ControlPlane{.name = "prod",
                                                    .endpoints = plane->spec.endpoints,
                                                    .credentials = plane->spec.credentials,
                                                    .paused = plane->paused,
                                                    .paused_for_quorate = plane->paused,
                                                    .has_machines = !plane->servers.empty(),
                                                    .initialized = !plane->servers.empty(),
                                                    .settled = is_settled(*plane)};
    for (const ServerMachine& server : plane->servers)
      capi_cluster.control_plane->addresses[server.name] = {server.name};
  }
  return capi_cluster;
}

std::vector<std::string> servers_connected_to(const World& world, const Site& site) {
  std::vector<std::string> names;
  if (!world.control_plane) return names;
  for (const ServerMachine& server : world.control_plane->servers) {
    if (std::ranges::count(server.endpoints, url_of(site)) > 0) names.push_back(server.name);
  }
  return names;
}

int connected_servers(const World& world) {
  if (!world.control_plane) return 0;
  return static_cast<int>(std::ranges::count_if(world.control_plane->servers, [&](const ApiServer& server) {
    // It may be left from a cluster that was purged, whose members had the same names.
    const auto has_signed = [&](const plan::Authority& it) { return server.credentials.starts_with(it.id + " "); };
    if (std::ranges::none_of(world.client_keyring.authorities, has_signed)) return false;
    return std::ranges::any_of(world.sites, [&](const auto& it) {
      return serves(world, it.second) && std::ranges::count(server.endpoints, url_of(it.second)) > 0;
    });
  }));
}

std::optional<std::string> difference_in_handoff(const World& world) {
  std::vector<std::string> urls;
  urls.reserve(world.sites.size());
  for (const auto& [ordinal, site] : world.sites) {
    if (site.member) urls.push_back(url_of(site));
  }
  std::ranges::sort(urls);
  if (world.kubeadm_secrets != world.cluster->client_secret->checksum) return "kubeadm's Secrets are outdated";
  const auto& plane = world.control_plane;
  if (!plane) return std::nullopt;
  if (plane->paused || plane->spec != ApiServer{urls, world.kubeadm_secrets}) return "the control plane is not told";
  return is_settled(*plane) ? std::nullopt : std::optional("the control plane has not rolled");
}

}  // namespace quorate::sim
