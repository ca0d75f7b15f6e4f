#include "api/names.h"
#include "plan/rules/rules.h"

// Bringing etcd's membership in line with the EtcdMembers.
namespace quorate::plan {
namespace {

// API servers may well reach a member that the operator does not.
bool may_be_all_that_serves_someone(const PlanContext& cluster, const Member& member) {
  return member.spec.retirement->reason != api::RetirementReason::Corrupt && !has_lost_its_data(member) &&
         (is_serving(member) || !member.report) && cluster.policy.is_last_endpoint(cluster, member);
}

bool is_retired_as_broken(const Member& member) {
  using enum api::RetirementReason;
  const api::RetirementReason reason = member.spec.retirement->reason;
  return reason != ScaledDown && reason != Requested && reason != StorageChanged && reason != NodeLeft &&
         reason != Outdated;
}

bool must_leave_at_once(const PlanContext& cluster, const Member& member) {
  if (may_be_all_that_serves_someone(cluster, member)) return false;
  if (is_retired_as_broken(member)) return true;
  const Health& health = cluster.health_of(member);
  if (health.state != Health::State::Down) return health.state == Health::State::DataLost;
  // API servers may know it for as long as their control plane rolls, so a restart does not end that.
  return !cluster.policy.is_held(cluster, member) || health.is_overdue ||
         member.host.volume.state == VolumeState::Doomed;
}

// Only its silent agent could tell whether it votes. Removing it gains nothing while another voter is down and stays,
// since etcd then admits no replacement. One that is known to be down and is leaving goes first.
bool may_vote_beside_a_down_member(const PlanContext& cluster, const Member& member) {
  const Health& health = cluster.health_of(member);
  if (member.report || is_retired_as_broken(member) || health.is_gone || health.state == Health::State::DataLost ||
      cluster.policy.tells_readiness(cluster, member))
    return false;
  return cluster.first_voter([](const Member& it) { return (!is_retired(it) || it.report) && !is_serving(it); }) !=
         nullptr;
}

// The leader applies a change first, and with authentication on only it can promote.
const Member* caller(const PlanContext& cluster, const Member* besides = nullptr) {
  const Member* leader = cluster.leader();
  if (leader != nullptr && leader != besides && is_serving(*leader)) return leader;
  return cluster.first_voter([&](const Member& voter) { return &voter != besides && is_serving(voter); });
}

Action order(const PlanContext& cluster, api::Command command, const Member* besides = nullptr) {
  const Member* own = caller(cluster, besides);
  if (own == nullptr || (cluster.source() != nullptr && cluster.leader() == nullptr))
    return CallSource{std::move(command)};
  return Run{own->name, std::move(command)};
}

std::string initial_cluster_for(const PlanContext& cluster, const Member& joiner) {
  std::vector<std::string> entries;
  for (const api::Peer& peer : cluster.membership()) {
    const Member* member = cluster.member_of(peer);
    const std::string& name = member != nullptr ? member->spec.etcd_name : peer.name;
    const std::string url = member == &joiner ? joiner.spec.peer_url() : peer.peer_url;
    entries.push_back((name.empty() ? api::hex_id(static_cast<uint64_t>(peer.id)) : name) + "=" + url);
  }
  return join(entries, ",");
}

Decision add_learner(const PlanContext& cluster, const Member& joiner) {
  if (const auto learner = std::ranges::find(cluster.membership(), true, &api::Peer::learner);
      learner != cluster.membership().end()) {
    return Wait{Operation::Scale, "ForeignMember",
                format("not adding {} while etcd has another learner, at {}", joiner.name, learner->peer_url)};
  }
  if (const Member* down = cluster.first_voter([&](const Member& voter) { return !is_serving(voter); })) {
    return wait_for(cluster, *down, Operation::Scale, "to serve, since etcd takes no new member before");
  }
  // A member that its peers cannot call still catches up, by calling them. With a majority of such, none could.
  if (!cluster.policy.own_domain(cluster.spec).empty()) {
    const std::string url = "http://" + api::host_and_port(joiner.spec.address, api::kProbePort);
    if (auto first = check_reach(cluster, caller(cluster) != nullptr ? *caller(cluster) : joiner, url)) return *first;
  }
  return Step{Operation::Scale,
              format("adding {} as a learner", joiner.name),
              {order(cluster, api::AddLearner{joiner.spec.peer_url()})},
              {},
              Notice::Event};
}

// The volume is recorded after the learner is added, so a member with a volume and no peer has been removed.
Decision start_learner(const PlanContext& cluster, const Member& joiner) {
  if (joiner.spec.volume_id.empty()) {
    api::MemberSpec spec = joiner.spec;
    spec.volume_id = joiner.report->volume_id;
    spec.changed_at = cluster.now;
    return Step{Operation::Scale,
                "recording the volume of " + joiner.name,
                {UpdateMember{joiner.name, spec}},
                {},
                Notice::Quiet};
  }
  api::Assignment assignment = cluster.assignment_for(joiner);
  assignment.authorization = api::StartAuthorization{api::StartAuthorization::Kind::Join, joiner.spec.volume_id,
                                                     initial_cluster_for(cluster, joiner), ""};
  if (!joiner.host.complete || joiner.report->authorization == assignment.authorization) {
    return wait_for(cluster, joiner, Operation::Scale, "to start as a learner");
  }
  return Step{Operation::Scale, "starting etcd on " + joiner.name, {Assign{joiner.name, assignment, true}}};
}

Decision remove_serving(const PlanContext& cluster, const Member& member) {
  if (auto first = prepare_to_disrupt(cluster, member, Operation::Scale)) return *first;
  return remove_peer(cluster, *cluster.peer_of(member), member.name, Operation::Scale);
}

}  // namespace

Decision remove_peer(const PlanContext& cluster, const api::Peer& peer, const std::string& name, Operation type) {
  const Member* member = cluster.member_of(peer);
  const int needed = peer.learner ? 1 : quorum_of(cluster.voters() - 1);
  const int left = cluster.serving_voters_besides(member) - static_cast<int>(cluster.is_serving_stranger(peer));
  if (left < needed) {
    return Wait{type, "QuorumAtRisk",
                format("not removing {}: {} other voters would have to serve, and {} do", name, needed, left)};
  }
  // Leaving is then a disruption, like a restart.
  const auto may_serve = [&](const Member& it) {
    const bool is_sound = !is_retired(it) || (it.host.ready && !is_doubtful(it));
    return is_serving(it) || (is_sound && cluster.health_of(it).state == Health::State::MayBeVoting);
  };
  const bool serves = !peer.learner && (member != nullptr ? may_serve(*member) : cluster.is_serving_stranger(peer));
  if (const int down = cluster.voters() - 1 - left; serves && down > 0) {
    return Wait{type, "QuorumAtRisk",
                format("not removing {}, which may be voting, while {} of the other voters {} not", name, down,
                       down == 1 ? "does" : "do")};
  }
  // The budget would go on counting it for a moment.
  if (member != nullptr && member->host.ready && !peer.learner) {
    if (auto first = tighten_budget(cluster, type)) return *first;
  }
  return Step{type,
              format("removing {} from etcd's membership", name),
              {order(cluster, api::RemoveMember{peer.id}, member)},
              {},
              Notice::Event};
}

Decision need_quorum(const PlanContext& cluster) {
  if (cluster.reference_member() != nullptr) return Pass{};
  std::vector<std::string> conditions;
  conditions.reserve(cluster.members.size());
  for (const Member& member : cluster.members) conditions.push_back(member.name + " " + condition_of(member));
  if (conditions.empty()) conditions.emplace_back("no member is left");
  return Wait{Operation::Repair, "NoQuorum", "waiting for quorum: " + join(conditions, "; ")};
}

// A call that timed out may have added a learner after its member was given up.
Decision remove_strays(const PlanContext& cluster) {
  for (const api::Peer& peer : cluster.membership()) {
    if (cluster.member_of(peer) != nullptr || !cluster.policy.is_stray(cluster, peer)) continue;
    return remove_peer(cluster, peer, peer.peer_url + ", which has no EtcdMember,", Operation::Repair);
  }
  return Pass{};
}

// etcd refuses any new member while a voter is down, so the broken one leaves first.
Decision remove_broken(const PlanContext& cluster) {
  // One that is only silent may yet be voting, so those that are known to be broken go before it.
  const auto urgency = [](const Member& it) {
    return std::pair(!is_serving(it), it.report || is_retired_as_broken(it));
  };
  const Member* chosen = nullptr;
  for (const Member& member : cluster.members) {
    if (!is_retired(member) || cluster.peer_of(member) == nullptr) continue;
    // The last voter stays, whatever it was retired for, until another votes.
    if (cluster.is_voter(member) && (!must_leave_at_once(cluster, member) || cluster.voters() == 1)) continue;
    if (cluster.is_voter(member) && may_vote_beside_a_down_member(cluster, member)) continue;
    if (chosen == nullptr || urgency(member) > urgency(*chosen)) chosen = &member;
  }
  if (chosen == nullptr) return Pass{};
  // Its etcd may serve, and lead, while its host is being stopped.
  if (cluster.is_voter(*chosen) && is_in(*chosen, api::EtcdState::Serving)) {
    if (auto first = prepare_to_disrupt(cluster, *chosen, Operation::Repair)) return *first;
  }
  return remove_peer(cluster, *cluster.peer_of(*chosen), chosen->name, Operation::Repair);
}

Decision admit_joiner(const PlanContext& cluster) {
  const auto is_joining = [&](const Member& it) { return !is_retired(it) && !cluster.is_voter(it); };
  const auto is_prepared = [&](const Member& it) {
    return is_blank(it) && cluster.has_leaves(it) && !cluster.needs_change(it);
  };
  const Member* waiting = cluster.first_member(is_joining);
  if (waiting == nullptr) return Pass{};
  if (!cluster.can_assign() || (caller(cluster) == nullptr && cluster.source() == nullptr))
    return wait_for(cluster, *waiting, Operation::Scale, "to join");

  const Member* learner =
      cluster.first_member([&](const Member& it) { return is_joining(it) && cluster.peer_of(it) != nullptr; });
  if (learner == nullptr) {
    const Member* next = cluster.first_member([&](const Member& it) {
      return is_joining(it) && !it.spec.founder && it.spec.volume_id.empty() && is_prepared(it);
    });
    if (next == nullptr) return wait_for(cluster, *waiting, Operation::Scale, "to be ready to join");
    return add_learner(cluster, *next);
  }
  if (has_lost_its_data(*learner)) return wait_for(cluster, *learner, Operation::Scale, "to be given up");
  // A peer that has a name has run, and must never start from nothing again.
  if (is_prepared(*learner) && cluster.peer_of(*learner)->name.empty()) return start_learner(cluster, *learner);
  if (!is_in(*learner, api::EtcdState::Learning) || learner->host.state != HostState::Running ||
      learner->report->assigned != learner->report->running) {
    return wait_for(cluster, *learner, Operation::Scale, "to start as a learner");
  }
  if (std::ranges::count_if(cluster.members, [&](const Member& it) { return cluster.is_voter(it); }) >=
      most_voters_beside_source(cluster)) {
    // Here one that is leaving goes before its successor votes, or the source would lose its majority meanwhile.
    if (const Member* leaving = cluster.next_voter(is_retired)) return remove_serving(cluster, *leaving);
    return Wait{Operation::Scale, "SourceNotRetired",
                format("{} follows the source as a learner, since with a vote the source's quorum would depend on it. "
                       "An EtcdTask retireSource finishes the migration, and scaling to 0 reverses it",
                       learner->name)};
  }
  // One more voter then raises the quorum, which would rest on a member that may be evicted before it is ready.
  const auto is_briefly_down = [&](const Member& it) {
    return !is_retired(it) && !is_serving(it) && !cluster.health_of(it).is_overdue;
  };
  if (const Member* down = cluster.voters() % 2 == 1 ? cluster.first_voter(is_briefly_down) : nullptr)
    return wait_for(cluster, *down, Operation::Scale, format("to serve before {} is promoted", learner->name));
  // Its vote will be needed, so no eviction may take it from here on.
  if (!cluster.budget_is_current()) {
    return Wait{Operation::Scale, "BudgetNotTight", "waiting for the disruption budget to count the learner"};
  }
  return Step{Operation::Scale,
              format("promoting {} once it has caught up", learner->name),
              {order(cluster, api::PromoteLearner{cluster.peer_of(*learner)->id})},
              {},
              Notice::Event};
}

// A healthy member leaves only after its replacement votes.
Decision remove_healthy(const PlanContext& cluster) {
  const Member* leaving = cluster.next_voter([&](const Member& it) {
    return is_retired(it) && !cluster.policy.is_held(cluster, it) &&
           (cluster.staying() >= cluster.spec.replicas || cluster.policy.may_leave_first(cluster, it));
  });
  return leaving != nullptr ? remove_serving(cluster, *leaving) : Pass{};
}

}  // namespace quorate::plan
