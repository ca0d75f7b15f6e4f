#pragma once

#include <string>
#include <vector>

#include "lib/base/result.h"
#include "plan/core/decision.h"
#include "plan/core/observation.h"

// Status as a function of what was observed. The same state gives the same status, so an idle cluster costs no write.
namespace quorate::plan {

struct Progress {
  const Decision& decision;
  std::vector<Error> failures;  // of actions that have not succeeded since
  std::string run_id;
};

api::ClusterStatus cluster_status(const Observation& seen, const Progress& progress, Time now);
// For each of seen.members.
std::vector<api::MemberStatus> member_statuses(const Observation& seen, Time now);

}  // namespace quorate::plan
