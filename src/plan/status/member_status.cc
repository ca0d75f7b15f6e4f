#include <cstdlib>

#include "lib/base/format.h"
#include "plan/core/cluster.h"
#include "plan/status/status.h"

namespace quorate::plan {
namespace {

using api::MemberRole;
using api::MemberState;

constexpr size_t kMostTransitions = 10;
constexpr size_t kLongestMemberMessage = 1024;

MemberState state_of(const Cluster& cluster, const Member& member) {
  if (is_retired(member)) return MemberState::Leaving;
  if (has_lost_its_data(member)) return MemberState::DataLost;
  if (!member.report) {
    if (cluster.hibernating() && member.host.state == HostState::Absent) return MemberState::Hibernated;
    const bool may_run = member.host.state == HostState::Running || member.host.node_lost;
    return may_run && !member.spec.volume_id.empty() ? MemberState::Unknown : MemberState::Provisioning;
  }
  switch (member.report->state) {
    case api::EtcdState::Stopped: return MemberState::Provisioning;
    case api::EtcdState::Starting: return MemberState::Starting;
    case api::EtcdState::Crashing: return MemberState::Crashing;
    case api::EtcdState::WaitingForQuorum: return MemberState::WaitingForQuorum;
    case api::EtcdState::Learning: return MemberState::Learning;
    case api::EtcdState::Unresponsive: return MemberState::Unresponsive;
    case api::EtcdState::Serving: break;
  }
  return MemberState::Serving;
}

MemberRole role_of(const Cluster& cluster, const Member& member) {
  if (cluster.reference_member() == nullptr) return MemberRole::Unknown;
  if (cluster.peer_of(member) == nullptr) return MemberRole::None;
  if (!cluster.is_voter(member)) return MemberRole::Learner;
  return &member == cluster.leader() ? MemberRole::Leader : MemberRole::Follower;
}

// Sizes move with every write, so only a change by a tenth, and by a mebibyte, is worth a write of status.
void follow_size(int64_t& shown, int64_t size) {
  if (size > 0 && (shown == 0 || std::abs(size - shown) > std::max(shown / 10, api::kMebibyte))) shown = size;
}

// Coarse, since it too moves with every write.
int64_t lag_of(const Cluster& cluster, const Member& member) {
  constexpr uint64_t kLeast = 1000;
  if (cluster.reference_member() == nullptr || !member.report || member.report->applied_index == 0) return 0;
  const uint64_t ahead = cluster.reference_member()->report->applied_index;
  uint64_t lag = 0;
  for (uint64_t step = kLeast; step <= ahead - std::min(ahead, member.report->applied_index); step *= 10) lag = step;
  return static_cast<int64_t>(lag);
}

void add_report(const api::Report& report, api::MemberStatus& status) {
  if (report.id != api::MemberId::None) status.id = api::hex_id(static_cast<uint64_t>(report.id));
  if (report.cluster_id != 0) status.cluster_id = api::hex_id(report.cluster_id);
  status.version = report.version;
  status.etcd_starts = report.starts;
  follow_size(status.db_size, report.db_size);
  follow_size(status.db_size_in_use, report.db_size_in_use);
  if (std::abs(report.growth - status.growth) > std::abs(status.growth) / 2) status.growth = report.growth;
  // etcd's buckets double, and the percentile wavers between two of them.
  if (report.sync_latency > 0s &&
      (report.sync_latency > 3 * status.sync_latency || status.sync_latency > 3 * report.sync_latency))
    status.sync_latency = report.sync_latency;
  // The time travels as an age, so it wavers.
  const auto& done = report.last_defragmentation;
  if (done && std::chrono::abs(done->finished - status.last_defragmentation.value_or(Time{})) > 2s) {
    status.last_defragmentation = std::chrono::floor<std::chrono::seconds>(done->finished);
  }
}

}  // namespace

std::vector<api::MemberStatus> member_statuses(const Cluster& cluster) {
  const Time now = cluster.now;
  std::vector<api::MemberStatus> statuses;
  for (const Member& member : cluster.members) {
    api::MemberStatus& status = statuses.emplace_back(member.status);
    status.role = role_of(cluster, member);
    status.state = state_of(cluster, member);
    if (!member.host.node.empty()) status.host = member.host.node;
    const auto& restoration = cluster.ledger.restoration;
    if (restoration && restoration->member == member.name) {
      status.last_restore =
          api::Point{restoration->revision, Time(std::chrono::floor<std::chrono::seconds>(restoration->since))};
    }
    status.message = is_retired(member) ? member.spec.retirement->message : condition_of(member);
    if (status.state == MemberState::Hibernated) status.message = "keeps its data while spec.replicas is 0";
    status.message = shorten(status.message, kLongestMemberMessage);
    if (member.report) add_report(*member.report, status);
    status.lag = lag_of(cluster, member);
    if (member.report || cluster.policy.traits.has_readiness) {
      status.silent_since.reset();
    } else if (!status.silent_since) {
      status.silent_since = std::chrono::floor<std::chrono::seconds>(now);
    }
    const bool is_promoted = status.state == MemberState::Learning && status.role == MemberRole::Follower &&
                             member.status.role != MemberRole::Follower;
    if (status.transitions.empty() || status.transitions.back().state != status.state || is_promoted) {
      status.transitions.push_back({status.state, status.message, now});
      if (status.transitions.size() > kMostTransitions) status.transitions.erase(status.transitions.begin());
    }
  }
  return statuses;
}

}  // namespace quorate::plan
