#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/json.h"
#include "base/time.h"

namespace quorate::operate {

// Limits how many clusters take a new agent at once, and stops them all when it breaks one. Thread-safe.
class RolloutGate {
 public:
  RolloutGate(std::string agent_image, int limit) : agent_image_(std::move(agent_image)), limit_(limit) {}

  // `cluster` is null for one that is gone.
  void note(const std::string& key, const json::value& cluster);
  [[nodiscard]] bool has_room(const std::string& key, Time now);
  // Holds a place until note() shows the cluster rolling.
  [[nodiscard]] bool take(const std::string& key, Time now);

 private:
  bool has_room_locked(const std::string& key, Time now);

  const std::string agent_image_;
  const int limit_;
  std::mutex mutex_;
  std::set<std::string> rolling_;
  std::set<std::string> broken_;
  std::map<std::string, Time> admitted_;
};

}  // namespace quorate::operate
