#include "plan/plan.h"

#include <array>

#include "plan/rules/rules.h"

namespace quorate::plan {
namespace {

// Nothing else is safe before these are done.
constexpr auto kPrerequisites = std::to_array<Rule>({
    finish_deletion,
    hold_if_told_to,
    hold_for_cluster_api,
    add_finalizer,
    open_ledger,
    adopt_volumes,
    close_migration,
    follow_cluster_deletion,
    follow_agents,
    stand_back_for_commands,
});

// None of these can cost quorum, so one that fails or waits holds back no other.
constexpr auto kHarmless = std::to_array<Rule>({
    record_facts,
    cancel_restoration,
    disarm_stale_alarms,
    record_first_member,
    retire_superseded,
    stop_given_up,
    keep_authorities,
    survey_nodes,
    follow_nodes,
    follow_machines,
    note_held_endpoints,
    release_unbooted,
    choose_founders,
    sync_fixtures,
    publish_endpoints,
    hibernate,
    release_retired,
    provide_hosts,
    issue_leaves,
    publish_client_secret,
    publish_kubeadm_secrets,
    drop_old_authorities,
    grow_volumes,
    advance_tasks,
    rotate_on_request,
    finish_client_tls,
    reject_broken_change,
    follow_newer_data,
    reconfigure_down_members,
    start_founders,
    start_first_member,
    retire_displaced,
    retire_deleted_machines,
    retire_broken,
    retire_on_request,
    give_up_on_joiner,
    steer_control_plane,
    undo_leftovers,
    order_capture,
    save_before_upgrade,
    put_back_on_request,
    run_workers,
    schedule_verification,
    rotate_user_on_request,
    publish_credentials,
    apply_accounts,
    report_on_users,
    wait_for_nodes,
    wait_for_control_plane,
});

// All that needs only agents. The rest is the operator's, once there is an API server again.
constexpr auto kLocal = std::to_array<Rule>({
    follow_agents,
    record_facts,
    cancel_restoration,
    disarm_stale_alarms,
    record_first_member,
    retire_superseded,
    issue_leaves,
    advance_tasks,
    start_first_member,
    undo_leftovers,
    order_capture,
    advance_restoration,
});

// A Wait here holds back all that follows it.
constexpr auto kDisruptions = std::to_array<Rule>({
    follow_source,
    advance_restoration,
    need_quorum,
    remove_strays,
    remove_broken,
    finish_peer_url_change,
    cancel_downgrade,
    admit_joiner,
    remove_source,
    remove_healthy,
    reclaim_space,
    steer_downgrade,
    roll,
    scale_down,
    scale_up,
    replace_volumes,
    replace_machines,
    await_retirement,
    record_success,
    rebalance,
    defragment_on_request,
    upgrade_agent,
    take_newest_patch,
    compare_hashes,
    defragment_waste,
});

bool is_disruptive(const Action& action) {
  if (const Run* run = std::get_if<Run>(&action)) {
    return std::holds_alternative<api::Defragment>(run->command) ||
           std::holds_alternative<api::RemoveMember>(run->command);
  }
  if (const auto* call = std::get_if<CallSource>(&action))
    return std::holds_alternative<api::RemoveMember>(call->command);
  return std::holds_alternative<Assign>(action) || std::holds_alternative<StopHost>(action);
}

// Leaves out the actions that have just failed. With none left, the step becomes a Wait.
Decision apply(Rule rule, const PlanContext& cluster) {
  Decision decision = rule(cluster);
  Step* step = std::get_if<Step>(&decision);
  if (step == nullptr || cluster.seen.backing_off.empty()) return decision;
  const auto is_backing_off = [&](const Action& action) { return cluster.seen.backing_off.contains(key_of(action)); };
  // A disruption that went unanswered may still happen.
  const bool may_yet_disrupt = std::ranges::any_of(step->actions, is_disruptive);
  if (std::erase_if(step->actions, is_backing_off) == 0) return decision;
  step->ledger.reset();
  if (!step->actions.empty()) return decision;
  return Wait{step->type, "Retrying", step->description + " failed, and will be tried again", may_yet_disrupt};
}

bool passes(const Decision& decision) { return std::holds_alternative<Pass>(decision); }

template <size_t Count>
Decision first_decision(const std::array<Rule, Count>& rules, const PlanContext& cluster) {
  for (const Rule rule : rules) {
    if (Decision decision = apply(rule, cluster); !passes(decision)) return decision;
  }
  return Pass{};
}

bool is_done_disrupting(const Decision& decision) {
  const Wait* wait = std::get_if<Wait>(&decision);
  return wait != nullptr ? !wait->brief : passes(decision);
}

}  // namespace

Decision plan(const Observation& seen, Time now) {
  const PlanContext cluster(seen, now);
  if (seen.is_local) return first_decision(kLocal, cluster);
  if (Decision decision = first_decision(kPrerequisites, cluster); !passes(decision)) return decision;

  Decision harmless_wait;
  for (const Rule rule : kHarmless) {
    Decision decision = apply(rule, cluster);
    if (std::holds_alternative<Step>(decision)) return decision;
    if (passes(harmless_wait)) harmless_wait = std::move(decision);
  }

  const bool runs = cluster.ledger.bootstrapped && !cluster.hibernating();
  Decision decision = runs ? first_decision(kDisruptions, cluster) : Pass{};
  if (cluster.ledger.disrupting && is_done_disrupting(decision)) {
    api::Ledger ledger = cluster.ledger;
    ledger.disrupting = false;
    return record(ledger);
  }
  return passes(decision) ? harmless_wait : decision;
}

Duration recheck_after(const Observation& seen, const Decision& decision, Time now) {
  if (!passes(decision)) return 1s;
  Duration delay =
      std::min<Duration>({60s, seen.spec.tls.leaf_lifetime / 10, seen.spec.maintenance.hash_check_interval});
  // Nodes, Cluster API's objects and the Secrets of a store have no watch, and a verification may come due.
  if (seen.spec.backup || seen.spec.hosts.nodes || seen.spec.hosts.machines) delay = std::min<Duration>(delay, 5s);
  // Nor have the Secret of root's password, and others' objects under names that are wanted.
  const bool wants_a_name = std::ranges::any_of(seen.accounts.users, [](const User& it) { return !it.flaw.empty(); });
  if (seen.spec.auth.root_password_secret_ref || wants_a_name || !seen.foreign_services.empty()) {
    delay = std::min<Duration>(delay, 5s);
  }
  for (const Member& member : seen.members) {
    if (member.report && !member.report->alarms.empty()) delay = std::min<Duration>(delay, 5s);
  }
  for (const api::EtcdTask& task : seen.tasks) {
    if (const std::optional<Time> expiry = task.expiry()) delay = std::min(delay, *expiry - now);
  }
  return std::max<Duration>(delay, 1s);
}

}  // namespace quorate::plan
