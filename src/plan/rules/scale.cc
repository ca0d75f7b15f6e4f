#include <tuple>

#include "api/names.h"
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
  if (auto objection = cluster.policy.why_no_new_host(cluster))
    return Wait{type, objection->reason, objection->message};
  Batch batch;
  for (api::MemberSpec& spec : cluster.policy.new_members(cluster, count)) {
    const std::string name = api::member_name(cluster.seen.metadata.name, spec.ordinal);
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

// Where the host allows it, all are made at once, so that their hosts start side by side. They join one at a time.
Decision scale_up(const PlanContext& cluster) {
  const int missing = std::min(cluster.spec.replicas, most_voters_beside_source(cluster)) - cluster.staying();
  if (missing <= 0 || !cluster.policy.knows_all_members(cluster)) return Pass{};
  return add_members(cluster, missing, Operation::Scale);
}

Decision scale_down(const PlanContext& cluster) {
  if (cluster.staying() <= cluster.spec.replicas) return Pass{};
  const auto expendability = [&](const Member& member) {
    return std::tuple(!is_retired(member) && !is_temporary(member), cluster.policy.must_move(cluster, member),
                      !cluster.is_voter(member), !is_serving(member), cluster.needs_replacement(member),
                      cluster.policy.crowding_of(cluster, member), &member != cluster.leader(), member.spec.ordinal);
  };
  const Member& member = *std::ranges::max_element(cluster.members, {}, expendability);
  if (!cluster.policy.may_scale_away(cluster, member)) return Pass{};
  // It may well be the one to keep.
  if (is_just_promoted(cluster, member)) return wait_for(cluster, member, Operation::Scale, "to serve");
  // A member that only seems down may be the healthiest.
  if (cluster.is_voter(member) && cluster.serving_voters_besides(&member) < quorum_of(cluster.voters() - 1)) {
    return Wait{Operation::Scale, "QuorumAtRisk", format("not retiring {} while too few others serve", member.name)};
  }
  // Its successor was made first, as one member too many.
  if (const auto outdated = cluster.policy.why_outdated(cluster, member);
      outdated && !cluster.policy.traits.changes_in_place)
    return retire(member, *outdated, Operation::Update, Notice::Event);
  return retire(member, {api::RetirementReason::ScaledDown, "is beyond spec.replicas"}, Operation::Scale,
                Notice::Event);
}

}  // namespace quorate::plan
