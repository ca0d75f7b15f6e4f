#pragma once

#include "plan/core/observation.h"

namespace quorate::plan {

class Cluster;

// How one member stands. Every timer that turns silence into a verdict is in health.cc, and the rules that roll,
// remove, heal and fence read only this.
struct Health {
  enum class State {
    Serving,
    Learning,
    // It does not show that it serves, and may count toward quorum all the same, so stopping it is a disruption.
    // Example: its agent is silent, but the others name it as their leader.
    MayBeVoting,
    Down,      // it casts no vote now, though it may come back
    DataLost,  // its volume, or the log on it, is gone
  };

  State state = State::MayBeVoting;
  const char* why = "nothing is known of it";
  Time since = {};          // since when it has not served
  bool is_overdue = false;  // that is longer ago than recovery.replaceAfter
  bool is_gone = false;     // it will never vote again, so it needs no fence
};

// The leader counts it as a voter, and its own agent has yet to hear of that.
bool is_just_promoted(const Cluster& cluster, const Member& member);
Health judge_health(const Cluster& cluster, const Member& member);

}  // namespace quorate::plan
