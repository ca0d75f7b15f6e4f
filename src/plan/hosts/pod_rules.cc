#include "plan/hosts/pod_rules.h"

#include "plan/core/placement.h"

namespace quorate::plan {
namespace {

constexpr Duration kFirstPauseOfMoves = 5min;
constexpr Duration kLongestPauseOfMoves = 24h;

}  // namespace

Decision stop_given_up(const PlanContext& cluster) {
  Batch batch;
  for (const Member& member : cluster.members) {
    const HostState state = member.host.state;
    const bool is_given_up = is_retired(member) && member.spec.retirement->reason == Reason::GivenUp;
    if (is_given_up && state != HostState::Absent && state != HostState::Stopping) {
      batch.add(member.name, StopHost{member.name});
    }
  }
  return batch.step(Operation::Repair, "stopping what is left of the old epoch:");
}

Decision grow_volumes(const PlanContext& cluster) {
  const api::Quantity size = cluster.spec.hosts.pods.storage.size;
  Batch batch;
  for (const Member& member : cluster.members) {
    const Volume& volume = member.host.volume;
    if (volume.state == VolumeState::Bound && volume.size < size && !is_retired(member) &&
        !cluster.needs_replacement(member)) {
      batch.add(member.name, GrowVolume{member.name, size});
    }
  }
  return batch.step(Operation::Update, "growing the volume of", Notice::Event);
}

std::optional<std::string> why_storage_is_too_small(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr) return std::nullopt;
  const api::Quantity size = cluster.spec.hosts.pods.storage.size;
  const int64_t needed = cluster.reference_member()->report->db_size * 2;
  const auto would_shrink = [&](const Member& member) { return size < member.host.volume.size; };
  if (size.bytes >= needed || cluster.first_member(would_shrink) == nullptr) return std::nullopt;
  return format("spec.hosts.pods.storage.size is {}, and the database needs {} with room to defragment: raise it",
                api::format_quantity(size), api::approximate_size(needed));
}

Decision replace_volumes(const PlanContext& cluster) {
  const Member* member = cluster.next_voter([&](const Member& it) { return cluster.needs_replacement(it); });
  if (member == nullptr || cluster.first_member(is_retired) != nullptr || why_storage_is_too_small(cluster)) {
    return Pass{};
  }
  if (const Member* down = cluster.first_voter([](const Member& voter) { return !is_serving(voter); })) {
    return wait_for(cluster, *down, Operation::Update, "to serve before volumes are replaced");
  }
  return retire(*member, *cluster.policy.why_outdated(cluster, *member), Operation::Update, Notice::Event);
}

// Moves a member that shares a node or a zone. Its successor comes first, and scale_down() then retires the most
// crowded member, so a move that finds no room costs nothing.
Decision rebalance(const PlanContext& cluster) {
  if ((crowding(cluster) == 0 && !cluster.ledger.rebalance) || !cluster.converged()) return Pass{};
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
