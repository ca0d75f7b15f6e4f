#pragma once

#include "hosts/lookups.h"
#include "hosts/pods/parts.h"
#include "plan/core/observation.h"

namespace quorate::hosts::pods {

// Sets the host's problem from a Pod that does not run, if that tells why.
void explain_pending(const json::value& pod, plan::Host& host);
plan::Host observe(const Parts& parts, Lookups& lookups, Time now);
// Where the member's agent may be listening; empty if nowhere.
std::string agent_address(const Parts& parts);

}  // namespace quorate::hosts::pods
