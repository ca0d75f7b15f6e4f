#include "plan/rules/rules.h"

// The one gate that every voluntary disruption goes through.
namespace quorate::plan {
namespace {

constexpr Duration kBrief = 60s;

// One that is already changed will not have to hand over again.
const Member* successor_to(const PlanContext& cluster, const Member& leader) {
  const Member* best = nullptr;
  int best_merit = -1;
  for (const Member& member : cluster.members) {
    if (&member == &leader || !cluster.is_voter(member) || !is_serving(member)) continue;
    const int merit =
        (is_slow(cluster, member) ? 0 : 4) + (is_retired(member) ? 0 : 2) + (cluster.needs_change(member) ? 0 : 1);
    if (merit > best_merit) std::tie(best, best_merit) = std::pair(&member, merit);
  }
  return best;
}

}  // namespace

Wait wait_for(const PlanContext& cluster, const Member& member, Operation type, const std::string& purpose) {
  const Health& health = cluster.health_of(member);
  const bool is_in_doubt = health.state == Health::State::MayBeVoting && !member.report &&
                           !cluster.policy.runs_nothing(member) && cluster.is_voter(member);
  const std::string doubt = is_in_doubt ? format(". It may still vote, since {}", health.why) : "";
  Time since = health.since;
  // Its host may have yet to show that it served until a moment ago, and would then count for the budget.
  if (member.report && !is_in(member, api::EtcdState::Crashing)) since = std::max(since, member.report->state_since);
  return {type, "WaitingForMember",
          format("waiting for {} {}; it {}{}", member.name, purpose, condition_of(member), doubt),
          cluster.now - since < kBrief && member.host.state != HostState::Absent &&
              (member.report || !member.host.ready || member.host.state == HostState::Stopping)};
}

// An eviction must not take a second member meanwhile.
std::optional<Decision> tighten_budget(const PlanContext& cluster, Operation type) {
  if (!cluster.policy.traits.has_services) return std::nullopt;
  if (!cluster.ledger.disrupting) {
    api::Ledger ledger = cluster.ledger;
    ledger.disrupting = true;
    return record(ledger);
  }
  if (!cluster.budget_is_current()) {
    return Wait{type, "BudgetNotTight", "waiting for the disruption budget to allow no eviction", true};
  }
  return std::nullopt;
}

std::optional<Decision> prepare_to_disrupt(const PlanContext& cluster, const Member& member, Operation type) {
  for (const api::Peer& peer : cluster.membership()) {
    const Member* other = cluster.member_of(peer);
    if (other == &member || peer.learner || cluster.is_serving_stranger(peer)) continue;
    if (other == nullptr) {
      return Wait{type, "ForeignMember",
                  format("not disrupting {}, since nothing is known of the voter at {}", member.name, peer.peer_url)};
    }
    // An agent restarts etcd at once when told to, or else as soon as it has its certificates.
    const bool will_restart = !cluster.is_steady(*other) && !cluster.has_leaves(*other);
    // Waiting for clients to reach it would hold up the change that repairs that.
    if (!is_serving(*other) || will_restart || (!takes_clients(*other) && !turns_clients_away(*other, cluster.now))) {
      const char* purpose = is_serving(*other) && !will_restart ? "to be ready for clients" : "to serve";
      return wait_for(cluster, *other, type, format("{} before {} is disrupted", purpose, member.name));
    }
  }
  if (cluster.voters() == 1) return std::nullopt;

  if (auto first = tighten_budget(cluster, type)) return first;
  if (&member != cluster.leader()) return exclude_before_disruption(cluster, member);
  const Member* own = successor_to(cluster, member);
  const api::Peer& successor =
      own != nullptr ? *cluster.peer_of(*own) : *std::ranges::find_if(cluster.membership(), [&](const api::Peer& it) {
        return cluster.is_serving_stranger(it);
      });
  return Step{type,
              format("moving leadership from {} to {}", member.name, own != nullptr ? own->name : successor.name),
              {Run{member.name, api::MoveLeader{successor.id}}}};
}

}  // namespace quorate::plan
