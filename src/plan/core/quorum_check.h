#pragma once

#include <optional>
#include <string>

#include "plan/core/cluster.h"
#include "plan/core/decision.h"

namespace quorate::plan {

// The reason of the Wait that takes the place of a step which the check refuses.
inline constexpr const char* kQuorumCheckFailed = "QuorumCheckFailed";

// Set if the step would take quorum from a cluster that has it. The rules never plan such a step, so this counts the
// votes anew, from the actions alone, in case one of them is wrong.
std::optional<std::string> why_it_would_cost_quorum(const Cluster& cluster, const Step& step);

}  // namespace quorate::plan
