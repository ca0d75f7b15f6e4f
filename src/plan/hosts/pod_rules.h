#pragma once

#include "plan/rules/rules.h"

// The rules that only Pods have. pods.cc says where each stands.
namespace quorate::plan {

Decision stop_given_up(const PlanContext& cluster);
Decision grow_volumes(const PlanContext& cluster);
Decision rebalance(const PlanContext& cluster);
Decision replace_volumes(const PlanContext& cluster);
// Set when the spec's volumes could not hold the data.
std::optional<std::string> why_storage_is_too_small(const PlanContext& cluster);

}  // namespace quorate::plan
