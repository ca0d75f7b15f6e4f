#include "plan/core/health.h"

#include "plan/core/cluster.h"

namespace quorate::plan {
namespace {

using State = Health::State;

// An election, the start of a host, and the lag of its readiness are over well before this.
constexpr Duration kSettling = 30s;
constexpr Duration kElection = 5s;
// A volume that can move is on another node well before this.
constexpr Duration kTimeToMove = 30s;
// After an outage of all members, the last to return get at least this long.
constexpr Duration kGraceAfterOutage = 60s;

// The quorum that is seen does not depend on its vote.
bool is_spare(const Cluster& cluster, const Member& member) {
  return cluster.reference_member() != nullptr &&
         (!cluster.is_voter(member) || cluster.serving_voters_besides(&member) >= quorum_of(cluster.voters()));
}

Health judge_by_report(const Cluster& cluster, const Member& member) {
  using enum api::EtcdState;
  const api::Report& report = *member.report;
  if (is_serving(member)) return {State::Serving, "it serves"};
  if (report.state == Serving) return {State::MayBeVoting, "it serves while it is being stopped"};
  if (report.crashes > 1) return {State::Down, "its etcd keeps crashing"};
  if (!report.running && (report.state == Stopped || report.state == Crashing || report.crashes > 0))
    return {State::Down, "its etcd does not run"};
  if (is_just_promoted(cluster, member)) return {State::MayBeVoting, "it has only just been promoted"};
  if (report.state == Learning && !cluster.is_voter(member)) return {State::Learning, "it is a learner"};
  if (report.state == Unresponsive && !is_spare(cluster, member) && cluster.members.size() > 1)
    return {State::MayBeVoting, "it may be only slow, and the others have no quorum without it"};
  // A large database takes a while to open, and a restart would only begin that again.
  if (report.state == Starting && report.crashes == 0 && !is_spare(cluster, member) &&
      cluster.now - report.state_since < cluster.spec.recovery.start_timeout)
    return {State::MayBeVoting, "it is still starting, and the others have no quorum without it"};
  const auto has_just_asked_for_votes = [&](const Member& it) {
    return is_in(it, WaitingForQuorum) && cluster.now - it.report->state_since < kElection;
  };
  if (cluster.reference_member() == nullptr && cluster.first_member(has_just_asked_for_votes) != nullptr)
    return {State::MayBeVoting, "an election may be under way"};
  if (cluster.now - report.state_since < kSettling) return {State::MayBeVoting, "it has only just stopped serving"};
  return {State::Down, "its etcd has not served for a while"};
}

// An agent's silence does not show that its etcd has stopped.
Health judge_by_host(const Cluster& cluster, const Member& member) {
  const Host& host = member.host;
  const bool has_quorum = cluster.reference_member() != nullptr;
  if (host.ready) return {State::MayBeVoting, "it is still ready"};
  if (&member == cluster.leader()) return {State::MayBeVoting, "the others follow it as their leader"};
  if (has_quorum && !is_spare(cluster, member)) return {State::MayBeVoting, "the members that answer are no quorum"};

  const Time last_change = std::max({host.since, member.spec.changed_at, has_quorum ? cluster.quorum_since() : Time{}});
  if (cluster.now - last_change < kSettling) return {State::MayBeVoting, "it has only just fallen silent"};
  const bool is_being_deleted = host.volume.state == VolumeState::Doomed;
  if (!cluster.policy.tells_readiness(cluster, member) && !is_being_deleted &&
      cluster.now - host.since < cluster.spec.recovery.replace_after) {
    return {State::MayBeVoting, "only its agent could tell"};
  }
  return {State::Down, "it is neither heard of nor ready"};
}

bool will_never_vote(const Member& member, Time now) {
  // A volume that this agent cannot read may be whole, and another may read it.
  if (member.report) return member.report->data != api::DataState::Foreign && has_lost_its_data(member);
  const Host& host = member.host;
  if (!host.vacated || member.spec.volume_id.empty()) return false;
  if (host.volume.state == VolumeState::Absent || host.volume.state == VolumeState::Doomed) return true;
  return host.out_of_service && host.state == HostState::Pending && host.node.empty() &&
         now - host.since >= kTimeToMove;
}

}  // namespace

bool is_just_promoted(const Cluster& cluster, const Member& member) {
  if (!cluster.is_voter(member) || !is_in(member, api::EtcdState::Learning)) return false;
  // One that was cut off just then would say so for ever. Its status tells when it was first seen as a voter.
  const api::MemberStatus& status = member.status;
  return status.role != api::MemberRole::Follower || status.state != api::MemberState::Learning ||
         status.transitions.empty() || cluster.now - status.transitions.back().at < kSettling;
}

Health judge_health(const Cluster& cluster, const Member& member) {
  Health health{State::DataLost, "its data is gone"};
  if (!has_lost_its_data(member))
    health = member.report ? judge_by_report(cluster, member) : judge_by_host(cluster, member);
  health.since = down_since(member, cluster.now);
  const Duration limit = cluster.spec.recovery.replace_after;
  health.is_overdue = !is_just_promoted(cluster, member) &&
                      cluster.now - std::max(health.since, member.spec.changed_at) >= limit &&
                      cluster.now - cluster.quorum_since() >= std::min(limit, kGraceAfterOutage);
  health.is_gone = will_never_vote(member, cluster.now);
  return health;
}

}  // namespace quorate::plan
