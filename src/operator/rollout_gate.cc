#include "operator/rollout_gate.h"

#include "api/codec.h"

namespace quorate::operate {
namespace {

// If the write that follows an admission is lost, the place must not be.
constexpr Duration kAdmissionLasts = 60s;

void set_membership(std::set<std::string>& keys, const std::string& key, bool belongs) {
  if (belongs) {
    keys.insert(key);
  } else {
    keys.erase(key);
  }
}

}  // namespace

void RolloutGate::note(const std::string& key, const json::value& cluster) {
  std::vector<std::string> invalid;
  const api::ClusterStatus ledger = api::read_cluster(cluster, invalid).status;
  const bool has_new = ledger.agent_image == agent_image_;
  const std::scoped_lock lock(mutex_);
  set_membership(rolling_, key,
                 has_new && ledger.last_known_good && ledger.last_known_good->agent_image != agent_image_);
  set_membership(broken_, key, ledger.rejected_agent && ledger.rejected_agent->change == agent_image_);
  if (has_new || cluster.is_null()) admitted_.erase(key);
}

bool RolloutGate::has_room_locked(const std::string& key, Time now) {
  std::erase_if(admitted_, [&](const auto& entry) { return now - entry.second > kAdmissionLasts; });
  if (!broken_.empty() && !broken_.contains(key)) return false;
  return admitted_.contains(key) || std::ssize(rolling_) + std::ssize(admitted_) < limit_;
}

bool RolloutGate::has_room(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  return has_room_locked(key, now);
}

bool RolloutGate::take(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  if (!has_room_locked(key, now)) return false;
  admitted_[key] = now;
  return true;
}

}  // namespace quorate::operate
