#pragma once

#include "api/commands.h"
#include "lib/base/result.h"

namespace quorate::agent {

// Fails with AgentRefused if the URL's port takes no connection, or is too far away.
Status reach(const api::Reach& command);

}  // namespace quorate::agent
