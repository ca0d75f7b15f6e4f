#pragma once

#include <vector>

#include "plan/decision.h"
#include "plan/problems.h"

namespace quorate::plan {

// `activity` is the Progressing condition. The others follow from the observation.
std::vector<api::Condition> conditions_of(const Situation& cluster, const api::Condition& activity,
                                          const std::vector<Problem>& problems);

}  // namespace quorate::plan
