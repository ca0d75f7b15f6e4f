#include <ranges>
#include <utility>

#include "plan/core/contacts.h"
#include "plan/rules/rules.h"

// Keeping clients away from a member that is ready in Kubernetes's eyes, and dead, slow or about to stop.
//
// Only a minority of the voters is ever excluded. Any quorum then has a member in the Service, whatever happens while
// no operator runs.
namespace quorate::plan {
namespace {

size_t most_excluded(const std::vector<const Member*>& voters) { return voters.empty() ? 0 : (voters.size() - 1) / 2; }

bool is_excluded(const Member* member) { return member->host.exclusion != Exclusion::None; }

Exclusion due_exclusion(const PlanContext& cluster, const Member& member) {
  const Host& host = member.host;
  if (host.state != HostState::Running) return host.exclusion;
  if (host.exclusion == Exclusion::Maintenance && cluster.ledger.disrupting) return Exclusion::Maintenance;
  if (host.exclusion == Exclusion::Unreachable ? !is_serving(member) : host.ready && is_unreachable(cluster, member))
    return Exclusion::Unreachable;
  return is_slow(cluster, member) ? Exclusion::Slow : Exclusion::None;
}

Step set_exclusion(const Member& member, Exclusion exclusion) {
  const bool is_routine =
      std::max(exclusion, member.host.exclusion) == Exclusion::Maintenance && exclusion != Exclusion::Slow;
  return {is_routine ? Operation::Update : Operation::Repair,
          exclusion == Exclusion::None
              ? format("putting {} back into the client Service", member.name)
              : format("taking {} out of the client Service, since {}", member.name, describe_exclusion(exclusion)),
          {SetExclusion{member.name, exclusion}},
          {},
          is_routine ? Notice::Quiet : Notice::Event};
}

}  // namespace

const char* describe_exclusion(Exclusion exclusion) {
  if (exclusion == Exclusion::Unreachable) return "the other members cannot reach it";
  return exclusion == Exclusion::Slow ? "it is slow" : "it is about to be disrupted";
}

Decision steer_clients(const PlanContext& cluster) {
  if (!cluster.policy.traits.excludes_members) return Pass{};
  const std::vector<const Member*> voters = likely_voters(cluster);
  std::vector<std::pair<Exclusion, const Member*>> wanted;
  wanted.reserve(voters.size());
  for (const Member* voter : voters) wanted.emplace_back(due_exclusion(cluster, *voter), voter);
  std::ranges::stable_sort(wanted, std::greater(),
                           [](const auto& it) { return std::pair(it.first, is_excluded(it.second)); });
  for (size_t place = most_excluded(voters); place < wanted.size(); ++place) wanted[place].first = Exclusion::None;
  // From the end, so that room is made before it is used.
  for (const auto& [exclusion, member] : std::views::reverse(wanted)) {
    if (exclusion != member->host.exclusion) return set_exclusion(*member, exclusion);
  }
  return Pass{};
}

std::optional<Decision> exclude_before_disruption(const PlanContext& cluster, const Member& member) {
  if (!cluster.policy.traits.excludes_members || is_excluded(&member) || !member.host.ready) return std::nullopt;
  if (const Member* last =
          cluster.first_voter([](const Member& it) { return it.host.exclusion == Exclusion::Maintenance; }))
    return set_exclusion(*last, Exclusion::None);
  const std::vector<const Member*> voters = likely_voters(cluster);
  if (std::cmp_greater_equal(std::ranges::count_if(voters, is_excluded), most_excluded(voters))) return std::nullopt;
  return set_exclusion(member, Exclusion::Maintenance);
}

}  // namespace quorate::plan
