#include "plan/rules/rules.h"

// Comparing the members' data.
namespace quorate::plan {
namespace {

constexpr Duration kIntervalUnderAlarm = 10s;

// etcd hashes what lies between the two revisions, in a way that may differ between releases.
bool are_comparable(const Member& one, const Member& other) {
  if (!one.report || !other.report || one.report->version != other.report->version) return false;
  const auto& first = one.report->hash;
  const auto& second = other.report->hash;
  return first && second && first->value && second->value && first->revision == second->revision &&
         first->compact_revision == second->compact_revision;
}

bool agree(const Member& one, const Member& other) {
  return are_comparable(one, other) && one.report->hash->value == other.report->hash->value;
}

int voters_agreeing_with(const PlanContext& cluster, const Member& member) {
  return static_cast<int>(std::ranges::count_if(
      cluster.members, [&](const Member& other) { return cluster.is_voter(other) && agree(member, other); }));
}

}  // namespace

bool is_outvoted(const PlanContext& cluster, const Member& member) {
  return cluster.first_voter([&](const Member& other) {
    return are_comparable(member, other) && !agree(member, other) &&
           voters_agreeing_with(cluster, other) >= quorum_of(cluster.voters());
  }) != nullptr;
}

bool hashes_differ(const PlanContext& cluster) {
  return cluster.first_voter([&](const Member& one) {
    return cluster.first_voter([&](const Member& other) { return are_comparable(one, other) && !agree(one, other); }) !=
           nullptr;
  }) != nullptr;
}

Decision compare_hashes(const PlanContext& cluster) {
  if (cluster.first_voter([&](const Member& voter) { return !is_serving(voter); }) != nullptr) return Pass{};
  const auto alarm = std::ranges::find(cluster.alarms(), api::Alarm::Kind::Corrupt, &api::Alarm::kind);
  const bool alarmed = alarm != cluster.alarms().end();
  if (cluster.voters() < 3) return Pass{};

  std::optional<Time> last;
  int64_t revision = cluster.reference_member()->report->revision;
  for (const Member& member : cluster.members) {
    if (!cluster.is_voter(member)) continue;
    revision = std::min(revision, member.report->revision);
    if (member.report->hash) last = std::max(last.value_or(Time{}), member.report->hash->taken);
  }
  // etcd names no member when its own check finds no majority. Once that member has been replaced, all agree.
  if (alarmed && alarm->member == api::MemberId::None && last && cluster.now - *last < kIntervalUnderAlarm &&
      voters_agreeing_with(cluster, *cluster.reference_member()) == cluster.voters()) {
    return Step{Operation::Repair,
                "disarming CORRUPT, since all members hold the same data",
                {Run{cluster.reference_member()->name, api::Disarm{*alarm}}},
                {},
                Notice::Event};
  }
  const Duration interval = alarmed ? kIntervalUnderAlarm : cluster.spec.maintenance.hash_check_interval;
  if (cluster.now - last.value_or(alarmed ? Time{} : cluster.quorum_since()) < interval) return Pass{};

  Batch batch;
  for (const Member& member : cluster.members) {
    if (cluster.is_voter(member)) batch.add(member.name, Run{member.name, api::HashKeyspace{revision}});
  }
  return batch.step(Operation::Maintain, "comparing the data of", Notice::Quiet);
}

}  // namespace quorate::plan
