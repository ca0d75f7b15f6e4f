#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/context.h"

// What status says of a standby, and of a cluster that has handed over.
namespace quorate::plan {

// The reason and the message of every condition that is false because no etcd is meant to run.
std::optional<Problem> why_not_primary(const PlanContext& cluster);
std::optional<api::Condition> standby_ready(const PlanContext& cluster);
std::optional<api::StandbyStatus> standby_status(const PlanContext& cluster);
std::vector<Problem> standby_problems(const PlanContext& cluster);
std::vector<std::string> standby_warnings(const PlanContext& cluster);

}  // namespace quorate::plan
