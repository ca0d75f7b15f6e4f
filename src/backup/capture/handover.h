#pragma once

#include "backup/capture/session_context.h"
#include "backup/format/handover.h"

// The primary's side of a handover.
namespace quorate::capture {

// Notes what the store says, for the report. If another cluster has taken this one's place, it stops etcd's writes, so
// that this needs no operator.
Status look_for_handover(SessionContext& context, const backup::Roster& roster);
// Once the order says so: stops writes, waits until the last is stored, and records that.
void hand_over_when_told(SessionContext& context, const std::stop_token& stop);

}  // namespace quorate::capture
