#pragma once

#include "plan/core/context.h"
#include "plan/core/decision.h"

// The planner. It does no I/O and reads no clock, so the same input gives the same answer.
namespace quorate::plan {

// The next step, a reason to wait, or Pass when the cluster is as it should be.
Decision plan(const PlanContext& cluster);

// Only what keeps clients away from a dead member. It needs no answer from that member, and can cost no quorum.
Decision plan_failover(const PlanContext& cluster);

// When to plan again if nothing is seen to change.
Duration recheck_after(const Observation& seen, const Decision& decision, Time now);

}  // namespace quorate::plan
