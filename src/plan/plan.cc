#include "plan/plan.h"

#include <array>

#include "plan/core/quorum_check.h"
#include "plan/rules/rules.h"

namespace quorate::plan {
namespace {

// A shared rule, or the host's own rules of one stage.
using Entry = std::variant<Rule, Stage>;

// Nothing else is safe before these are done.
constexpr auto kPrerequisites = std::to_array<Entry>({
    await_other_shard,
    unwind_before_deletion,
    finish_deletion,
    hold_if_told_to,
    Stage::Hold,
    add_finalizer,
    open_ledger,
    adopt_volumes,
    close_migration,
    note_handover,
    step_down_to_standby,
    Stage::Resume,
    Stage::Follow,
});

// None of these can cost quorum, so one that fails or waits holds back no other.
constexpr auto kHarmless = std::to_array<Entry>({
    record_facts,
    note_slow_member,
    relieve_slow_leader,
    steer_clients,
    note_move,
    accept_handover,
    fence_for_handover,
    cancel_restoration,
    disarm_stale_alarms,
    record_first_member,
    retire_superseded,
    keep_authorities,
    Stage::Observe,
    choose_founders,
    Stage::Publish,
    hibernate,
    release_retired,
    provide_hosts,
    issue_leaves,
    publish_client_secret,
    Stage::Provide,
    drop_old_authorities,
    advance_tasks,
    rotate_on_request,
    finish_client_tls,
    reject_broken_change,
    follow_newer_data,
    reconfigure_down_members,
    start_founders,
    start_first_member,
    Stage::Retire,
    retire_broken,
    retire_on_request,
    give_up_on_joiner,
    Stage::Handoff,
    undo_leftovers,
    order_capture,
    save_before_upgrade,
    put_back_on_request,
    run_workers,
    schedule_verification,
    rotate_user_on_request,
    publish_credentials,
    report_on_users,
    apply_accounts,
    measure_full_database,
    announce_promotion,
    Stage::Explain,
});

// All that needs only agents. The rest is the operator's, once there is an API server again.
constexpr auto kLocal = std::to_array<Entry>({
    Stage::Resume,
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
constexpr auto kDisruptions = std::to_array<Entry>({
    keep_still_for_move,
    follow_source,
    advance_restoration,
    need_quorum,
    move_leader_on_request,
    remove_strays,
    remove_broken,
    finish_replacing_host,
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
    Stage::Replace,
    await_retirement,
    record_success,
    replace_slow_member,
    Stage::Improve,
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

bool prepares_disruption(const Action& action) {
  const Run* run = std::get_if<Run>(&action);
  return run != nullptr ? std::holds_alternative<api::MoveLeader>(run->command)
                        : std::holds_alternative<SetExclusion>(action);
}

// Leaves out the actions that have just failed. With none left, the step becomes a Wait.
Decision apply(Rule rule, const PlanContext& cluster) {
  Decision decision = rule(cluster);
  Step* step = std::get_if<Step>(&decision);
  if (step == nullptr || cluster.seen.backing_off.empty()) return decision;
  const auto is_backing_off = [&](const Action& action) { return cluster.seen.backing_off.contains(key_of(action)); };
  // A disruption that went unanswered may still happen.
  const bool may_yet_disrupt =
      std::ranges::any_of(step->actions, is_disruptive) || std::ranges::any_of(step->actions, prepares_disruption);
  if (std::erase_if(step->actions, is_backing_off) == 0) return decision;
  step->ledger.reset();
  if (!step->actions.empty()) return decision;
  return Wait{step->type, "Retrying", step->description + " failed, and will be tried again", may_yet_disrupt};
}

bool passes(const Decision& decision) { return std::holds_alternative<Pass>(decision); }

std::span<const Rule> rules_of(const Entry& entry, const PlanContext& cluster) {
  const Rule* shared = std::get_if<Rule>(&entry);
  return shared != nullptr ? std::span(shared, 1) : cluster.policy.rules(std::get<Stage>(entry));
}

Decision first_decision(std::span<const Entry> entries, const PlanContext& cluster) {
  for (const Entry& entry : entries) {
    for (const Rule rule : rules_of(entry, cluster)) {
      if (Decision decision = apply(rule, cluster); !passes(decision)) return decision;
    }
  }
  return Pass{};
}

bool is_done_disrupting(const Decision& decision) {
  const Wait* wait = std::get_if<Wait>(&decision);
  return wait != nullptr ? !wait->brief : passes(decision);
}

Decision decide(const PlanContext& cluster) {
  if (cluster.seen.is_local) return first_decision(kLocal, cluster);
  if (Decision decision = first_decision(kPrerequisites, cluster); !passes(decision)) return decision;

  Decision harmless_wait;
  for (const Entry& entry : kHarmless) {
    for (const Rule rule : rules_of(entry, cluster)) {
      Decision decision = apply(rule, cluster);
      if (std::holds_alternative<Step>(decision)) return decision;
      if (passes(harmless_wait)) harmless_wait = std::move(decision);
    }
  }

  const bool runs = cluster.ledger.bootstrapped && !cluster.hibernating() && !cluster.ledger.handover;
  Decision decision = runs ? first_decision(kDisruptions, cluster) : Pass{};
  // One that was told to stop may look ready for a while yet, and a deletion that got no reply may still arrive.
  const auto is_stopping = [](const Member& it) {
    return it.host.ready && (it.host.state == HostState::Stopping || it.host.is_being_replaced);
  };
  if (cluster.ledger.disrupting && is_done_disrupting(decision) && cluster.first_voter(is_stopping) == nullptr) {
    api::Ledger ledger = cluster.ledger;
    ledger.disrupting = false;
    return record(ledger);
  }
  return passes(decision) ? harmless_wait : decision;
}

}  // namespace

Decision plan(const PlanContext& cluster) {
  Decision decision = decide(cluster);
  if (const Step* step = std::get_if<Step>(&decision)) {
    if (auto why = why_it_would_cost_quorum(cluster, *step)) return Wait{step->type, kQuorumCheckFailed, *why};
  }
  return decision;
}

Decision plan_failover(const PlanContext& cluster) {
  if (!passes(await_other_shard(cluster)) || !passes(hold_if_told_to(cluster))) return Pass{};
  return steer_clients(cluster);
}

Duration recheck_after(const Observation& seen, const Decision& decision, Time now) {
  if (!passes(decision)) return 1s;
  Duration delay =
      std::min<Duration>({60s, seen.spec.tls.leaf_lifetime / 10, seen.spec.maintenance.hash_check_interval});
  // Nodes, Cluster API's objects and the Secrets of a store have no watch, and a verification may come due.
  if (seen.spec.backup || seen.spec.standby || !policy_for(seen.spec).traits.is_watched)
    delay = std::min<Duration>(delay, 5s);
  // Nor have the Secret of root's password, and others' objects under names that are wanted.
  const bool wants_a_name = std::ranges::any_of(seen.accounts.users, [](const User& it) { return !it.flaw.empty(); });
  if (seen.spec.auth.root_password_secret_ref || wants_a_name || !seen.foreign_services.empty()) {
    delay = std::min<Duration>(delay, 5s);
  }
  if (seen.status.slow_member) delay = std::min<Duration>(delay, 5s);
  for (const Member& member : seen.members) {
    if (member.report && !member.report->alarms.empty()) delay = std::min<Duration>(delay, 5s);
  }
  for (const api::EtcdTask& task : seen.tasks) {
    if (const std::optional<Time> expiry = task.expiry()) delay = std::min(delay, *expiry - now);
  }
  return std::max<Duration>(delay, 1s);
}

}  // namespace quorate::plan
