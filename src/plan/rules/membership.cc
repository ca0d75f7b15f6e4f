#include "plan/hosts/machine_facts.h"
#include "plan/hosts/node_facts.h"
#include "plan/rules/rules.h"

// Bringing etcd's membership in line with the EtcdMembers.
namespace quorate::plan {
namespace {

constexpr Duration kSilenceOfADeletedMachine = 30s;
constexpr Duration kLagOfReadiness = 10s;

// API servers may well reach a member that the operator does not.
bool may_be_all_that_serves_someone(const PlanContext& cluster, const Member& member) {
  return member.spec.retirement->reason != api::RetirementReason::Corrupt && !has_lost_its_data(member) &&
         (is_serving(member) || !member.report) && is_last_endpoint(cluster, member);
}

bool must_leave_at_once(const PlanContext& cluster, const Member& member) {
  if (may_be_all_that_serves_someone(cluster, member)) return false;
  using enum api::RetirementReason;
  const api::RetirementReason reason = member.spec.retirement->reason;
  if (reason != ScaledDown && reason != Requested && reason != StorageChanged && reason != NodeLeft &&
      reason != Outdated) {
    return true;
  }
  // It may be kept for as long as a control plane rolls, so a restart or a moment of silence does not end that.
  if (member.spec.machine && !has_lost_its_data(member)) {
    const bool is_deleted = member.host.volume.state == VolumeState::Doomed;
    const Duration limit = is_deleted ? kSilenceOfADeletedMachine : cluster.spec.recovery.replace_after;
    return !is_serving(member) && cluster.now - down_since(member, cluster.now) >= limit;
  }
  // An installer may never get to stop it.
  if (member.host.busy && is_in(member, api::EtcdState::Serving)) return false;
  if (member.report) return !is_serving(member);
  // An agent's silence does not show that its etcd has stopped, and its host's readiness lags an election.
  const bool may_lag = cluster.now - cluster.quorum_since() < kLagOfReadiness;
  // A drain takes the guard, which is all that tells of readiness on a node.
  const Node* node = node_of(cluster, member);
  const bool is_untold = node != nullptr && node->cordoned && !member.host.node_lost &&
                         cluster.now - down_since(member, cluster.now) < cluster.spec.recovery.replace_after;
  return !member.host.ready && !may_lag && !is_untold && &member != cluster.leader();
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

bool may_leave_first(const PlanContext& cluster, const Member& member) {
  if (!cluster.on_nodes() || !knows_all_nodes(cluster) || !free_nodes(cluster).empty()) return false;
  const auto is_unsure = [&](const Node& it) {
    return it.is_eligible() && it.ready && member_on(cluster, it) == nullptr && !has_fresh_survey(cluster, it);
  };
  if (std::ranges::any_of(cluster.seen.nodes, is_unsure)) return false;
  const bool keeps_its_node = !is_temporary(member) && !is_displaced(cluster, member);
  return cluster.staying() >= kEnoughToSpareOne || (keeps_its_node && cluster.voters() >= kEnoughToSpareOne);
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

// On a node, that is a learner that never started where there is nothing to start.
bool is_stray(const PlanContext& cluster, const api::Peer& peer) {
  if (cluster.on_machines()) {
    // A voter's Machine may have been deleted while there was no EtcdCluster.
    const std::string_view stem = std::string_view(peer.name).substr(0, peer.name.find_last_not_of("0123456789") + 1);
    return peer.name.empty() ? peer.learner : stem == cluster.seen.metadata.name + "-";
  }
  if (cluster.in_pods()) {
    return peer.peer_url.find(cluster.address_of("") + ":") != std::string::npos &&
           !cluster.is_sources_address(peer.peer_url);
  }
  const int port = api::port_beside(cluster.spec.hosts.nodes->client_port, api::kPeerPort);
  const auto is_there = [&](const Node* it) {
    return peer.peer_url.ends_with("/" + api::host_and_port(it->address, port));
  };
  const auto is_kubeadms = [](const Member& it) { return it.spec.node->kubeadm; };
  return peer.learner && peer.name.empty() && cluster.first_member(is_kubeadms) == nullptr &&
         std::ranges::any_of(free_nodes(cluster), is_there);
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
    if (cluster.member_of(peer) != nullptr || !is_stray(cluster, peer)) continue;
    return remove_peer(cluster, peer, peer.peer_url + ", which has no EtcdMember,", Operation::Repair);
  }
  return Pass{};
}

// etcd refuses any new member while a voter is down, so the broken one leaves first.
Decision remove_broken(const PlanContext& cluster) {
  const Member* chosen = nullptr;
  for (const Member& member : cluster.members) {
    if (!is_retired(member) || cluster.peer_of(member) == nullptr) continue;
    // The last voter stays, whatever it was retired for, until another votes.
    if (cluster.is_voter(member) && (!must_leave_at_once(cluster, member) || cluster.voters() == 1)) continue;
    if (chosen == nullptr || (is_serving(*chosen) && !is_serving(member))) chosen = &member;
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
  if (std::ranges::count_if(cluster.members, [&](const Member& it) {
        return cluster.is_voter(it) && !is_retired(it);
      }) >= most_voters_beside_source(cluster)) {
    return Wait{Operation::Scale, "SourceNotRetired",
                format("{} follows the source as a learner, since with a vote the source's quorum would depend on it. "
                       "An EtcdTask retireSource finishes the migration, and scaling to 0 reverses it",
                       learner->name)};
  }
  // Its vote will be needed, so no eviction may take it from here on.
  if (cluster.seen.budget != cluster.wanted_budget()) {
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
    return is_retired(it) && !is_held(cluster, it) &&
           (cluster.staying() >= cluster.spec.replicas || may_leave_first(cluster, it));
  });
  if (leaving == nullptr) return Pass{};
  if (auto first = prepare_to_disrupt(cluster, *leaving, Operation::Scale)) return *first;
  return remove_peer(cluster, *cluster.peer_of(*leaving), leaving->name, Operation::Scale);
}

}  // namespace quorate::plan
