#include "plan/hosts/machine_facts.h"
#include "plan/hosts/machine_rules.h"

// Giving a KubeadmControlPlane its endpoints and certificates. API servers read both once, so each change rolls it.
namespace quorate::plan {
namespace {

bool awaits_handoff(const ControlPlane& plane) { return plane.credentials.empty() && !plane.initialized; }

bool is_replacing(const PlanContext& cluster) {
  return cluster.first_member([&](const Member& it) { return !is_retired(it) && cluster.needs_replacement(it); }) !=
         nullptr;
}

// Waiting for this makes one roll of several changes.
bool is_whole(const PlanContext& cluster) {
  const auto is_unfinished = [&](const Member& it) {
    return !is_retired(it) && (!cluster.is_voter(it) || !is_serving(it));
  };
  // Two voters take no restart until one has left, and that may be waiting for this very roll.
  const auto is_changing = [&](const Member& it) {
    return cluster.voters() != 2 && !is_retired(it) && cluster.needs_change(it);
  };
  return cluster.staying() == cluster.spec.replicas && cluster.first_member(is_unfinished) == nullptr &&
         cluster.first_voter(is_changing) == nullptr && !is_replacing(cluster);
}

// A paused control plane does not heal itself, so the pause ends as soon as etcd's part is in trouble.
bool is_stuck(const PlanContext& cluster) {
  return cluster.ledger.failed_join || cluster.seen.capi_cluster.flaw ||
         cluster.upgrade == UpgradeState::AwaitingSnapshot ||
         cluster.first_voter([&](const Member& it) { return cluster.now - down_since(it, cluster.now) >= 1min; }) !=
             nullptr;
}

}  // namespace

bool waits_for_last_rollout(const PlanContext& cluster) {
  const std::optional<ControlPlane>& plane = cluster.seen.capi_cluster.control_plane;
  return plane && cluster.first_voter([&](const Member& it) {
    return is_retired(it) && is_held(cluster, it) && std::ranges::count(plane->endpoints, cluster.client_url(it)) == 0;
  }) != nullptr;
}

Decision note_held_endpoints(const PlanContext& cluster) {
  const std::optional<ControlPlane>& plane = cluster.seen.capi_cluster.control_plane;
  if (!plane || awaits_handoff(*plane)) return Pass{};
  const bool is_done = has_rolled(cluster, *plane);
  std::vector<std::string> held = is_done ? std::vector<std::string>() : cluster.ledger.held_endpoints;
  const auto hold = [&](const std::string& list) {
    if (!list.empty() && std::ranges::count(held, list) == 0) held.push_back(list);
  };
  // An object that was made anew cannot tell what the control plane is rolling off.
  for (const Member& member : cluster.members) {
    const bool may_be_held = cluster.ledger.held_endpoints.empty() && !is_done && is_retired(member);
    if (may_be_held && plane->has_machines && !member.spec.volume_id.empty()) hold(cluster.client_url(member));
  }
  hold(join(plane->endpoints, ","));
  if (held == cluster.ledger.held_endpoints) return Pass{};
  api::Ledger ledger = cluster.ledger;
  ledger.held_endpoints = std::move(held);
  return record(ledger);
}

Decision publish_kubeadm_secrets(const PlanContext& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;
  if (!cluster.seen.client_secret || capi_cluster.secrets_current || !capi_cluster.provisioned) return Pass{};
  // Only the lack of these keeps a control plane that is not paused from starting on its placeholder endpoint.
  // Its controller has seen the pause by the time that etcd serves.
  const auto& plane = capi_cluster.control_plane;
  if (plane && awaits_handoff(*plane) && (!plane->paused || cluster.reference_member() == nullptr)) return Pass{};
  return Step{Operation::Maintain, "publishing the Secrets for the API servers", {PublishKubeadmSecrets{}}};
}

Decision steer_control_plane(const PlanContext& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;
  if (!capi_cluster.control_plane) return Pass{};
  const ControlPlane& plane = *capi_cluster.control_plane;
  const bool has_quorum = cluster.reference_member() != nullptr && !cluster.is_restoring();
  SteerControlPlane order{plane.endpoints, plane.credentials};
  if (has_quorum && capi_cluster.secrets_current && cluster.seen.client_secret) {
    const bool whole = is_whole(cluster);
    if (whole) order.endpoints = cluster.staying_endpoints();
    // A certificate must not run out behind a replacement that never ends.
    if (whole || (!plane.credentials.empty() && cluster.ledger.failed_join)) {
      order.credentials = cluster.seen.client_secret->checksum;
    }
  }
  if (order.endpoints != plane.endpoints || order.credentials != plane.credentials) {
    return Step{
        Operation::Update,
        format("giving {} {}", plane.name,
               order.endpoints != plane.endpoints ? "the endpoints " + join(order.endpoints) : "new certificates"),
        {order},
        {},
        Notice::Event};
  }

  const bool goes_first = has_quorum && is_replacing(cluster) && !is_stuck(cluster) && !waits_for_last_rollout(cluster);
  order.pause = awaits_handoff(plane) || goes_first;
  if (order.pause ? plane.paused : !plane.paused_for_quorate) return Pass{};
  return Step{Operation::Update,
              format("{} {}{}", order.pause ? "pausing" : "releasing", plane.name,
                     order.pause ? ", since etcd goes first" : ""),
              {order},
              {},
              Notice::Event};
}

Decision wait_for_control_plane(const PlanContext& cluster) {
  const Member* kept = cluster.first_voter([&](const Member& it) { return is_retired(it) && is_held(cluster, it); });
  if (kept == nullptr) return Pass{};
  const std::optional<api::Condition> state = control_plane_condition(cluster);
  return Wait{Operation::Update, "WaitingForControlPlane",
              format("{} stays while an API server may depend on it: {}", kept->name,
                     state ? state->message : "the control plane cannot be found")};
}

}  // namespace quorate::plan
