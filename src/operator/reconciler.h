#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "lib/base/log.h"
#include "lib/kube/events.h"
#include "operator/failover.h"
#include "operator/loop/loop.h"
#include "operator/metrics.h"
#include "operator/options.h"
#include "operator/rollout_limiter.h"
#include "operator/view.h"

namespace quorate::operate {

// What all reconcilers share.
struct Surroundings {
  const kube::Client& client;
  const Options& options;
  const Watches& watches;
  kube::EventRecorder& events;
  RolloutLimiter& rollouts;
  Topology& topology;
  Metrics& metrics;
  Failover& failover;
  const std::atomic<int>& clusters;
};

// The loop's I/O for one cluster: the API server, the agents, Events and metrics. It alone writes that cluster's
// status.
class Reconciler final : LoopIo {
 public:
  Reconciler(Surroundings surroundings, kube::Ref cluster, std::function<void()> on_report);

  // Takes steps until there is none to take now. Returns when to run again, or nothing once the cluster is gone.
  std::optional<Duration> run(const std::stop_token& stop, const std::function<void()>& after_step);

 private:
  [[nodiscard]] Time now() const override { return wall_clock(); }
  Result<Sight> observe(Freshness freshness) override;
  void forget_lists() override { recent_lists_.forget_all(); }
  void write_member_statuses(const std::map<size_t, api::MemberStatus>& changed) override;
  Status write_status(const api::ClusterStatus& status) override;
  std::vector<Status> execute(const plan::Step& step) override;
  [[nodiscard]] bool is_stored_alike(const api::ClusterStatus& one, const api::ClusterStatus& other) const override;
  [[nodiscard]] bool is_stored_alike(const api::MemberStatus& one, const api::MemberStatus& other) const override;
  bool begin_rollout(const std::string& change) override;
  [[nodiscard]] Duration least_rest() const override;
  std::string new_run_id() override;
  void on_round(const Round& round) override;
  void on_progress(const std::string& message) override { log().info(message); }
  void on_failure(const Error& error) override { log().warn(error.message()); }
  void on_degraded(const api::Condition& degraded) override;
  void on_step_ended(const plan::Step& step, bool succeeded, bool is_news) override;

  std::optional<Duration> settle_orphans();
  [[nodiscard]] Log log() const { return Log().with("cluster", cluster_.key()).with("runID", run_id_); }

  Surroundings surroundings_;
  kube::Ref cluster_;
  Memory memory_;
  RecentLists recent_lists_;
  Loop loop_{*this};
  std::string run_id_;
  std::unique_ptr<View> view_;  // only while run() lasts, since a fleet's would add up
  std::stop_token stop_;
};

}  // namespace quorate::operate
