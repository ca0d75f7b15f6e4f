#include "plan/rules/rules.h"

// Changing members by the least disruptive means: in place, by a restart of etcd, or by a new host.
namespace quorate::plan {
namespace {

using api::EtcdState;

// It casts no vote, so it can be changed at once, without waiting for the others.
bool is_free_to_restart(const PlanContext& cluster, const Member& member) {
  const Host& host = member.host;
  const Health::State health = cluster.health_of(member).state;
  if (host.node_lost || host.state == HostState::Stopping || health == Health::State::DataLost) return false;
  const bool is_down = health == Health::State::Down;
  if (member.report) return is_down;
  if (!cluster.policy.runs_nothing(member)) return is_down && cluster.policy.can_restart_silent(cluster, member);
  // No member that holds data is given a change merely because it is starting.
  return is_down || member.spec.volume_id.empty() || host.problem_is_final || !cluster.target.follows_spec() ||
         host.fit == Fit::Stale;
}

// The next thing to do for a member whose spec is already what it should be.
std::optional<Action> apply_spec(const PlanContext& cluster, const Member& member) {
  const bool new_host = member.host.fit == Fit::Stale;
  // Repaired where it is, it would run the newer release, and the cluster could move on to that for good.
  const bool would_upgrade = new_host && is_in(member, EtcdState::Crashing) && !member.host.busy &&
                             member.host.refusal.empty() &&
                             api::parse_version(member.report->version).minor > member.spec.settings.version.minor;
  if (member.report && !would_upgrade) {
    const api::Assignment assignment = cluster.assignment_for(member);
    // A new host starts etcd from the assignment on its volume.
    if (member.report->assigned != assignment.config) return Assign{member.name, assignment, !new_host};
    const bool is_outdated = member.report->running && member.report->running != assignment.config;
    if (is_outdated && !new_host) return Assign{member.name, assignment, true};
  }
  if (new_host) return StopHost{member.name};
  if (member.host.fit == Fit::Adjustable) return AdjustHost{member.name};
  return std::nullopt;
}

bool has_fallen_back(const PlanContext& cluster, const Member& member) {
  return member.report && !member.report->fallback.empty() && cluster.refusal_of(member) == member.report->fallback;
}

UpdateMember record_intent(const PlanContext& cluster, const Member& member, api::MemberSpec intent) {
  intent.changed_at = cluster.now;
  const bool ran_unchanged = member.spec.changed_while_down ||
                             (member.spec.settings == last_good_settings(cluster.ledger) &&
                              member.spec.settings.agent_image == cluster.ledger.last_known_good->agent_image);
  // One that only waits for quorum is not broken, so a change that breaks it is still to blame.
  intent.changed_while_down = !is_alive(member) && !member.spec.volume_id.empty() && ran_unchanged;
  return {member.name, std::move(intent)};
}

// That restarts nothing, so it need not wait for proof that the member is down. It may be short of memory.
std::optional<Action> resize_at_once(const PlanContext& cluster, const Member& member) {
  const Host& host = member.host;
  if (!cluster.policy.traits.resizes_in_place || is_alive(member) || host.ready || host.node_lost ||
      host.state != HostState::Running || host.fit == Fit::Stale)
    return std::nullopt;
  api::MemberSpec resized = member.spec;
  resized.settings.resources = cluster.target.settings.resources;
  if (resized != member.spec) return record_intent(cluster, member, resized);
  return host.fit == Fit::Adjustable ? std::optional<Action>(AdjustHost{member.name}) : std::nullopt;
}

std::string describe(const Member& member, const Action& action) {
  const char* host = policy_for(member.spec).traits.host;
  if (std::holds_alternative<StopHost>(action)) return format("replacing the {} of {}", host, member.name);
  if (std::holds_alternative<AdjustHost>(action)) return "changing the resources of " + member.name + " in place";
  if (std::get<Assign>(action).restart) return "restarting etcd on " + member.name;
  return format("saving the settings for the next {} of {}", host, member.name);
}

Decision change(const PlanContext& cluster, const Member& member) {
  const auto update_url = [&] {
    return Step{Operation::Update,
                format("changing the peer URL of {} to {}", member.name, member.spec.peer_url()),
                {Run{cluster.reference_member()->name,
                     api::UpdatePeerUrl{cluster.peer_of(member)->id, member.spec.peer_url()}}},
                {},
                Notice::Event};
  };
  if (!is_serving(member) || !cluster.has_leaves(member)) {
    if (!is_serving(member) && cluster.has_stale_peer_url(member)) return update_url();
    return wait_for(cluster, member, Operation::Update, "to serve");
  }
  if (cluster.voters() == 2) {
    return Wait{Operation::Update, "QuorumAtRisk", format("not restarting {}, one of only two voters", member.name)};
  }
  const api::MemberSpec intent = cluster.intent_for(member);
  if (const std::string refusal = cluster.refusal_of(member); !refusal.empty() && intent == member.spec) {
    return Wait{Operation::Update, "ChangeRefused",
                format("{} has gone back from the change: {}", member.name, refusal)};
  }
  if (member.host.busy && member.host.fit == Fit::Stale && intent == member.spec) {
    return Wait{Operation::Update, "Installing", "waiting for the installer of " + member.name, true};
  }
  const std::optional<Action> action = apply_spec(cluster, member);
  const auto only_resources_differ = [&] {
    api::MemberSpec resized = member.spec;
    resized.settings.resources = intent.settings.resources;
    return resized == intent && !cluster.has_stale_peer_url(member) &&
           (!action || std::holds_alternative<AdjustHost>(*action));
  };
  if (auto first = prepare_to_disrupt(cluster, member, Operation::Update)) {
    // Nothing restarts for a change in place, so the leader may stay.
    const Step* step = std::get_if<Step>(&*first);
    if (step == nullptr || step->actions.empty() || !only_resources_differ()) return *first;
  }
  if (intent != member.spec) {
    return Step{Operation::Update, "changing " + member.name, {record_intent(cluster, member, intent)}};
  }
  if (cluster.has_stale_peer_url(member)) return update_url();
  return Step{Operation::Update, describe(member, *action), {*action}, {}, Notice::Event};
}

}  // namespace

// Two voters tolerate no restart, and a voter that is broken or leaving is not worth waiting for.
bool scaling_comes_first(const PlanContext& cluster) {
  if (cluster.voters() == 2 && (!cluster.policy.traits.changes_in_place || cluster.ledger.migration)) return true;
  if (cluster.staying() == cluster.spec.replicas) return false;
  return cluster.voters() == 2 || cluster.first_voter([&](const Member& voter) {
    return is_retired(voter) || (!is_serving(voter) && cluster.staying() > cluster.spec.replicas);
  }) != nullptr;
}

Decision reconfigure_down_members(const PlanContext& cluster) {
  if (cluster.hibernating()) return Pass{};
  Batch batch;
  for (const Member& member : cluster.members) {
    // The CAs may be waiting for word from a member whose host must first be repaired.
    if (member.report && !cluster.can_assign()) continue;
    // start_first_member() gives it its first assignment of the epoch, and what has ended needs none.
    if (awaits_first_start(member) || cluster.is_superseded(member)) continue;
    // A learner that runs is left to be promoted, unless it is halfway through a change.
    const bool is_learner = cluster.peer_of(member) != nullptr && !cluster.is_voter(member) && member.report &&
                            (is_blank(member) || member.report->assigned != member.report->running);
    const bool is_free = is_learner || is_free_to_restart(cluster, member);
    if (auto resize = is_free ? std::nullopt : resize_at_once(cluster, member)) {
      batch.add(member.name, *std::move(resize));
      continue;
    }
    // An installer that cannot start holds up the member's guard until another order overtakes it.
    if (!is_free && member.host.refusal.empty()) continue;
    if (api::MemberSpec intent = cluster.intent_for(member); intent != member.spec) {
      batch.add(member.name, record_intent(cluster, member, std::move(intent)));
    } else if (auto action = apply_spec(cluster, member); action && is_free) {
      const bool is_held = std::holds_alternative<StopHost>(*action) ? member.host.busy || !member.host.refusal.empty()
                                                                     : has_fallen_back(cluster, member);
      if (is_held) continue;
      if (!member.report || cluster.has_leaves(member)) batch.add(member.name, std::move(*action));
    }
  }
  return batch.step(Operation::Update, "configuring");
}

// A joiner must reach a member at its peer URL, and a lone member may be between the two schemes.
Decision finish_peer_url_change(const PlanContext& cluster) {
  if (cluster.voters() != 1 || !cluster.can_assign()) return Pass{};
  const Member* member = cluster.first_voter([&](const Member& voter) {
    return is_serving(voter) && voter.report->running &&
           voter.report->running->peer_tls != cluster.peer_of(voter)->peer_url.starts_with("https");
  });
  return member != nullptr ? change(cluster, *member) : Pass{};
}

// Its host may stop at any moment, so that disruption comes before any other.
Decision finish_replacing_host(const PlanContext& cluster) {
  const Member* member = cluster.first_voter([](const Member& it) { return it.host.is_being_replaced; });
  if (member == nullptr || !cluster.can_assign()) return Pass{};
  Decision decision = change(cluster, *member);
  // What it waits for may be the work of a later rule.
  return std::holds_alternative<Step>(decision) ? decision : Pass{};
}

Decision roll(const PlanContext& cluster) {
  if (!cluster.can_assign()) {
    return Wait{Operation::Update, "CertificatesUnavailable", "waiting for the CAs, as CertificatesValid explains"};
  }
  // A new Pod would find its volume gone.
  const auto needs_change = [&](const Member& it) {
    return !cluster.policy.is_losing_its_volume(it) && cluster.needs_change(it);
  };
  const Member* member = cluster.next_voter(needs_change);
  if (member == nullptr || scaling_comes_first(cluster)) return Pass{};
  const auto has_begun = [&](const Member& it) { return cluster.is_mid_change(it) && needs_change(it); };
  const auto is_restarting = [&](const Member& it) { return !cluster.is_steady(it) && needs_change(it); };
  if (const Member* begun = cluster.first_voter(has_begun)) member = begun;
  if (const Member* restarting = cluster.first_voter(is_restarting)) member = restarting;
  return change(cluster, *member);
}

}  // namespace quorate::plan
