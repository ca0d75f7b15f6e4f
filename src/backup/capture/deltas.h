#pragma once

#include "backup/capture/session_context.h"

namespace quorate::capture {

// Watches etcd and stores deltas. When it is stopped, it tries once to store what has been watched, and returns.
// It holds two deltas at most: one that is being stored, and one that grows.
void record_deltas(SessionContext& context, const std::stop_token& stop);

}  // namespace quorate::capture
