#include "operator/loop/action_backoff.h"

#include <algorithm>
#include <utility>

namespace quorate::operate {
namespace {

constexpr Duration kPatience = 20s;
constexpr Duration kFirstPause = 500ms;
constexpr Duration kLongestPause = 15s;
// Such as for a learner that is catching up.
constexpr Duration kLongestRoutinePause = 4s;
constexpr Duration kAbandonedAfter = 3s;

bool is_routine(const Error& error) {
  return error.code == Code::EtcdNotReady || error.code == Code::Conflict || error.code == Code::AlreadyExists ||
         error.code == Code::Cancelled;
}

}  // namespace

bool ActionBackoff::note(const std::string& key, const Error& error, Time now) {
  Entry& entry = entries_.try_emplace(key, Entry{error, now, now}).first->second;
  entry.error = error;
  entry.retry_at = now;
  if (is_routine(error) && now - entry.first < kPatience) return false;
  entry.retry_at +=
      std::min(kFirstPause * (1 << std::min(entry.told, 8)), is_routine(error) ? kLongestRoutinePause : kLongestPause);
  ++entry.told;
  return true;
}

void ActionBackoff::update(int64_t generation, Time now) {
  if (std::exchange(generation_, generation) != generation) entries_.clear();
  std::erase_if(entries_, [&](const auto& entry) { return now - entry.second.retry_at > kAbandonedAfter; });
}

std::set<std::string> ActionBackoff::backing_off(Time now) const {
  std::set<std::string> keys;
  for (const auto& [key, entry] : entries_) {
    if (now < entry.retry_at) keys.insert(key);
  }
  return keys;
}

std::vector<Error> ActionBackoff::errors() const {
  std::vector<Error> errors;
  for (const auto& [key, entry] : entries_) {
    if (entry.told > 0) errors.push_back(entry.error);
  }
  return errors;
}

std::optional<Error> ActionBackoff::error_of(const std::string& key) const {
  const auto entry = entries_.find(key);
  if (entry == entries_.end() || entry->second.told == 0) return std::nullopt;
  return entry->second.error;
}

}  // namespace quorate::operate
