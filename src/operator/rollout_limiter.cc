#include "operator/rollout_limiter.h"

#include "api/codec.h"

namespace quorate::operate {

void RolloutLimiter::note(const std::string& key, const json::value& cluster) {
  std::vector<std::string> invalid;
  const api::ClusterStatus ledger = api::read_cluster(cluster, invalid).status;
  const auto& good = ledger.last_known_good;
  const std::scoped_lock lock(mutex_);
  rolling_.erase(key);
  if (ledger.patch_to.known() || (ledger.agent_image == agent_image_ && good && good->agent_image != agent_image_)) {
    rolling_.insert(key);
  }
  for (auto& [change, keys] : broken_) keys.erase(key);
  for (const auto& rejection : {ledger.rejected_agent, ledger.rejected_patch}) {
    if (rejection) broken_[rejection->change].insert(key);
  }
  if (cluster.is_null() || rolling_.contains(key)) admitted_.release(key);
}

bool RolloutLimiter::has_room_locked(const std::string& key, const std::string& change, Time now) {
  admitted_.lapse(now);
  const auto broken = broken_.find(change);
  if (broken != broken_.end() && !broken->second.empty() && !broken->second.contains(key)) return false;
  return admitted_.holds(key) || admitted_.has_room(rolling_.size());
}

bool RolloutLimiter::has_room(const std::string& key, const std::string& change, Time now) {
  const std::scoped_lock lock(mutex_);
  return has_room_locked(key, change, now);
}

bool RolloutLimiter::take(const std::string& key, const std::string& change, Time now) {
  const std::scoped_lock lock(mutex_);
  if (!has_room_locked(key, change, now)) return false;
  admitted_.hold(key, now);
  return true;
}

}  // namespace quorate::operate
