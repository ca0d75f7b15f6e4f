#include "operator/metrics.h"

#include <algorithm>

#include "api/codec.h"
#include "api/names.h"
#include "lib/kube/resource.h"
#include "plan/core/backup.h"
#include "plan/core/member.h"
#include "plan/core/settings.h"

namespace quorate::operate {
namespace {

using metrics::Family;
using metrics::Labels;
using Samples = std::vector<metrics::Sample>;

constexpr Family kLeader{"quorate_operator_leader", "Whether this replica leads. Only the leader tells of clusters."};
constexpr Family kSteps{"quorate_operator_steps_total", "The steps that this replica has taken."};
constexpr Family kCondition{"quorate_cluster_condition", "1 for each condition, with its present status and reason."};
constexpr Family kReplicas{"quorate_cluster_replicas", "spec.replicas."};
constexpr Family kVoters{"quorate_cluster_voters", "The voters, as etcd last told them."};
constexpr Family kEpoch{"quorate_cluster_epoch", "Rises with each restore and recovery."};
constexpr Family kQuota{"quorate_cluster_quota_bytes", "spec.etcd.quota, or its default."};
constexpr Family kExpiry{"quorate_cluster_certificate_expiry_timestamp_seconds",
                         "When a side's newest CA, or the first of its members' leaves, ends."};
constexpr Family kVerified{"quorate_cluster_backup_verified_timestamp_seconds",
                           "When the backup was last verified; 0 if it never was."};
constexpr Family kUnsound{"quorate_cluster_backup_verification_failed", "Whether the last verification failed."};
constexpr Family kMirrorLag{"quorate_cluster_mirror_lag_revisions", "The leader's revisions that the mirror lacks."};
constexpr Family kStandbyLag{"quorate_cluster_standby_lag_revisions",
                             "The revisions that a standby's source has told of, and that the standby lacks."};
constexpr Family kStandbyTime{"quorate_cluster_standby_complete_timestamp_seconds",
                              "A standby has every write of its source up to this time."};
constexpr Family kServing{"quorate_member_serving", "Whether it has just served a linearizable read."};
constexpr Family kSize{"quorate_member_db_size_bytes", "The size of its database."};
constexpr Family kLag{"quorate_member_lag_entries",
                      "Log entries behind the foremost member, from reports up to 3 s apart."};

Labels with(Labels labels, const Labels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

void add_certificates(const plan::Observation& seen, const Labels& cluster, Samples& samples) {
  for (const api::Side side : {api::Side::Client, api::Side::Peer}) {
    if (seen.spec.tls.of(side).mode == api::TlsMode::Disabled) continue;
    const auto add = [&](const char* kind, Time end) {
      samples.emplace_back(kExpiry, with(cluster, {{"side", api::side_name(side)}, {"kind", kind}}), end);
    };
    const std::vector<plan::Authority>& authorities = seen.keyring(side).authorities;
    if (!authorities.empty()) add("ca", authorities.back().not_after);
    Time first = Time::max();
    for (const plan::Member& member : seen.members) {
      if (member.report && plan::leaf_of(*member.report, side))
        first = std::min(first, plan::leaf_of(*member.report, side)->not_after);
    }
    if (first != Time::max()) add("leaf", first);
  }
}

void add_members(const plan::Observation& seen, const Labels& cluster, Samples& samples) {
  const auto has_answered = [&](const plan::Member& it) {
    return it.report && it.report->db_size > 0 && it.report->epoch == seen.status.epoch;
  };
  uint64_t foremost = 0;
  for (const plan::Member& member : seen.members) {
    if (has_answered(member)) foremost = std::max(foremost, member.report->applied_index);
  }
  for (const plan::Member& member : seen.members) {
    const Labels labels = with(cluster, {{"member", member.name}});
    samples.emplace_back(kServing, labels, plan::is_serving(member));
    if (!has_answered(member)) continue;
    samples.emplace_back(kSize, labels, member.report->db_size);
    samples.emplace_back(kLag, labels, static_cast<int64_t>(foremost - member.report->applied_index));
  }
}

// From the agents' reports, since status is written only now and then.
void add_lags(const plan::Observation& seen, const Labels& cluster, Samples& samples) {
  for (const plan::Member& member : seen.members) {
    if (!member.report) continue;
    const api::Report& report = *member.report;
    if (report.capture && report.capture->mirror && report.leader == report.id && report.epoch == seen.status.epoch)
      return void(samples.emplace_back(kMirrorLag, cluster, plan::mirror_lag(report)));
    if (!seen.status.standby_since || !report.job || report.job->source.empty() || !report.job->time) continue;
    samples.emplace_back(kStandbyLag, cluster,
                         std::max<int64_t>(report.job->source_revision - report.job->revision, 0));
    return void(samples.emplace_back(kStandbyTime, cluster, Time(*report.job->time)));
  }
}

json::array targets_of(const plan::Observation& seen) {
  json::array groups;
  for (const plan::Member& member : seen.members) {
    const api::MemberSpec& spec = member.spec;
    if (!spec.claim.empty() || spec.address.empty()) continue;
    const auto at = [&](int port) {
      return api::host_and_port(spec.address, api::port_beside(spec.client_port, port));
    };
    groups.push_back(json::object{{"targets", json::array{at(api::kMetricsPort), at(api::kProbePort)}},
                                  {"labels", json::object{{"namespace", seen.metadata.namespace_name},
                                                          {"etcd_cluster", seen.metadata.name},
                                                          {"member", member.name}}}});
  }
  return groups;
}

}  // namespace

void Metrics::lead() {
  const std::scoped_lock lock(mutex_);
  leads_ = true;
}

void Metrics::stand_down() {
  const std::scoped_lock lock(mutex_);
  leads_ = false;
  clusters_.clear();
  targets_.clear();
}

void Metrics::note(const plan::Observation& seen, const api::ClusterStatus& status) {
  const Labels cluster{{"namespace", seen.metadata.namespace_name}, {"etcd_cluster", seen.metadata.name}};
  Samples samples{{kReplicas, cluster, seen.spec.replicas},
                  {kVoters, cluster, status.voters},
                  {kEpoch, cluster, status.epoch},
                  {kQuota, cluster, plan::quota_of(seen).bytes}};
  for (const api::Condition& it : status.conditions) {
    constexpr std::array kTruths{"Unknown", "True", "False"};
    const Labels labels{
        {"condition", it.type}, {"status", kTruths.at(static_cast<size_t>(it.status))}, {"reason", it.reason}};
    samples.emplace_back(kCondition, with(cluster, labels), 1);
  }
  if (const auto& backup = status.backup;
      backup && seen.spec.replicas > 0 && !status.standby_since && !status.handover) {
    samples.emplace_back(kVerified, cluster, backup->last_verified ? backup->last_verified->time : Time{});
    samples.emplace_back(kUnsound, cluster, !backup->verification_failure.empty());
  }
  add_certificates(seen, cluster, samples);
  add_members(seen, cluster, samples);
  add_lags(seen, cluster, samples);
  json::array targets = targets_of(seen);
  const std::string key = kube::Ref{seen.metadata.namespace_name, seen.metadata.name}.key();
  const std::scoped_lock lock(mutex_);
  clusters_[key] = std::move(samples);
  targets_.erase(key);
  if (!targets.empty()) targets_[key] = std::move(targets);
}

void Metrics::forget(const std::string& cluster_key) {
  const std::scoped_lock lock(mutex_);
  clusters_.erase(cluster_key);
  targets_.erase(cluster_key);
}

void Metrics::count_step(api::OperationType type, bool succeeded) {
  const std::scoped_lock lock(mutex_);
  ++steps_[{type, succeeded}];
}

std::optional<std::string> Metrics::render_targets() const {
  const std::scoped_lock lock(mutex_);
  if (!leads_) return std::nullopt;
  json::array all;
  for (const auto& [key, groups] : targets_) all.insert(all.end(), groups.begin(), groups.end());
  return json::dump(all);
}

std::string Metrics::render() const {
  std::unique_lock lock(mutex_);
  Samples samples{{kLeader, {}, leads_}};
  for (const auto& [kind, count] : steps_) {
    samples.emplace_back(
        kSteps, Labels{{"type", api::name_of(kind.first)}, {"outcome", kind.second ? "succeeded" : "failed"}}, count);
  }
  for (const auto& [key, of_cluster] : clusters_) samples.insert(samples.end(), of_cluster.begin(), of_cluster.end());
  lock.unlock();
  return metrics::render(std::move(samples));
}

}  // namespace quorate::operate
