#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/loop/action_backoff.h"
#include "plan/plan.h"

// The one reconcile loop. The operator, the commands with --local and the simulator give it their own I/O and clock.
namespace quorate::operate {

enum class Freshness { Cached, Live };

// One observation, and all that follows from it.
struct Round {
  plan::Observation& seen;
  Freshness freshness;
  Time now;
  plan::Decision decision;
  api::ClusterStatus status;
  std::vector<api::MemberStatus> member_statuses;
};

class LoopIo {
 public:
  struct Sight {
    plan::Observation* seen = nullptr;  // null if there is no such cluster; it lasts until the next observe()
    bool is_dialling = false;           // an agent has had no time to answer, so its silence means nothing yet
    bool reuses_lists = false;          // though Live, some objects were listed a few seconds ago, and watched since
  };

  virtual ~LoopIo() = default;

  [[nodiscard]] virtual Time now() const = 0;
  // Only Live can fail. It reads the objects and then asks every agent anew, so etcd's membership is never the older.
  virtual Result<Sight> observe(Freshness freshness) = 0;
  // The next observation lists everything again.
  virtual void forget_lists() {}
  // By the members' index. A failure is left to the next round.
  virtual void write_member_statuses(const std::map<size_t, api::MemberStatus>& changed) = 0;
  // Fails with Conflict if the cluster has changed since it was observed or last written.
  virtual Status write_status(const api::ClusterStatus& status) = 0;
  // Runs the actions side by side, and returns the outcome of each.
  virtual std::vector<Status> execute(const plan::Step& step) = 0;

  // Storage may round, so two statuses can differ and still need no write.
  [[nodiscard]] virtual bool is_stored_alike(const api::ClusterStatus&, const api::ClusterStatus&) const {
    return false;
  }
  [[nodiscard]] virtual bool is_stored_alike(const api::MemberStatus&, const api::MemberStatus&) const { return false; }
  // Takes a place among the clusters that may roll out a new agent or patch at once.
  virtual bool begin_rollout(const std::string& /*change*/) { return true; }
  // A large fleet's clusters take turns when they have nothing to do.
  [[nodiscard]] virtual Duration least_rest() const { return {}; }
  virtual std::string new_run_id() { return "run"; }

  // What is worth telling. None of it changes what the loop does.
  virtual void on_round(const Round& /*round*/) {}
  virtual void on_progress(const std::string& /*message*/) {}
  virtual void on_failure(const Error& /*error*/) {}
  virtual void on_degraded(const api::Condition& /*degraded*/) {}
  // `is_news` is false for a step that only repeats the last.
  virtual void on_step_ended(const plan::Step& /*step*/, bool /*succeeded*/, bool /*is_news*/) {}
};

// It keeps nothing that is needed to carry on: a new one takes up from any point.
class Loop {
 public:
  using Planner = std::function<plan::Decision(const plan::PlanContext&)>;

  explicit Loop(LoopIo& io, Planner planner = plan::plan) : io_(io), planner_(std::move(planner)) {}

  // Observes, plans, writes status, and takes at most one step. Returns how long to wait if nothing is seen to change:
  // zero after a step, and nothing if there is no such cluster.
  std::optional<Duration> turn();
  [[nodiscard]] bool has_failures() const { return !backoff_.empty(); }
  // How long to wait after a read or a write has failed.
  Duration retry_after(const Error& error);

 private:
  Round think(plan::Observation& seen, Freshness freshness);
  void add_failures(plan::Observation& seen, Time now);
  [[nodiscard]] std::map<size_t, api::MemberStatus> changed_members(const Round& round) const;
  [[nodiscard]] bool differs(const api::ClusterStatus& status, const plan::Observation& seen) const;
  [[nodiscard]] Duration delay_after(const Round& round) const;
  [[nodiscard]] bool is_too_soon(const plan::Decision& decision) const;
  std::optional<Duration> rest_on_cache();
  void report_blindness(const Error& error);
  Status write_statuses(const Round& round);
  Status write_status(plan::Observation& seen, const api::ClusterStatus& status);
  Status take(plan::Observation& seen, const plan::Step& step);

  LoopIo& io_;
  Planner planner_;
  ActionBackoff backoff_;
  std::map<std::string, api::Quantity> refused_growth_;  // by member
  bool budget_is_confirmed_ = false;
  bool has_just_stepped_ = false;
  std::string last_step_;
  Time last_step_at_;
};

}  // namespace quorate::operate
