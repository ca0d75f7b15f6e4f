#include "plan/rules/rules.h"

// Deciding that a member is to go. It needs quorum, which shows that the data lives elsewhere.
namespace quorate::plan {
namespace {

using api::Retirement;
using Reason = api::RetirementReason;

constexpr int kCrashesThatReplace = 5;
// Five crashes take two seconds, which is too soon to see whether the others follow.
constexpr Duration kCrashingThatReplaces = 30s;
// etcd keeps two files of this size ready for its log.
constexpr int64_t kRoomForLog = 128 * api::kMebibyte;
constexpr Duration kTimeToBePlaced = 1min;
constexpr int kStartTimeoutsToCatchUp = 12;

// A member that a change has broken is repaired by taking the change back.
bool is_being_repaired(const PlanContext& cluster, const Member& member) {
  if (member.host.busy && member.host.state == HostState::Stopping && !member.host.node_lost) return true;
  if (!member.report || !cluster.can_assign()) return false;
  return member.report->assigned != cluster.config_for(member) || member.host.fit == Fit::Stale ||
         cluster.intent_for(member).settings != member.spec.settings;
}

// Until a change has run on every member once, nothing says that a new member would fare better, so a person gets
// time to correct it.
bool runs_unproven_settings(const PlanContext& cluster, const Member& member) {
  return !cluster.ledger.last_known_good && cluster.first_voter([&](const Member& other) {
    return is_serving(other) && other.spec.settings == member.spec.settings;
  }) == nullptr;
}

bool is_crashing_alone(const PlanContext& cluster, const Member& member) {
  const auto crashes_too = [&](const Member& it) { return &it != &member && it.report && it.report->crashes > 0; };
  return member.report && member.report->crashes >= kCrashesThatReplace &&
         cluster.now - std::max(cluster.health_of(member).since, member.spec.changed_at) >= kCrashingThatReplaces &&
         cluster.first_voter(crashes_too) == nullptr;
}

// An adopted volume that was emptied has no record to differ from. Only a peer that has run has a name.
bool has_started_before(const PlanContext& cluster, const Member& joiner) {
  const api::Peer* peer = cluster.peer_of(joiner);
  return joiner.spec.volume_id.empty() && is_blank(joiner) && peer != nullptr && !peer->name.empty();
}

std::optional<std::string> why_joiner_failed(const PlanContext& cluster, const Member& joiner) {
  if (has_lost_its_data(joiner)) return condition_of(joiner);
  if (has_started_before(cluster, joiner)) return "has lost its data: it has run before, and its volume is empty";
  if (cluster.policy.is_booting(joiner)) return cluster.policy.why_it_never_booted(cluster, joiner);
  if (is_being_repaired(cluster, joiner)) return std::nullopt;
  if (joiner.report && joiner.report->crashes >= kCrashesThatReplace) return condition_of(joiner);
  const bool waits_for_its_turn = is_blank(joiner) && cluster.peer_of(joiner) == nullptr;
  if (waits_for_its_turn) return std::nullopt;
  const bool learns = is_in(joiner, api::EtcdState::Learning);
  if (learns && most_voters_beside_source(cluster) < cluster.spec.replicas) return std::nullopt;
  const Duration limit = cluster.spec.recovery.start_timeout * (learns ? kStartTimeoutsToCatchUp : 1);
  const Time began = std::max({joiner.spec.changed_at, cluster.quorum_since(),
                               joiner.host.state == HostState::Absent ? Time{} : joiner.host.since});
  if (cluster.now - began < limit) return std::nullopt;
  return format("has had {} and still {}", format_duration(limit), condition_of(joiner));
}

}  // namespace

bool lacks_what_all_lack(const PlanContext& cluster, const Member& member) {
  const std::string& last_error = member.report ? member.report->last_error : member.host.problem;
  if (last_error.find(api::kOutOfMemory) != std::string::npos) return true;
  const auto is_nearly_full = [&](const Member& it) {
    return &it != &member && it.report && it.report->disk_free < kRoomForLog;
  };
  return last_error.find("no space left") != std::string::npos && cluster.first_voter(is_nearly_full) != nullptr;
}

std::optional<Retirement> diagnose(const PlanContext& cluster, const Member& member) {
  if (!cluster.knows_membership() || is_retired(member)) return std::nullopt;
  if (cluster.peer_of(member) == nullptr && (member.spec.founder || !member.spec.volume_id.empty())) {
    return Retirement{Reason::Removed, "has been removed from etcd's membership"};
  }
  if (!cluster.is_voter(member)) return std::nullopt;
  const Health& health = cluster.health_of(member);
  if (health.state == Health::State::DataLost) return Retirement{Reason::DataLost, condition_of(member)};
  if (is_outvoted(cluster, member)) return Retirement{Reason::Corrupt, "holds data that differs from the majority's"};
  if (is_in(member, api::EtcdState::Serving)) {
    if (!cluster.policy.is_losing_its_volume(member)) return std::nullopt;
    return Retirement{Reason::StorageChanged, "has a volume that is being deleted"};
  }
  if (is_being_repaired(cluster, member)) return std::nullopt;
  if (lacks_what_all_lack(cluster, member)) return std::nullopt;
  if (is_crashing_alone(cluster, member) && !runs_unproven_settings(cluster, member)) {
    return Retirement{Reason::Failed, condition_of(member)};
  }
  // With no room for its successor, removing it would gain nothing.
  if (!health.is_overdue || !cluster.policy.has_room_for_successor(cluster, member)) return std::nullopt;
  return Retirement{Reason::Failed, format("has not served for {}: it {}",
                                           format_duration(cluster.spec.recovery.replace_after), condition_of(member))};
}

Decision retire_broken(const PlanContext& cluster) {
  if (cluster.hibernating() || cluster.is_restoring()) return Pass{};
  for (const Member& member : cluster.members) {
    const std::optional<Retirement> diagnosis = diagnose(cluster, member);
    if (!diagnosis) continue;
    if (cluster.spec.recovery.policy == api::RecoveryPolicy::Manual && diagnosis->reason != Reason::Removed) continue;
    Step step = retire(member, *diagnosis, Operation::Repair, Notice::Warning);
    // It stayed broken when the change was taken back, so the change was not the cause.
    api::Ledger ledger = cluster.ledger;
    if (ledger.rejected_change && ledger.rejected_change->member == member.name) ledger.rejected_change.reset();
    if (ledger.rejected_agent && ledger.rejected_agent->member == member.name) ledger.rejected_agent.reset();
    if (ledger != cluster.ledger) step.ledger = ledger;
    return step;
  }
  return Pass{};
}

Decision retire_on_request(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr || cluster.hibernating()) return Pass{};
  for (const api::EtcdTask& task : cluster.seen.tasks) {
    if (task.status.state != api::TaskState::Running || !task.spec.replace_member) continue;
    const Member* member = cluster.named(task.spec.replace_member->member);
    if (member == nullptr || is_retired(*member)) continue;
    const Retirement requested{is_serving(*member) ? Reason::Requested : Reason::Failed,
                               format("the task {} replaces", task.metadata.name)};
    return retire(*member, diagnose(cluster, *member).value_or(requested), Operation::Repair, Notice::Event);
  }
  return Pass{};
}

api::Ledger with_failed_join(const PlanContext& cluster, const Member& member, const std::string& cause) {
  api::Ledger ledger = cluster.ledger;
  const int earlier = ledger.failed_join ? ledger.failed_join->count : 0;
  ledger.failed_join = api::FailedJoin{earlier + 1, cluster.seen.metadata.generation, member.name, cause, cluster.now};
  // A new agent that came along with a change may be why no new member answers.
  const auto runs_that_agent = [&](const Member& it) { return it.spec.settings.agent_image == ledger.agent_image; };
  if (!cluster.policy.traits.changes_in_place && ledger.last_known_good && earlier > 0 &&
      cluster.first_voter(runs_that_agent) == nullptr) {
    ledger.agent_image = ledger.last_known_good->agent_image;
  }
  return ledger;
}

Decision give_up_on_joiner(const PlanContext& cluster) {
  if (!cluster.knows_membership() || cluster.is_restoring() || cluster.hibernating()) return Pass{};
  for (const Member& member : cluster.members) {
    if (cluster.is_voter(member) || is_retired(member)) continue;
    if (const auto outdated = cluster.policy.why_outdated(cluster, member); outdated && member.spec.volume_id.empty())
      return retire(member, *outdated, Operation::Scale, Notice::Status);
    // The cluster is whole without it, so nothing has failed.
    if (member.spec.avoid && member.spec.avoid->required && member.host.node.empty() && member.spec.volume_id.empty() &&
        (cluster.now - member.spec.changed_at >= kTimeToBePlaced || cluster.staying() <= cluster.spec.replicas)) {
      return retire(member,
                    {Reason::NeverJoined, "found no room away from the other members: it " + condition_of(member)},
                    Operation::Scale, Notice::Event);
    }
    const std::optional<std::string> cause = why_joiner_failed(cluster, member);
    if (!cause) continue;
    Step step = retire(member, {Reason::NeverJoined, "did not become a voter: it " + *cause}, Operation::Scale,
                       Notice::Warning);
    step.ledger = with_failed_join(cluster, member, *cause);
    return step;
  }
  return Pass{};
}

}  // namespace quorate::plan
