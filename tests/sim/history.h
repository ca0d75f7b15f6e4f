#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/operator.h"

namespace quorate::sim {

struct Outcome {
  std::optional<Violation> violation;
  bool beyond_repair = false;
  int epochs = 0;  // that a restore or a recovery has begun
  int promotions = 0;
  int calls = 0;
  std::vector<std::string> transcript;
};

// A cluster's life under random edits and faults, and then its way to rest. The seed decides everything.
Outcome run_history(uint64_t seed, const Planner& planner, bool keep_transcript);
// The same for a primary and its standby. run_history() tells one seed in twenty this way.
Outcome run_two_sites(uint64_t seed, const Planner& planner, bool keep_transcript);

}  // namespace quorate::sim
