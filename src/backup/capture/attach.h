#pragma once

#include "backup/capture/session_context.h"

namespace quorate::capture {

// Finds the history to go on with, or begins one, and sets the workplace's history and progress from what it holds.
// Fails as the store or etcd does, or with StoreInUse.
Status attach(SessionContext& context, const std::stop_token& stop);

}  // namespace quorate::capture
