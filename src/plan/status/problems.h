#pragma once

#include <string>
#include <vector>

#include "plan/core/context.h"

namespace quorate::plan {

// The gravest first.
std::vector<Problem> problems_of(const PlanContext& cluster);
std::vector<Problem> certificate_problems_of(const PlanContext& cluster);
// What is worth knowing and stops nothing.
std::vector<std::string> warnings_of(const PlanContext& cluster);

}  // namespace quorate::plan
