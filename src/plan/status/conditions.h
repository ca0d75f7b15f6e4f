#pragma once

#include <vector>

#include "plan/core/decision.h"
#include "plan/status/problems.h"

namespace quorate::plan {

// `activity` is the Progressing condition. The others follow from the observation.
std::vector<api::Condition> conditions_of(const PlanContext& cluster, const api::Condition& activity,
                                          const std::vector<Problem>& problems);

}  // namespace quorate::plan
