#pragma once

#include "backup/restore/archive.h"
#include "backup/restore/restore.h"

namespace quorate::restore {

// Which changes to visit. The bounds are inclusive.
struct Span {
  std::string history;                                // if empty, each in turn
  api::Moment from;                                   // if empty, the oldest that a delta holds
  api::Moment to;                                     // if empty, the newest
  std::function<void(const Chain&)> on_history = {};  // called before its changes
  Progress progress = {};
};

// Visits each change in the deltas once, oldest first, and only after its delta has been checked whole. Returns a
// warning for each stretch that it had to leave out.
Result<std::vector<std::string>> visit_changes(const Archive& archive, const Span& span,
                                               const merge::ChangeVisitor& visit);

}  // namespace quorate::restore
