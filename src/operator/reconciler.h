#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "lib/base/log.h"
#include "lib/kube/events.h"
#include "operator/metrics.h"
#include "operator/options.h"
#include "operator/rollout_limiter.h"
#include "operator/view.h"
#include "plan/core/decision.h"

namespace quorate::operate {

// What all reconcilers share.
struct Surroundings {
  const kube::Client& client;
  const Options& options;
  const Watches& watches;
  kube::EventRecorder& events;
  RolloutLimiter& gate;
  Topology& topology;
  Metrics& metrics;
  const std::atomic<int>& clusters;
};

// Observes, plans, writes status and acts, for one cluster. It alone writes that cluster's status.
class Reconciler {
 public:
  Reconciler(Surroundings surroundings, kube::Ref cluster, std::function<void()> on_report);

  // Takes steps until there is none to take now. Returns when to run again, or nothing once the cluster is gone.
  std::optional<Duration> run(const std::stop_token& stop, const std::function<void()>& after_step);

 private:
  // A view and all that follows from it.
  struct Round {
    View view;
    plan::Decision decision;
    api::ClusterStatus status;
    std::vector<api::MemberStatus> member_statuses;
  };

  Round think(ClusterObjects objects, Freshness freshness);
  [[nodiscard]] static bool calls_for_writes(const Round& round);
  [[nodiscard]] [[nodiscard]] Duration delay_after(const Round& round) const;
  [[nodiscard]] bool is_too_soon(const plan::Step& step);
  Status write_status(Round& round);
  Status write_cluster_status(View& view, const api::ClusterStatus& status);
  Status take(Round& round, const plan::Step& step);
  void report_blindness(const Error& error);
  void tell_of_trouble(const Round& round);
  [[nodiscard]] Log log() const { return Log().with("cluster", cluster_.key()).with("runID", run_id_); }

  Surroundings surroundings_;
  kube::Ref cluster_;
  Memory memory_;
  std::string run_id_;
  std::string last_step_;
  Time last_step_at_;
};

}  // namespace quorate::operate
