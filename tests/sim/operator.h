#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/loop/loop.h"
#include "sim/calls.h"
#include "sim/invariants.h"

namespace quorate::sim {

using Planner = operate::Loop::Planner;

// In percent: of rounds for the first, and of calls for the others.
struct Mishaps {
  int stale_cache = 0;
  int crash = 0;
  int lost_request = 0;
  int lost_reply = 0;
  int late_call = 0;
};

// The real loop and planner, with the model for their I/O and their clock.
class Operator final : operate::LoopIo {
 public:
  Operator(World& world, Planner planner) : world_(world), planner_(std::move(planner)) { start(); }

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
  // The next call of this action gets no reply, and arrives as late as a call can. Its earlier calls may be let
  // through.
  std::string late_action;
  int calls_before_late_one = 0;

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
  struct Crash {};

  [[nodiscard]] Time now() const override { return world_.now; }
  Result<Sight> observe(operate::Freshness freshness) override;
  void write_member_statuses(const std::map<size_t, api::MemberStatus>& changed) override;
  Status write_status(const api::ClusterStatus& status) override;
  std::vector<Status> execute(const plan::Step& step) override;
  void on_round(const operate::Round& round) override;

  void start() { loop_.emplace(static_cast<LoopIo&>(*this), planner_); }
  Status make_call(const Call& call, const Moment& decided, const std::string& what);
  Status apply(const Call& call, const Moment& decided, const std::string& what);
  void survive_until_next_call();
  void pass_time(Duration stride);

  World& world_;
  Planner planner_;
  std::optional<operate::Loop> loop_;
  plan::Observation seen_;
  bool is_seen_truly_ = false;  // nothing has happened since it was observed
  std::optional<Moment> decided_;
  std::optional<Preconditions> read_;
  std::optional<plan::Observation> cache_;
  std::vector<LateCall> late_;

  Time returns_at_;
  Duration stride_ = 1s;
  std::string last_wait_;
};

}  // namespace quorate::sim
