#pragma once

#include <string>

#include "sim/operator.h"

namespace quorate::sim {

// The simulator's world with no randomness, driven by lines of text. Besides the events of sim/events.cc, they are:
//   cluster N    makes a cluster of N members, and lets it settle without a transcript
//   settle       runs the operator until it is done or only waits; prints a line for each step that status tells of
//   until TEXT   does the same up to the step whose line holds TEXT
//   status       prints Ready, Degraded if it is True, and the warnings
//   members      prints what each member runs
//   flags        prints the names of each member's flags from the spec
//   wait TIME    lets time pass without the operator
//   run TIME     lets it pass with the operator, and prints nothing
//   tasks        prints each task's state
//   late N ACTION  lets N calls of the action through; the next gets no reply, and arrives late
//   recover-local  runs `quorate recover --local` to its end
class Scenario {
 public:
  Scenario() { world.keeps_transcript = true; }

  // Returns what the lines print.
  std::string run(const std::string& lines);
  [[nodiscard]] const api::Condition& condition(const char* type) const { return *status().condition(type); }
  [[nodiscard]] const api::ClusterStatus& status() const { return world.cluster->status; }

  World world{0};
  Operator reconciler{world, plan::plan};

 private:
  std::string run_line(const std::string& line);
  std::string settle(const std::string& last_step);
  [[nodiscard]] std::string print_status() const;
  [[nodiscard]] std::string print_members() const;
  [[nodiscard]] std::string print_flags() const;
  [[nodiscard]] std::string print_tasks() const;
};

}  // namespace quorate::sim
