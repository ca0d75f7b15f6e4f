#pragma once

#include "plan/rules/rules.h"

// The rules that only nodes have. nodes.cc says where each stands.
namespace quorate::plan {

Decision follow_agents(const PlanContext& cluster);
Decision stand_back_for_commands(const PlanContext& cluster);
Decision survey_nodes(const PlanContext& cluster);
Decision follow_nodes(const PlanContext& cluster);
Decision retire_displaced(const PlanContext& cluster);
Decision publish_endpoints(const PlanContext& cluster);
Decision wait_for_nodes(const PlanContext& cluster);

}  // namespace quorate::plan
