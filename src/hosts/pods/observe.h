#pragma once

#include "hosts/lookups.h"
#include "hosts/pods/parts.h"
#include "plan/observation.h"

namespace quorate::hosts::pods {

plan::Host observe(const Parts& parts, Lookups& lookups, Time now);
// Where the member's agent may be listening; empty if nowhere.
std::string agent_address(const Parts& parts);

}  // namespace quorate::hosts::pods
