#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "lib/base/json.h"
#include "lib/base/time.h"
#include "operator/slots.h"

namespace quorate::operate {

// Limits how many clusters take a new agent or a new patch of etcd at once, and keeps one that has broken a cluster
// from all others. A `change` is the agent's image or etcd's release. Thread-safe.
class RolloutLimiter {
 public:
  RolloutLimiter(std::string agent_image, int limit)
      : agent_image_(std::move(agent_image)), admitted_(limit, kAdmissionLasts) {}

  // `cluster` is null for one that is gone.
  void note(const std::string& key, const json::value& cluster);
  [[nodiscard]] bool has_room(const std::string& key, const std::string& change, Time now);
  // Holds a place until note() shows the cluster rolling.
  [[nodiscard]] bool take(const std::string& key, const std::string& change, Time now);

 private:
  // If the write that follows an admission is lost, the place must not be.
  static constexpr Duration kAdmissionLasts = 60s;

  bool has_room_locked(const std::string& key, const std::string& change, Time now);

  const std::string agent_image_;

  std::mutex mutex_;
  std::set<std::string> rolling_;
  std::map<std::string, std::set<std::string>> broken_;  // the clusters, by change
  Slots admitted_;                                       // those that are not yet seen to roll
};

}  // namespace quorate::operate
