#include "operator/creation_limiter.h"

#include <utility>

namespace quorate::operate {

void CreationLimiter::note(const std::string& key, const json::value& cluster) {
  const bool is_new = !cluster.is_null() && json::integer(cluster, "/status/appliedGeneration") == 0;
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
  if (slots_.holds(key) || (line_.empty() && slots_.has_room())) {
    slots_.hold(key, now);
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
  if (!newcomer.is_slow && slots_.holds(key)) slots_.hold(key, now);
}

void CreationLimiter::leave(const std::string& key, Time now) {
  end_step(key, now);
  const std::scoped_lock lock(mutex_);
  slots_.release(key);
}

std::vector<std::string> CreationLimiter::call_next(Time now) {
  const std::scoped_lock lock(mutex_);
  slots_.lapse(now);
  std::vector<std::string> called;
  while (!line_.empty() && slots_.has_room()) {
    called.push_back(std::move(line_.front()));
    line_.pop_front();
    newcomers_.at(called.back()).is_in_line = false;
    slots_.hold(called.back(), now);
  }
  return called;
}

}  // namespace quorate::operate
