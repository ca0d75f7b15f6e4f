#include "plan/status/conditions.h"

#include "lib/base/format.h"
#include "plan/core/backup.h"
#include "plan/core/placement.h"
#include "plan/status/backup_status.h"
#include "plan/status/standby_status.h"

namespace quorate::plan {
namespace {

using api::Condition;
using enum api::Truth;

constexpr size_t kLongestMessage = 2048;

Condition condition(const char* type, api::Truth status, std::string reason, std::string message) {
  return {type, status, std::move(reason), std::move(message), 0, {}};
}

// Its agent is out of reach, and nothing shows that its etcd has stopped.
bool is_unknown(const Member& member) {
  const Host& host = member.host;
  const bool may_linger = host.node.empty() && !host.vacated && !member.status.host.empty();
  return !member.report && !member.spec.volume_id.empty() &&
         (host.node_lost || may_linger || !policy_for(member.spec).runs_nothing(member));
}

template <typename Predicate>
std::string conditions_of_members(const PlanContext& cluster, Predicate matches) {
  std::vector<std::string> parts;
  for (const Member& member : cluster.members) {
    if (matches(member)) parts.push_back(member.name + " " + condition_of(member));
  }
  return join(parts, "; ");
}

// A learner's agent may not yet have heard of its promotion. Then there are more voters than other members with data.
int unaware_voters(const PlanContext& cluster) {
  const auto is_learning = [](const Member& it) { return is_in(it, api::EtcdState::Learning); };
  const auto others = std::ranges::count_if(
      cluster.members, [&](const Member& it) { return !is_learning(it) && !it.spec.volume_id.empty(); });
  return cluster.first_member(is_learning) != nullptr && cluster.seen.status.voters > others ? 1 : 0;
}

Condition quorum_reached(const PlanContext& cluster) {
  const char* type = "QuorumReached";
  if (cluster.knows_membership()) return condition(type, True, "QuorumReached", "a linearizable read has succeeded");
  if (cluster.hibernating()) return condition(type, False, "Hibernated", "spec.replicas is 0");
  if (auto why = why_not_primary(cluster)) return condition(type, False, why->reason, why->message);
  if (!cluster.ledger.bootstrapped) return condition(type, False, "NotStarted", "the members have not started yet");
  const std::string members = conditions_of_members(cluster, [](const Member&) { return true; });
  const auto serves_later_epoch = [&](const Member& it) {
    return is_in(it, api::EtcdState::Serving) && it.report->epoch > cluster.ledger.epoch;
  };
  if (const Member* ahead = cluster.first_member(serves_later_epoch))
    return condition(type, Unknown, "LaterEpoch",
                     format("{} serves epoch {}, which is yet to be recorded", ahead->name, ahead->report->epoch));
  // Members that cannot be asked may have quorum among themselves.
  const auto unknown = std::ranges::count_if(
      cluster.members, [&](const Member& it) { return is_unknown(it) && !cluster.is_superseded(it); });
  const bool contradicted =
      cluster.first_member([](const Member& it) { return is_in(it, api::EtcdState::WaitingForQuorum); }) != nullptr;
  const auto may_have_left = static_cast<int>(std::ranges::count_if(
      cluster.members, [&](const Member& it) { return is_retired(it) || cluster.is_superseded(it); }));
  if (unknown + unaware_voters(cluster) >= quorum_of(std::max(cluster.seen.status.voters - may_have_left, 1)) &&
      !contradicted) {
    return condition(type, Unknown, "AgentsUnreachable", members);
  }
  return condition(type, False, "NoQuorum", "no member in reach can serve a linearizable read: " + members);
}

Condition writable(const PlanContext& cluster, const Condition& quorum) {
  const char* type = "Writable";
  if (quorum.status != True) return condition(type, quorum.status, quorum.reason, quorum.message);
  const auto lets_clients_in = [](const Member& it) {
    return is_in(it, api::EtcdState::Serving) && it.report->client_port_problem.empty();
  };
  if (cluster.reference_member() != nullptr && cluster.first_member(lets_clients_in) == nullptr) {
    return condition(type, False, "ClientPortBroken",
                     cluster.reference_member()->name + " " + condition_of(*cluster.reference_member()));
  }
  if (cluster.alarms().empty()) return condition(type, True, "Writable", "the cluster has quorum and no alarm");
  if (auto why = why_not_primary(cluster)) return condition(type, False, why->reason, why->message);
  if (cluster.is_restoring()) return condition(type, False, "Restoring", "writes have stopped for a restore");
  if (std::ranges::count(cluster.alarms(), api::Alarm::Kind::Corrupt, &api::Alarm::kind) > 0) {
    return condition(type, False, "Corrupt", "etcd has raised the alarm CORRUPT");
  }
  return condition(type, False, "NoSpace", "etcd has raised the alarm NOSPACE");
}

Condition all_members_alive(const PlanContext& cluster) {
  const char* type = "AllMembersAlive";
  if (cluster.hibernating()) return condition(type, False, "Hibernated", "spec.replicas is 0");
  if (auto why = cluster.knows_membership() ? std::nullopt : why_not_primary(cluster))
    return condition(type, False, why->reason, why->message);
  if (cluster.members.empty()) return condition(type, False, "NoMembers", "the cluster has no members");
  const std::string unwell = conditions_of_members(cluster, [](const Member& it) { return !is_alive(it); });
  if (unwell.empty()) return condition(type, True, "AllMembersAlive", "every member's etcd is alive");
  // The condition asks that etcd answers its agent, so silence is no more than doubt only while the host looks well.
  const bool known = cluster.first_member([](const Member& it) {
    return !is_alive(it) && !(is_unknown(it) && it.host.ready);
  }) != nullptr;
  return condition(type, known ? False : Unknown, known ? "MemberDown" : "AgentsUnreachable", unwell);
}

Condition data_volumes_ready(const PlanContext& cluster) {
  const char* type = "DataVolumesReady";
  std::vector<std::string> faults;
  const char* reason = "VolumePending";
  for (const Member& member : cluster.members) {
    if (has_lost_its_data(member)) {
      reason = "DataLost";
      faults.push_back(member.name + " " + condition_of(member));
    } else if (std::string problem = cluster.policy.volume_problem(member); !problem.empty()) {
      faults.push_back(std::move(problem));
    }
  }
  if (!faults.empty()) return condition(type, False, reason, join(faults, "; "));
  if (cluster.members.empty()) return condition(type, False, "NoMembers", "the cluster has no members");
  return condition(type, True, "VolumesBound", "every volume is bound");
}

Condition certificates_valid(const PlanContext& cluster) {
  const char* type = "CertificatesValid";
  if (const auto problems = certificate_problems_of(cluster); !problems.empty()) {
    return condition(type, False, problems.front().reason, problems.front().message);
  }
  if (!cluster.client_tls.in_use() && !cluster.peer_tls.in_use()) {
    return condition(type, True, "TLSDisabled", "no certificates are in use");
  }
  for (const api::Side side : kSides) {
    if (!cluster.tls(side).in_use()) continue;
    if (!cluster.tls(side).usable()) return condition(type, False, "NotIssued", "the CAs have not been made yet");
    const Member* expired = cluster.first_member([&](const Member& member) {
      return member.report && leaf_of(*member.report, side) && leaf_of(*member.report, side)->not_after <= cluster.now;
    });
    if (expired != nullptr)
      return condition(type, False, "Expired", "a certificate of " + expired->name + " has expired");
  }
  return condition(type, True, "CertificatesValid", "no certificate is about to expire");
}

Condition degraded(const std::vector<Problem>& problems) {
  if (problems.empty()) return condition("Degraded", False, "NothingToDo", "nothing needs a person");
  std::vector<std::string> messages;
  messages.reserve(problems.size());
  for (const Problem& problem : problems) messages.push_back(problem.message);
  return condition("Degraded", True, problems.front().reason, join(messages, "; "));
}

Condition ready(const PlanContext& cluster, const Condition& alive, const Condition& can_write,
                const Condition& activity, const Condition& trouble) {
  const char* type = "Ready";
  if (cluster.seen.metadata.deleting) return condition(type, False, "Deleting", "the cluster is being deleted");
  if (cluster.hibernating()) return condition(type, False, "Hibernated", "spec.replicas is 0");
  const bool applied = cluster.ledger.applied_generation == cluster.seen.metadata.generation;
  // Following is all that a standby's spec asks for.
  if (const auto follows = standby_ready(cluster)) {
    if (applied && follows->status == True) return condition(type, True, "Standby", follows->message);
    if (follows->status == False) return condition(type, False, follows->reason, follows->message);
    if (applied) return condition(type, False, follows->reason, follows->message);
  } else if (auto why = why_not_primary(cluster)) {
    return condition(type, False, why->reason, why->message);
  }
  if (!cluster.ledger.moving_to.empty() && activity.reason == "Moving")
    return condition(type, False, activity.reason, activity.message);
  if (!applied) {
    if (trouble.status == True) return condition(type, False, trouble.reason, trouble.message);
    return condition(type, False, "NotApplied",
                     activity.reason == "Idle" ? "the cluster does not match its spec yet" : activity.message);
  }
  for (const Condition* needed : {&can_write, &alive}) {
    if (needed->status != True) return condition(type, needed->status, needed->reason, needed->message);
  }
  const auto is_missing = [&](const Member& it) { return !cluster.is_voter(it) || !is_serving(it) || !it.host.ready; };
  if (cluster.voters() != cluster.spec.replicas || cluster.first_member(is_missing) != nullptr) {
    const std::string missing = conditions_of_members(cluster, is_missing);
    if (activity.reason != "Idle") return condition(type, False, "MemberNotServing", activity.message);
    return condition(type, False, "MemberNotServing",
                     format("{} of {} members vote{}{}", cluster.voters(), cluster.spec.replicas,
                            missing.empty() ? "" : "; ", missing));
  }
  return condition(type, True, "Ready", "the spec is applied, and the cluster is writable");
}

// kstatus, which Flux, Helm and kpt use, fails a rollout on Stalled and waits on Reconciling. Each is present only
// while it is true.
std::optional<Condition> rollout_condition(const Condition& is_ready, const Condition& activity,
                                           const Condition& trouble) {
  if (is_ready.status == True) return std::nullopt;
  if (trouble.status == True) return condition(api::kStalled, True, trouble.reason, trouble.message);
  if (activity.reason == "Paused") return condition(api::kStalled, True, activity.reason, activity.message);
  const bool rests = is_ready.reason == "Hibernated" || is_ready.reason == "HandedOver" || is_ready.reason == "Moved";
  if (rests && activity.status != True) return std::nullopt;
  return condition(api::kReconciling, True, is_ready.reason, is_ready.message);
}

}  // namespace

std::vector<Condition> conditions_of(const PlanContext& cluster, const Condition& activity,
                                     const std::vector<Problem>& problems) {
  const Condition quorum = quorum_reached(cluster);
  const Condition can_write = writable(cluster, quorum);
  const Condition alive = all_members_alive(cluster);
  const Condition trouble = degraded(problems);
  std::vector<Condition> conditions{ready(cluster, alive, can_write, activity, trouble),
                                    quorum,
                                    can_write,
                                    alive,
                                    fault_tolerance(cluster),
                                    data_volumes_ready(cluster),
                                    certificates_valid(cluster),
                                    activity,
                                    trouble};
  for (Condition& of_backup : backup_conditions(cluster)) conditions.push_back(std::move(of_backup));
  if (auto of_standby = standby_ready(cluster)) conditions.push_back(*std::move(of_standby));
  if (auto of_host = cluster.policy.condition(cluster)) conditions.push_back(*std::move(of_host));
  if (auto of_rollout = rollout_condition(conditions.front(), activity, trouble))
    conditions.push_back(*std::move(of_rollout));
  for (Condition& current : conditions) {
    const Condition* earlier = cluster.seen.status.condition(current.type);
    const bool holds_on = earlier != nullptr && earlier->status == current.status;
    current.last_transition_time = holds_on ? earlier->last_transition_time : cluster.now;
    current.observed_generation = cluster.seen.metadata.generation;
    current.message = shorten(current.message, kLongestMessage);
  }
  return conditions;
}

}  // namespace quorate::plan
