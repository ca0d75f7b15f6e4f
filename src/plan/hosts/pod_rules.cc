// Moving a member that shares a node or a zone. Its successor comes first, and scale_down() then retires the most
// crowded member, so a move that finds no room costs nothing.

#include "plan/core/placement.h"
#include "plan/rules/rules.h"

namespace quorate::plan {
namespace {

constexpr Duration kFirstPauseOfMoves = 5min;
constexpr Duration kLongestPauseOfMoves = 24h;

}  // namespace

Decision rebalance(const PlanContext& cluster) {
  if (!cluster.in_pods() || (crowding(cluster) == 0 && !cluster.ledger.rebalance) || !cluster.converged())
    return Pass{};
  api::Ledger ledger = cluster.ledger;
  if (!can_be_spread_better(cluster)) {
    ledger.rebalance.reset();
    return cluster.ledger.rebalance ? Decision(record(ledger)) : Pass{};
  }
  if (cluster.spec.recovery.policy == api::RecoveryPolicy::Manual || !cluster.spec.maintenance.is_open(cluster.now) ||
      !cluster.alarms().empty())
    return Pass{};

  // Only the scheduler knows of requests, quotas and where a volume can be.
  const int attempts =
      ledger.rebalance && ledger.rebalance->crowding <= crowding(cluster) ? ledger.rebalance->attempts : 0;
  const Duration pause = std::min(kFirstPauseOfMoves * (1 << std::min(attempts, 10)) / 2, kLongestPauseOfMoves);
  if (attempts > 0 && cluster.now - ledger.rebalance->at < pause) return Pass{};

  Decision decision = add_members(cluster, 1, Operation::Repair);
  Step* step = std::get_if<Step>(&decision);
  if (step == nullptr) return Pass{};
  auto& [name, spec] = std::get<CreateMember>(step->actions.front());
  if (!spec.avoid) return Pass{};
  spec.avoid->required = true;
  step->description = format("creating {} to take the place of a member that shares a node or a zone", name);
  ledger.rebalance = api::Rebalance{attempts + 1, crowding(cluster), cluster.now};
  step->ledger = ledger;
  return decision;
}

}  // namespace quorate::plan
