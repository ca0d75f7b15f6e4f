#pragma once

#include <map>
#include <mutex>
#include <string>

#include "lib/base/json.h"
#include "lib/base/metrics.h"
#include "plan/core/observation.h"

namespace quorate::operate {

// What the leader last saw of each cluster. It has the agents' reports, so it covers every kind of host. Thread-safe.
class Metrics {
 public:
  void lead();
  void stand_down();
  void note(const plan::Observation& seen, const api::ClusterStatus& status);
  void forget(const std::string& cluster_key);
  void count_step(api::OperationType type, bool succeeded);

  [[nodiscard]] std::string render() const;
  // The members that are in no Pod, for Prometheus's HTTP service discovery. Nothing unless this replica leads.
  [[nodiscard]] std::optional<std::string> render_targets() const;

 private:
  mutable std::mutex mutex_;
  bool leads_ = false;
  std::map<std::string, std::vector<metrics::Sample>> clusters_;
  std::map<std::string, json::array> targets_;
  std::map<std::pair<api::OperationType, bool>, int64_t> steps_;
};

}  // namespace quorate::operate
