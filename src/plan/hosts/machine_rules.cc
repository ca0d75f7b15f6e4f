#include "plan/hosts/machine_rules.h"

#include "plan/hosts/machine_facts.h"

// Keeping members in step with Cluster API's Cluster and Machines.
namespace quorate::plan {
namespace {

const std::string& cluster_name(const PlanContext& cluster) { return cluster.spec.hosts.machines->cluster_name; }

// A new agent alone is not worth a roll of the control plane, so it comes along with a change that needs one.
std::optional<Step> bring_agent_along(const PlanContext& cluster) {
  const Defaults& defaults = cluster.seen.defaults;
  const auto is_current = [&](const Member& it) { return !cluster.needs_replacement(it); };
  if (defaults.agent_image == cluster.ledger.agent_image || !defaults.may_upgrade_agent ||
      cluster.ledger.rejected_agent || cluster.ledger.failed_join || cluster.first_member(is_current) != nullptr) {
    return std::nullopt;
  }
  api::Ledger ledger = cluster.ledger;
  ledger.agent_image = defaults.agent_image;
  return Step{Operation::Update, "upgrading the agents to " + ledger.agent_image, {}, ledger, Notice::Event};
}

}  // namespace

Decision hold_for_cluster_api(const PlanContext& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;

  if (capi_cluster.paused) {
    return Wait{Operation::Reconcile, "Paused",
                format("the Cluster {} is paused, so nothing is changed", cluster_name(cluster))};
  }
  if (capi_cluster.deleting || cluster.ledger.dismantled) return Pass{};
  // A cluster that runs is kept up as far as that needs no new Machine.
  const std::optional<Problem> objection = objection_to_machines(cluster);
  if (!objection || (capi_cluster.exists && cluster.ledger.bootstrapped)) return Pass{};
  return Wait{Operation::Create, capi_cluster.flaw ? "Obstructed" : objection->reason, objection->message};
}

// Cluster API takes these Machines for workers, and deletes the control plane only once they are gone.
Decision follow_cluster_deletion(const PlanContext& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;
  if (!capi_cluster.deleting && !cluster.ledger.dismantled) return Pass{};
  if (const auto& plane = capi_cluster.control_plane; plane && plane->paused_for_quorate && capi_cluster.deleting) {
    return Step{Operation::Delete,
                format("releasing {}, so that it can be deleted", plane->name),
                {SteerControlPlane{plane->endpoints, plane->credentials}},
                {},
                Notice::Event};
  }
  if (cluster.members.empty()) {
    return Wait{Operation::Delete, "Obstructed", format("the Cluster {} has been deleted", cluster_name(cluster))};
  }
  if (!cluster.ledger.dismantled) {
    if (capi_cluster.workers > 0) {
      return Wait{Operation::Delete, "WaitingForWorkers",
                  format("the Cluster {} is being deleted, and etcd serves until its {} worker Machines are gone",
                         cluster_name(cluster), capi_cluster.workers)};
    }
    api::Ledger ledger = cluster.ledger;
    ledger.dismantled = true;
    return record(ledger);
  }
  Batch batch;
  for (const Member& member : cluster.members) batch.add(member.name, ReleaseMember{member.name});
  return batch.step(Operation::Delete, format("the Cluster {} is being deleted: releasing", cluster_name(cluster)),
                    Notice::Event);
}

Decision follow_machines(const PlanContext& cluster) {
  for (const Member& member : cluster.members) {
    const std::string& address = member.host.address;
    if (address.empty()) continue;
    api::MemberSpec spec = member.spec;
    Step step{.description = "noting the address of " + member.name, .notice = Notice::Quiet};
    if (spec.address.empty()) spec.address = address;
    follow_address(cluster, member, address, spec, step);
    step.actions.emplace_back(UpdateMember{member.name, spec});
    if (spec != member.spec) return step;
  }
  return Pass{};
}

// With quorum, the hook holds it until its successor votes. This is a person's request, so the policy does not count.
Decision retire_deleted_machines(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr || cluster.is_restoring()) return Pass{};
  const Member* member = cluster.first_member([](const Member& it) {
    return !is_retired(it) && it.host.volume.state == VolumeState::Doomed && !has_lost_its_data(it);
  });
  if (member == nullptr) return Pass{};
  return retire(*member, {api::RetirementReason::Requested, "has a Machine that is being deleted"}, Operation::Repair,
                Notice::Event);
}

// With no quorum, only a member that etcd has never counted on can go. With quorum, give_up_on_joiner() does this.
Decision release_unbooted(const PlanContext& cluster) {
  if (cluster.reference_member() != nullptr) return Pass{};
  const auto& restoration = cluster.ledger.restoration;
  for (const Member& member : cluster.members) {
    const bool is_counted_on = (cluster.ledger.bootstrapped && member.spec.founder) ||
                               (restoration && restoration->member == member.name) || member.spec.begins_epoch;
    const std::optional<std::string> cause =
        is_counted_on ? std::nullopt : cluster.policy.why_it_never_booted(cluster, member);
    if (!cause) continue;
    return Step{Operation::Repair,
                format("releasing {}, which {}", member.name, *cause),
                {ReleaseMember{member.name}},
                with_failed_join(cluster, member, *cause),
                Notice::Warning};
  }
  return Pass{};
}

// The successor comes first, and scale_down() retires an outdated member once that votes. So a Machine that never
// boots costs nothing, and neither does taking the change back.
Decision replace_machines(const PlanContext& cluster) {
  const auto is_outdated = [&](const Member& it) { return !is_retired(it) && cluster.needs_replacement(it); };
  if (cluster.first_member(is_outdated) == nullptr) return Pass{};
  if (cluster.staying() != cluster.spec.replicas) return Pass{};
  // An upgrade may be waiting for just this.
  const auto is_behind = [&](const Member& it) { return it.spec.settings.version < cluster.ledger.version; };
  if (cluster.upgrade_waits() && cluster.first_member(is_behind) == nullptr) return Pass{};
  if (waits_for_last_rollout(cluster)) return Pass{};
  if (const Member* down = cluster.first_voter([](const Member& voter) { return !is_serving(voter); })) {
    return wait_for(cluster, *down, Operation::Update, "to serve before Machines are replaced");
  }
  if (auto first = bring_agent_along(cluster)) return *first;
  return add_members(cluster, 1, Operation::Update);
}

}  // namespace quorate::plan
