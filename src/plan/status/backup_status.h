#pragma once

#include <optional>
#include <vector>

#include "plan/core/context.h"

namespace quorate::plan {

// All are empty without spec.backup.
std::vector<api::Condition> backup_conditions(const PlanContext& cluster);
std::optional<api::BackupStatus> backup_status(const PlanContext& cluster);
std::vector<Problem> backup_problems(const PlanContext& cluster);

}  // namespace quorate::plan
