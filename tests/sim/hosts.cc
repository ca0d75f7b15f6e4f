#include <algorithm>
#include <charconv>

#include "sim/invariants.h"

// Kubernetes: kubelets, garbage collection and the budget.
namespace quorate::sim {
namespace {

using plan::HostState;

bool should_be_ready(const Site& site) {
  return site.pod->state == HostState::Running && !site.node.lost && site.pod->agent.state == api::EtcdState::Serving;
}

bool is_static(const Site& site) { return !site.place.empty(); }
bool is_schedulable(const Site& site) { return is_static(site) || (!site.node.deleted && !site.node.out_of_service); }

void run_kubelet(World& world, Site& site) {
  Pod& pod = *site.pod;
  const bool is_unplaced = pod.state == HostState::Stopping && pod.agent.starts == 0 && !is_schedulable(site);
  const bool is_due = world.now >= pod.moves_at && !(is_static(site) ? site.node.off : site.node.lost);
  if ((pod.state == HostState::Stopping && is_due) || (pod.forgotten && site.node.off) || is_unplaced) {
    stop_etcd(world, site, true);
    site.pod = std::exchange(site.next_pod, std::nullopt);
    return;
  }
  if (pod.state == HostState::Pending && site.node.out_of_service && site.claim &&
      site.claim->storage.class_name == kMovableClass) {
    site.node = {};
    site.island = 0;
  }
  if (pod.state == HostState::Pending && !world.pool.empty() && site.pool_node.empty() &&
      obstacle_to_pod(world, site, pod).empty()) {
    site.pool_node = choose_pool_node(world, site);
  }
  if (pod.state == HostState::Pending && is_due && site.claim && !site.claim->deleting &&
      world.now >= site.claim->bound_at && obstacle_to_pod(world, site, pod).empty()) {
    pod.state = HostState::Running;
    pod.agent.state_since = world.now;
  }
  if (pod.state == HostState::Running && !site.node.off) supervise(world, site);
}

void follow_readiness(World& world, Site& site) {
  Pod& pod = *site.pod;
  if (pod.ready == should_be_ready(site)) return pod.wrong_since.reset();
  // The kubelet counts probes, so a crash loop's changes of state do not put it off.
  pod.wrong_since = pod.wrong_since.value_or(pod.agent.state_since);
  if (world.now - *pod.wrong_since < world.delay(2)) return;
  pod.wrong_since.reset();
  pod.ready = !pod.ready;
  pod.since = world.now;
}

void collect_garbage(World& world, Site& site) {
  if (site.is_of_source) return;
  if (site.orphaned && site.member && (!world.jitter || world.random.percent(50))) site.member.reset();
  if (world.on_nodes()) return;
  if (world.on_machines()) {
    if (!site.member) site.orphaned = false;
    if (site.claim && site.claim->deleting && (!world.jitter || world.etcd.purged || world.random.percent(30)))
      terminate(world, site);
    return;
  }
  if (!site.member && site.pod) delete_pod(world, site);
  if (!site.member && !site.pod) site.orphaned = false;
  if (site.claim && site.claim->deleting && (!site.pod || site.pod->state == HostState::Pending)) {
    site.claim.reset();
    // Its next claim is free to be on any node.
    if (site.member && site.member->spec.volume_id.empty()) std::tie(site.node, site.island) = std::pair(Node{}, 0);
  }
}

// A person's word lapses once the member is back, and nothing is being done on the strength of it.
void forget_declaration(const World& world, Site& site) {
  if (!site.declared_dead || !site.answers() || !epoch_has_begun(world) || !serves(world, site)) return;
  const bool has_task = std::ranges::any_of(world.tasks, [](const api::EtcdTask& task) {
    return !task.status.finished() && (task.spec.restore || task.spec.recover_quorum);
  });
  const auto& restoration = world.cluster->status.restoration;
  site.declared_dead = has_task || (restoration && restoration->is_open()) || &etcd_of(world, site) != &world.etcd;
}

}  // namespace

int ordinal_in(std::string_view name_or_url) {
  int ordinal = -1;
  name_or_url.remove_prefix(name_or_url.find('-') + 1);
  std::from_chars(name_or_url.begin(), name_or_url.end(), ordinal);
  return ordinal;
}

int ordinal_at(const World& world, std::string_view url) {
  constexpr int kNobody = 60000;
  if (!world.on_nodes()) return ordinal_in(url);
  int found = kNobody;
  for (const auto& [ordinal, site] : world.sites) {
    if (url.find(site.place) != std::string_view::npos && (site.member || found == kNobody)) found = ordinal;
  }
  return found;
}

Site* site_named(World& world, std::string_view name) {
  const auto found = world.sites.find(ordinal_in(name));
  return found == world.sites.end() ? nullptr : &found->second;
}

void elapse(World& world, Duration stride) {
  world.now += stride;
  if (world.cluster && world.cluster->metadata.deleting && !world.cluster->has_finalizer) {
    world.cluster.reset();
    for (auto& [ordinal, site] : world.sites) site.orphaned = true;
    world.note("  the EtcdCluster is gone");
  }
  for (auto& [ordinal, site] : world.sites) {
    if (site.pod) run_kubelet(world, site);
    collect_garbage(world, site);
  }
  run_nodes(world);
  std::erase_if(world.sites, [](const auto& it) { return !it.second.member && !it.second.claim && !it.second.pod; });
  replicate(world);
  probe(world);
  for (auto& [ordinal, site] : world.sites) {
    if (!site.pod) continue;
    follow_readiness(world, site);
    run_capture(world, site);
    forget_declaration(world, site);
  }
  run_workers(world);
  run_control_plane(world);
}

bool is_in_motion(const World& world) {
  constexpr int kCrashesWorthWatching = 6;
  if (world.etcd.leader == api::MemberId::None && has_quorum(world)) return true;
  if (are_nodes_in_motion(world)) return true;
  if (std::ranges::any_of(world.workers, [&](const WorkerPod& it) { return it.moves_at > world.now; })) return true;
  return std::ranges::any_of(world.sites, [&](const auto& entry) {
    const Site& site = entry.second;
    if (!site.pod) return false;
    const Agent& agent = site.pod->agent;
    if (site.answers() && agent.running_job && world.job_delay == 0s) return true;
    if (agent.capture && agent.capture->full_ends) return true;
    const bool is_starting = (agent.etcd && !agent.etcd->up) || agent.next_start > world.now;
    return site.pod->moves_at > world.now || site.pod->ready != should_be_ready(site) ||
           (is_starting && agent.crashes < kCrashesWorthWatching) || (agent.etcd && agent.etcd->busy_until > world.now);
  });
}

void delete_pod(World& world, Site& site) {
  site.next_pod.reset();
  if (!site.pod || site.pod->state == HostState::Stopping) return;
  site.pod->state = HostState::Stopping;
  site.pod->moves_at = world.now + world.delay(3);
  if (!site.node.lost || is_static(site)) stop_etcd(world, site, true);
}

std::string obstacle_to_pod(const World& world, const Site& site, const Pod& pod) {
  if (pod.state != HostState::Pending) return "";
  if (!is_schedulable(site)) return "no node has its volume";
  if (!world.pool.empty() && site.pool_node.empty() && choose_pool_node(world, site).empty()) return "no node has room";
  if (lacks_etcd_image(pod.settings) || pod.settings.agent_image == kMissingImage) return "no such image";
  return (world.no_room && !is_static(site)) || pod.settings.pod_template.text == kUnschedulable ? "no node has room"
                                                                                                 : "";
}

bool budget_allows_eviction(const World& world, const Site& site) {
  if (!world.cluster || !world.cluster->budget || !site.pod) return false;
  const auto others_ready = std::ranges::count_if(world.sites, [&](const auto& entry) {
    const Site& other = entry.second;
    return &other != &site && !other.is_of_source && other.pod && other.pod->ready &&
           other.pod->state != HostState::Stopping;
  });
  return site.pod->state == HostState::Pending || others_ready >= *world.cluster->budget;
}

}  // namespace quorate::sim
