#pragma once

#include <string>
#include <vector>

#include "lib/base/result.h"
#include "plan/core/context.h"
#include "plan/core/decision.h"

// Status as a function of what was observed. The same state gives the same status, so an idle cluster costs no write.
namespace quorate::plan {

struct Progress {
  const Decision& decision;
  std::vector<Error> failures;  // of actions that have not succeeded since
  std::string run_id;
};

api::ClusterStatus cluster_status(const PlanContext& cluster, const Progress& progress);
// For each of cluster.members.
std::vector<api::MemberStatus> member_statuses(const Cluster& cluster);

}  // namespace quorate::plan
