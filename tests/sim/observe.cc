#include "plan/hosts/machine_facts.h"
#include "sim/world.h"

namespace quorate::sim {
namespace {

plan::Fit fit_of(const Pod& pod, const api::HostSettings& wanted) {
  const api::HostSettings& has = pod.settings;
  if (has.version != wanted.version || has.image != wanted.image || has.agent_image != wanted.agent_image ||
      has.pod_template != wanted.pod_template || has.captures != wanted.captures) {
    return plan::Fit::Stale;
  }
  return has.resources == wanted.resources ? plan::Fit::Current : plan::Fit::Adjustable;
}

plan::Volume volume_of(const World& world, const Claim& claim) {
  using enum plan::VolumeState;
  const plan::VolumeState binding = world.now >= claim.bound_at ? Bound : Pending;
  return {.state = claim.deleting ? Doomed : binding,
          .size = claim.storage.size,
          .class_name = claim.storage.class_name.value_or("standard"),
          .cannot_grow = claim.storage.class_name == kFixedClass};
}

plan::Host host_of(const World& world, const Site& site) {
  if (world.on_machines()) return machine_of(world, site);
  if (world.on_nodes()) return {};
  plan::Host host;
  host.complete = site.member->has_secret && site.claim && site.claim->mirror == site.member->spec;
  if (site.claim) host.volume = volume_of(world, *site.claim);
  if (const std::optional<Pod>& pod = site.pod_object()) {
    host.complete = host.complete && pod->epoch == site.member->spec.epoch;
    host.state = pod->state;
    host.is_being_replaced = pod->replacing && pod->state != plan::HostState::Stopping;
    host.fit = host.is_being_replaced ? plan::Fit::Stale : fit_of(*pod, site.member->spec.settings);
    host.ready = pod->ready;
    if (pod->state == plan::HostState::Running) host.exclusion = pod->exclusion;
    host.since = pod->since;
    host.problem = obstacle_to_pod(world, site, *pod);
    host.problem_is_final = host.problem == "no such image";
    const bool has_claim = site.claim && !site.claim->deleting;
    if (pod->state != plan::HostState::Pending || (has_claim && (host.problem.empty() || host.problem_is_final))) {
      host.node = site.pool_node.empty() ? "node" : site.pool_node;
      host.zone = site.pool_node;
      host.node_lost = site.node.lost;
    }
  }
  const bool was_placed = !host.node.empty() || !site.member->status.host.empty();
  if ((host.node.empty() || host.state == plan::HostState::Stopping) && was_placed && !site.node.deleted &&
      !site.member->spec.volume_id.empty()) {
    host.out_of_service = site.node.out_of_service;
    host.vacated = host.out_of_service || (host.node.empty() && !site.node.lost);
  }
  return host;
}

}  // namespace

plan::Observation observe_objects(const World& world) {
  const ClusterObject& cluster = *world.cluster;
  plan::Observation seen{.metadata = cluster.metadata, .spec = cluster.spec, .status = cluster.status};
  seen.metadata.resource_version = std::to_string(cluster.version);
  seen.has_finalizer = cluster.has_finalizer;
  seen.defaults = world.defaults;
  seen.members.reserve(world.sites.size());
  for (const auto& [ordinal, site] : world.sites) {
    if (site.is_of_source) continue;
    const bool has_claim = site.claim && !world.on_nodes();
    if (site.member || has_claim) seen.highest_ordinal = ordinal;
    const bool has_volume = has_claim && !site.claim->deleting;
    if (has_volume) seen.volumes.push_back(site.name);
    if (has_volume && site.claim->set_aside) seen.set_aside.push_back(site.name);
    if (site.orphaned && (site.member || (site.pod && world.in_pods()))) seen.departing.push_back(site.name);
    if (site.member && !site.orphaned) {
      seen.members.push_back({site.name, site.member->spec, site.member->status, host_of(world, site)});
    } else if (has_volume && !site.claim->set_aside && site.claim->mirror) {
      seen.retained.push_back({site.name, *site.claim->mirror});
    }
  }
  seen.tasks = world.tasks;
  seen.accounts = observe_accounts(world);
  seen.begun_restores = world.recorded_restores;
  for (const PoolNode& node : world.pool) {
    if (!node.cordoned) seen.usable_nodes.push_back({node.name, node.name});
  }
  seen.workers.reserve(world.workers.size());
  for (const plan::Worker& worker : world.workers) seen.workers.push_back(worker);
  if (cluster.spec.backup) {
    seen.store_secrets[kStoreSecret] = {std::to_string(world.store.secret_version),
                                        world.store.has_secret ? "" : "the store's Secret does not exist"};
  }
  seen.client_keyring = world.client_keyring;
  seen.peer_keyring = world.peer_keyring;
  seen.has_control_ca = world.has_control_ca;
  seen.client_secret = cluster.client_secret;
  seen.services_current = cluster.services_epoch == cluster.status.epoch;
  seen.budget = cluster.budget;
  seen.endpoints = cluster.endpoints;
  if (world.on_machines()) seen.capi_cluster = capi_cluster_of(world);
  return seen;
}

void observe_agents(const World& world, plan::Observation& seen) {
  for (plan::Member& member : seen.members) {
    const auto site = world.sites.find(member.spec.ordinal);
    const bool is_dialled =
        world.in_pods() ? member.host.state == plan::HostState::Running : !member.spec.address.empty();
    if (is_dialled && site != world.sites.end() && site->second.answers()) {
      member.report = report_of(world, site->second);
    } else {
      member.silence = "no answer";
    }
    if (member.spec.machine) plan::judge_by_agent(member, world.now);
  }
  if (world.on_nodes()) observe_nodes(world, seen);
  observe_source(world, seen);
}

}  // namespace quorate::sim
