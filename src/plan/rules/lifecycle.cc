#include "plan/rules/rules.h"

// The beginning and the end of an EtcdCluster object, which its data may outlive.
namespace quorate::plan {

namespace {

constexpr Duration kLongestUnwinding = 30s;

// A StatefulSet's Pods return whatever their operator does, and so must these. Each has the settings that it had.
Decision keep_members_running(const PlanContext& cluster) {
  if (!cluster.ledger.bootstrapped || cluster.seen.status.voters == 0 || !cluster.seen.departing.empty()) return Pass{};
  const auto has_no_pod = [](const Member& it) {
    return it.host.state == HostState::Absent || it.host.state == HostState::Ended;
  };
  const auto is_near_its_end = [&](Time not_after) {
    return not_after - cluster.now < cluster.spec.tls.leaf_lifetime / 3;
  };
  const auto has_old_leaf = [&](const Member& it) {
    return it.report && std::ranges::any_of(kSides, [&](api::Side side) {
             return leaf_of(*it.report, side) && is_near_its_end(leaf_of(*it.report, side)->not_after);
           });
  };
  const auto& secret = cluster.seen.client_secret;
  Decision decision = !cluster.policy.traits.restarts_by_itself && cluster.first_member(has_no_pod) != nullptr
                          ? provide_hosts(cluster)
                          : Pass{};
  if (std::holds_alternative<Pass>(decision) && cluster.first_member(has_old_leaf) != nullptr)
    decision = issue_leaves(cluster);
  if (std::holds_alternative<Pass>(decision) && secret && is_near_its_end(secret->not_after))
    decision = publish_client_secret(cluster);
  return decision;
}

}  // namespace

// Members outlive the object, so a restore that is under way must not leave them fenced, or their writes stopped.
Decision unwind_before_deletion(const PlanContext& cluster) {
  const auto& restoration = cluster.ledger.restoration;
  if (!cluster.seen.metadata.deleting || !cluster.seen.has_finalizer || !cluster.ledger.bootstrapped || !restoration)
    return Pass{};
  if (cluster.is_restoring()) return cancel_restoration(cluster);
  if (restoration->state != api::RestorationState::Failed) return Pass{};
  // A later object of this name would begin it again.
  const auto is_left_open = [&](const api::EtcdTask& it) {
    return it.metadata.uid == restoration->request && !it.status.finished();
  };
  if (std::ranges::any_of(cluster.seen.tasks, is_left_open)) return advance_tasks(cluster);
  // A member that fails to follow must not hold up the deletion for long.
  if (cluster.now - restoration->since >= kLongestUnwinding) return Pass{};
  for (const Rule rule : {undo_leftovers, disarm_stale_alarms}) {
    if (Decision decision = rule(cluster); std::holds_alternative<Step>(decision)) return decision;
  }
  if (!restoration->last_write || cluster.reference_member() != nullptr) return Pass{};
  return Wait{Operation::Delete, "Deleting", "waiting for quorum, to allow the writes that a restore had stopped"};
}

// Garbage collection takes all that has an owner. Volumes and CAs have none.
Decision finish_deletion(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  if (!seen.metadata.deleting) return Pass{};
  if (!seen.has_finalizer) return Wait{Operation::Delete, "Deleting", "waiting for Kubernetes to finish the deletion"};
  // Members that just went would take the source's quorum with them.
  if (cluster.ledger.migration && !seen.volumes.empty()) return Pass{};
  const bool holds_anything = !seen.volumes.empty() || seen.has_control_ca ||
                              seen.client_keyring.state != Keyring::State::Absent ||
                              seen.peer_keyring.state != Keyring::State::Absent;
  if (cluster.spec.deletion_policy == api::DeletionPolicy::Delete && holds_anything &&
      !cluster.policy.traits.holds_api_server) {
    return Step{Operation::Delete,
                format("deleting the {}s and CAs, as deletionPolicy says", cluster.policy.traits.volume),
                {Purge{}},
                {},
                Notice::Event};
  }
  return Step{Operation::Delete,
              "letting the cluster go" + cluster.policy.describe_retained(seen),
              {SetFinalizer{false}},
              {},
              Notice::Event};
}

Decision hold_if_told_to(const PlanContext& cluster) {
  if (!cluster.seen.obstacle.empty()) return Wait{Operation::Reconcile, "Obstructed", cluster.seen.obstacle};
  if (const auto& refusal = cluster.target.refusal;
      refusal && !cluster.ledger.bootstrapped && cluster.policy.adoptable(cluster).empty() && cluster.members.empty()) {
    return Wait{Operation::Create, "Obstructed", refusal->message};
  }
  if (!cluster.spec.paused) return Pass{};
  if (Decision decision = keep_members_running(cluster); std::holds_alternative<Step>(decision)) return decision;
  // Pausing makes a new generation, and that alone should not cost Ready.
  if (cluster.converged() && cluster.ledger.applied_generation != cluster.seen.metadata.generation) {
    if (Decision decision = record_success(cluster); std::holds_alternative<Step>(decision)) return decision;
  }
  return Wait{Operation::Reconcile, "Paused",
              "spec.paused is set, so members are kept running, and nothing is changed"};
}

Decision add_finalizer(const PlanContext& cluster) {
  if (cluster.seen.has_finalizer) return Pass{};
  return Step{Operation::Create, "adding the finalizer", {SetFinalizer{true}}, {}, Notice::Quiet};
}

// Members and volumes outrank an empty status: it may have been lost, or the object made anew.
Decision open_ledger(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  api::Ledger ledger = cluster.ledger;
  ledger.epoch = std::max<int64_t>(ledger.epoch, 1);
  if (!ledger.bootstrapped) {
    if (cluster.spec.version.known()) ledger.version = seen.defaults.newest.of(cluster.spec.version);
    if (!ledger.version.known()) ledger.version = seen.defaults.version;
    ledger.image = cluster.spec.etcd.image;
    ledger.agent_image = seen.defaults.agent_image;
    ledger.clients_use_tls = cluster.spec.tls.client.mode != api::TlsMode::Disabled;

    const auto learn_from = [&](const api::MemberSpec& member) {
      if (member.founder || !member.volume_id.empty()) ledger.epoch = std::max(ledger.epoch, member.epoch);
      if (member.volume_id.empty()) return;
      if (!ledger.bootstrapped || member.settings.version < ledger.version) {
        ledger.version = member.settings.version;
        ledger.image = member.settings.image;
      }
      // A downgrade may have been enabled, so one is assumed, to be finished or cancelled.
      if (member.settings.version.minor > kOldestDowngradeTarget) {
        ledger.downgrade_to.minor = std::max(ledger.downgrade_to.minor, member.settings.version.minor - 1);
      }
      ledger.bootstrapped = true;
    };
    for (const RetainedVolume& volume : cluster.policy.adoptable(cluster)) learn_from(volume.spec);
    for (const Member& member : cluster.members) learn_from(member.spec);
    // Until etcd shows that the source is gone.
    if (ledger.bootstrapped && cluster.spec.bootstrap.join) ledger.migration = api::Migration{.since = cluster.now};
  }
  if (ledger == cluster.ledger) return Pass{};
  return record(ledger);
}

Decision adopt_volumes(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  if (!seen.departing.empty()) {
    return Wait{Operation::Create, "EarlierMembers",
                format("waiting for the deletion of the EtcdMembers {}", join(seen.departing))};
  }
  Batch batch;
  for (const RetainedVolume& volume : cluster.policy.adoptable(cluster)) {
    api::MemberSpec spec = volume.spec;
    // The image that it ran may be long gone, and a host that does not run can take a new one freely.
    if (cluster.policy.traits.changes_in_place) spec.settings.agent_image = cluster.ledger.agent_image;
    spec.changed_at = cluster.now;
    batch.add(volume.member, CreateMember{volume.member, spec});
  }
  const HostTraits& host = cluster.policy.traits;
  return batch.step(Operation::Create,
                    host.may_hide_members ? format("adopting the {}s that run as", host.host)
                                          : format("adopting the retained {}s", host.volume),
                    Notice::Event);
}

// The other operator reads the label before each step, so it has at most one step under way. This outlasts its calls.
Decision await_other_shard(const PlanContext& cluster) {
  constexpr Duration kLongestStepOfOther = 30s;
  const std::string shard = cluster.seen.defaults.shard.value_or(cluster.ledger.shard);
  if (shard == cluster.ledger.shard && !cluster.ledger.shard_changed_at) return Pass{};
  api::Ledger ledger = cluster.ledger;
  if (std::exchange(ledger.shard, shard) != shard) {
    if (cluster.seen.has_finalizer) ledger.shard_changed_at = cluster.now;
    return record(ledger);
  }
  if (cluster.now - *ledger.shard_changed_at < kLongestStepOfOther) {
    return Wait{Operation::Reconcile, "ChangingShard",
                "the cluster has come from another shard: waiting for the last step of its operator to end"};
  }
  ledger.shard_changed_at.reset();
  return record(ledger);
}

}  // namespace quorate::plan
