#pragma once

#include "backup/capture/session_context.h"

// What capture does in the store besides fulls and deltas. A failure is only a warning.
namespace quorate::capture {

// Writes the heartbeat once.
void beat(SessionContext& context);
// Writes it every period and soon after each object, and makes the session obsolete when a newer history appears.
void keep_beating(SessionContext& context, const std::stop_token& stop);
// After each full and now and then: removes expired objects and abandoned uploads, and sees that the chain is whole.
void keep_tidy(SessionContext& context, const std::stop_token& stop);

}  // namespace quorate::capture
