#pragma once

#include "backup/capture/session_context.h"

namespace quorate::capture {

// Stores a full snapshot whenever one is due, until it is stopped.
void take_fulls(SessionContext& context, const std::stop_token& stop);

}  // namespace quorate::capture
