#pragma once

#include <string>

#include "plan/core/context.h"

// A cluster is the primary, has handed over, or is a standby. Only the first takes writes.
//
//   primary ─> storing its last write ─> fenced ─> standby ─> being promoted ─> primary
namespace quorate::plan {

// Unlike a restore's, it is never lifted.
inline constexpr const char* kHandoverFence = "handover";

// Before the cluster token of a promotion's first member, whose claim then tells of it even if status is lost.
inline constexpr const char* kPromotedToken = "promoted-";

// Before the request of a handover that an earlier EtcdCluster began, for a standby that nobody remembers.
inline constexpr const char* kResumedHandover = "resumed-";

inline bool is_standby(const Cluster& cluster) { return !cluster.ledger.bootstrapped && cluster.ledger.standby_since; }
inline bool has_handed_over(const Cluster& cluster) { return cluster.ledger.bootstrapped && cluster.ledger.handover; }

// The requests of the jobs Follow and Announce. Each is empty unless that job is wanted.
std::string following_request(const PlanContext& cluster);
std::string announcing_request(const PlanContext& cluster);
// What the job Follow says; null until it does.
const api::JobReport* following(const PlanContext& cluster);
api::Job standby_job(const PlanContext& cluster, const Member& member, api::Job::Kind kind, const std::string& request);

// What has become of a cluster that has handed over, as a clause.
std::string describe_handover(const api::Handover& handover);

}  // namespace quorate::plan
