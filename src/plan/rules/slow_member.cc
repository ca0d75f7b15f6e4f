#include <utility>

#include "plan/core/contacts.h"
#include "plan/rules/rules.h"

// A member that votes, but much more slowly than the others. The ledger remembers it, so that a member which is slow
// off and on is treated as slow throughout.
namespace quorate::plan {
namespace {

constexpr Duration kTimeToProveRecovery = 1min;
// Its successor may land on the same bad node or storage.
constexpr Duration kBetweenReplacementsOfSlow = 24h;

Step record_slow_member(const PlanContext& cluster, std::optional<api::SlowMember> slow, std::string description,
                        Notice notice) {
  api::Ledger ledger = cluster.ledger;
  ledger.slow_member = std::move(slow);
  return {Operation::Repair, std::move(description), {}, ledger, notice};
}

const Member* slow_member_of(const PlanContext& cluster) {
  return cluster.ledger.slow_member ? cluster.named(cluster.ledger.slow_member->name) : nullptr;
}

}  // namespace

bool is_slow(const Cluster& cluster, const Member& member) {
  return cluster.ledger.slow_member && cluster.ledger.slow_member->name == member.name;
}

Decision note_slow_member(const PlanContext& cluster) {
  std::optional<api::SlowMember> record = cluster.ledger.slow_member;
  const Member* known = slow_member_of(cluster);
  if (record && (known == nullptr || cluster.hibernating())) return record_slow_member(cluster, {}, "", Notice::Quiet);
  if (known != nullptr && slowness_of(cluster, *known)) {
    if (!std::exchange(record->recovered_at, std::nullopt)) return Pass{};
    return record_slow_member(cluster, record, "", Notice::Quiet);
  }
  for (const Member& member : cluster.members) {
    const auto slowness = cluster.hibernating() ? std::nullopt : slowness_of(cluster, member);
    if (!slowness) continue;
    return record_slow_member(cluster, api::SlowMember{member.name, slowness->cause, cluster.now},
                              format("{} is slow: {}", member.name, slowness->cause), Notice::Warning);
  }
  if (!record) return Pass{};
  if (!record->recovered_at) {
    record->recovered_at = cluster.now;
    return record_slow_member(cluster, record, "", Notice::Quiet);
  }
  if (cluster.now - *record->recovered_at < kTimeToProveRecovery) return Pass{};
  return record_slow_member(cluster, {}, record->name + " is no longer slower than the others", Notice::Event);
}

// Under a slow leader the others' reads time out, so this cannot wait for one of them to serve.
Decision relieve_slow_leader(const PlanContext& cluster) {
  const Member* slow = slow_member_of(cluster);
  if (slow == nullptr || !slow->report || slow->report->id == api::MemberId::None) return Pass{};
  const Member* successor = nullptr;
  for (const Member* voter : likely_voters(cluster)) {
    const bool is_fit = voter != slow && is_alive(*voter) && voter->report->leader == slow->report->id &&
                        voter->report->assigned == voter->report->running && !is_retired(*voter) &&
                        voter->host.exclusion == Exclusion::None;
    if (is_fit && (successor == nullptr || voter->report->applied_index > successor->report->applied_index))
      successor = voter;
  }
  if (successor == nullptr) return Pass{};
  return Step{Operation::Repair,
              format("moving leadership from {}, which is slow, to {}", slow->name, successor->name),
              {Run{slow->name, api::MoveLeader{successor->report->id}}},
              {},
              Notice::Event};
}

std::optional<std::string> why_slow_member_stays(const PlanContext& cluster, const Member& member) {
  const auto& last = cluster.ledger.slow_member_replaced_at;
  if (cluster.spec.recovery.policy == api::RecoveryPolicy::Manual) return "spec.recovery.policy is Manual";
  if (last && cluster.now - *last < kBetweenReplacementsOfSlow) return "another was replaced for that within a day";
  if (cluster.policy.may_leave_first(cluster, member)) return "there is no room for a new member";
  if (const auto slowness = slowness_of(cluster, member); slowness && slowness->is_of_network)
    return "a new member may be as far away";
  return std::nullopt;
}

// Its successor comes first, as for a replaceMember task.
Decision replace_slow_member(const PlanContext& cluster) {
  const Member* slow = slow_member_of(cluster);
  const Duration limit = cluster.spec.recovery.replace_after;
  if (slow == nullptr || cluster.now - cluster.ledger.slow_member->since < limit || !cluster.converged()) return Pass{};
  const auto slowness = slowness_of(cluster, *slow);
  if (!slowness || why_slow_member_stays(cluster, *slow)) return Pass{};
  Step step = retire(
      *slow,
      {api::RetirementReason::Requested, format("has been slow for {}: {}", format_duration(limit), slowness->cause)},
      Operation::Repair, Notice::Warning);
  step.ledger = cluster.ledger;
  step.ledger->slow_member_replaced_at = cluster.now;
  return step;
}

}  // namespace quorate::plan
