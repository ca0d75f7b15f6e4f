#include "operator/creation_limiter.h"

#include <utility>

namespace quorate::operate {

void CreationLimiter::note(const std::string& key, const json::value& cluster) {
  const bool is_new = !cluster.is_null() && json::at(cluster, "/status/lastKnownGood").is_null();
  const std::scoped_lock lock(mutex_);
  if (is_new) {
    newcomers_.try_emplace(key);
  } else if (newcomers_.erase(key) > 0) {
    std::erase(line_, key);
  }
}

bool CreationLimiter::enter(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  const auto found = newcomers_.find(key);
  if (found == newcomers_.end()) return true;
  Newcomer& newcomer = found->second;
  newcomer.step_began = now;
  if (newcomer.is_in_line) return false;
  if (std::exchange(newcomer.is_slow, false)) return true;
  if (held_since_.contains(key) || (line_.empty() && held_since_.size() < places_)) {
    held_since_[key] = now;
    return true;
  }
  newcomer.is_in_line = true;
  line_.push_back(key);
  return false;
}

void CreationLimiter::end_step(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  const auto found = newcomers_.find(key);
  if (found == newcomers_.end()) return;
  Newcomer& newcomer = found->second;
  if (now - std::exchange(newcomer.step_began, now) >= kLongestStep) newcomer.is_slow = true;
  if (!newcomer.is_slow && held_since_.contains(key)) held_since_[key] = now;
}

void CreationLimiter::leave(const std::string& key, Time now) {
  end_step(key, now);
  const std::scoped_lock lock(mutex_);
  held_since_.erase(key);
}

std::vector<std::string> CreationLimiter::call_next(Time now) {
  const std::scoped_lock lock(mutex_);
  // The clock may also have been set back.
  std::erase_if(held_since_, [&](const auto& place) { return std::chrono::abs(now - place.second) >= kLongestStep; });
  std::vector<std::string> called;
  while (!line_.empty() && held_since_.size() < places_) {
    called.push_back(std::move(line_.front()));
    line_.pop_front();
    newcomers_.at(called.back()).is_in_line = false;
    held_since_[called.back()] = now;
  }
  return called;
}

}  // namespace quorate::operate
