#include <tuple>

#include "api/names.h"
#include "plan/core/placement.h"
#include "plan/hosts/machine_facts.h"
#include "plan/hosts/node_facts.h"
#include "plan/rules/rules.h"

// Deciding which members there should be.
namespace quorate::plan {
namespace {

constexpr Duration kFirstBackoff = 10s;
constexpr Duration kLongestBackoff = 10min;

std::optional<Wait> backoff_after_failure(const PlanContext& cluster) {
  const std::optional<api::FailedJoin>& failure = cluster.ledger.failed_join;
  if (!failure || failure->generation != cluster.seen.metadata.generation) return std::nullopt;
  const Time retry_at = failure->at + std::min(kFirstBackoff * (1 << std::min(failure->count, 10)), kLongestBackoff);
  if (cluster.now >= retry_at) return std::nullopt;
  return Wait{
      Operation::Scale, "JoinFailed",
      format("{} did not become a voter, so the next member is made at {}", failure->member, format_time(retry_at))};
}

}  // namespace

Decision create_members(const PlanContext& cluster, int count, Operation type) {
  if (count <= 0) return Pass{};
  if (auto wait = backoff_after_failure(cluster)) return *wait;
  if (auto objection = objection_to_machines(cluster)) return Wait{type, objection->reason, objection->message};
  const std::vector<std::string> domains = choose_failure_domains(cluster, count);
  const std::vector<const Node*> nodes = free_nodes(cluster);
  // A creation that timed out may yet land. Tried again under the same name, it cannot put two members on one node.
  if (cluster.on_nodes()) count = nodes.empty() ? 0 : 1;
  Batch batch;
  for (int index = 0; index < count; ++index) {
    const int ordinal = cluster.next_ordinal() + index;
    const std::string name = api::member_name(cluster.seen.metadata.name, ordinal);
    api::MemberSpec spec = cluster.new_member(ordinal, cluster.on_nodes() ? nodes.at(index) : nullptr);
    if (spec.machine) spec.machine->failure_domain = domains.at(index);
    spec.avoid = places_to_avoid(cluster);
    batch.add(name, CreateMember{name, std::move(spec)});
  }
  return batch.step(type, "creating the members", Notice::Event);
}

Decision add_members(const PlanContext& cluster, int count, Operation type) {
  if (!cluster.can_assign() || (cluster.peer_tls.in_use() && cluster.peer_tls.issuer() == nullptr)) {
    return Wait{type, "CertificatesUnavailable",
                "no CA that the members trust can sign for a new one: put the earlier peer CA back in its Secret "
                "until the cluster is whole"};
  }
  return create_members(cluster, count, type);
}

// Except on nodes, all are made at once, so that their hosts start side by side. They join one at a time.
Decision scale_up(const PlanContext& cluster) {
  const int missing = std::min(cluster.spec.replicas, most_voters_beside_source(cluster)) - cluster.staying();
  if (missing <= 0 || !knows_all_nodes(cluster)) return Pass{};
  return add_members(cluster, missing, Operation::Scale);
}

Decision scale_down(const PlanContext& cluster) {
  if (cluster.staying() <= cluster.spec.replicas) return Pass{};
  const auto expendability = [&](const Member& member) {
    return std::tuple(!is_retired(member) && !is_temporary(member), is_displaced(cluster, member),
                      !cluster.is_voter(member), !is_serving(member), cluster.needs_new_volume(member),
                      crowding_of(cluster, member), &member != cluster.leader(), member.spec.ordinal);
  };
  const Member& member = *std::ranges::max_element(cluster.members, {}, expendability);
  // The API server on its node uses no other.
  if (member.spec.node && member.spec.node->kubeadm && !is_displaced(cluster, member)) return Pass{};
  // A member that only seems down may be the healthiest.
  if (cluster.is_voter(member) && cluster.serving_voters_besides(&member) < quorum_of(cluster.voters() - 1)) {
    return Wait{Operation::Scale, "QuorumAtRisk", format("not retiring {} while too few others serve", member.name)};
  }
  if (cluster.on_machines() && cluster.needs_new_volume(member)) {
    return retire(member, {api::RetirementReason::Outdated, "has an outdated Machine"}, Operation::Update,
                  Notice::Event);
  }
  return retire(member, {api::RetirementReason::ScaledDown, "is beyond spec.replicas"}, Operation::Scale,
                Notice::Event);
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
  if (!cluster.in_pods()) return Pass{};
  const Member* member = cluster.next_voter([&](const Member& it) { return cluster.needs_new_volume(it); });
  if (member == nullptr || cluster.first_member(is_retired) != nullptr || why_storage_is_too_small(cluster)) {
    return Pass{};
  }
  if (const Member* down = cluster.first_voter([](const Member& voter) { return !is_serving(voter); })) {
    return wait_for(cluster, *down, Operation::Update, "to serve before volumes are replaced");
  }
  return retire(*member, {api::RetirementReason::StorageChanged, "has a volume of another class or size"},
                Operation::Update, Notice::Event);
}

}  // namespace quorate::plan
