#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "sim/calls.h"
#include "sim/invariants.h"

namespace quorate::sim {

using Planner = std::function<plan::Decision(const plan::Observation&, Time)>;

// In percent: of rounds for the first, and of calls for the others.
struct Mishaps {
  int stale_cache = 0;
  int crash = 0;
  int lost_request = 0;
  int lost_reply = 0;
  int late_call = 0;
};

// The reconciler's loop around the real planner.
class Operator {
 public:
  Operator(World& world, Planner planner) : world_(world), planner_(std::move(planner)) {}

  // Reconciles once, and lets time pass: more of it the longer nothing happens.
  void run_once();
  // Nothing of the operator's own is under way.
  [[nodiscard]] bool is_at_rest() const { return late_.empty() && world_.now >= returns_at_; }
  void crash(Duration downtime);

  Mishaps mishaps;
  // Called wherever the world could change under the operator.
  std::function<void()> meanwhile = [] {};
  // It crashes in place of the call with this number.
  int fatal_call = -1;

  int calls = 0;
  int writes = 0;  // all but hashing, which changes nothing
  plan::Decision decision;
  std::vector<std::string> deeds;  // the actions that succeeded, of steps that are not quiet

 private:
  struct LateCall {
    Time due;
    Call call;
    Moment decided;
    std::string what;
  };
  struct Failure {
    Error error;
    int count = 0;
    Time cools_at;
  };
  struct Crash {};

  // Returns whether a step succeeded.
  bool reconcile();
  bool reconcile_from_stale_cache();
  bool write_status(const plan::Observation& seen, const api::ClusterStatus& status);
  void write_member_statuses(const plan::Observation& seen);
  [[nodiscard]] api::ClusterStatus status_for(const plan::Observation& seen) const;
  bool execute(const plan::Step& step, const plan::Observation& seen, const Preconditions& read, const Moment& decided);
  Status make_call(const Call& call, const Moment& decided, const std::string& what);
  Status apply(const Call& call, const Moment& decided, const std::string& what);
  void survive_until_next_call();
  void pass_time(Duration stride);

  World& world_;
  Planner planner_;
  std::optional<plan::Observation> cache_;
  std::map<std::string, Failure> failures_;
  std::vector<LateCall> late_;
  int fencing_tokens_ = 0;
  Time returns_at_;
  Duration stride_ = 1s;
  std::string last_wait_;
};

}  // namespace quorate::sim
