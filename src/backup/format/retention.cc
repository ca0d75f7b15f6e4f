#include "backup/format/retention.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

namespace quorate::backup {
namespace {

const Verification* newest_verification(const History& history) {
  const Verification* newest = nullptr;
  for (const Verification& verification : history.verifications) {
    if (std::ranges::count(history.fulls, verification.full.key, &FullObject::key) > 0) newest = &verification;
  }
  return newest;
}

Time last_activity(const History& history) {
  Time last = history.heartbeat_modified.value_or(Time());
  for (const FullObject& full : history.fulls) last = std::max(last, full.time);
  for (const DeltaObject& delta : history.deltas) last = std::max(last, delta.last_time);
  return last;
}

// The full from which the moment `cutoff` is restored.
const FullObject* first_needed_full(const History& history, Time cutoff) {
  const FullObject* first = history.fulls.empty() ? nullptr : &history.fulls.front();
  for (const FullObject& full : history.fulls) {
    if (full.time > cutoff) break;
    first = &full;
  }
  return first;
}

// The first of a period stays the first as time passes. Periods with no full do not count, so a pause loses none.
std::set<std::string> fulls_to_keep(const Catalog& catalog, const api::Keep& keep) {
  using namespace std::chrono;
  std::set<std::string> keys;
  const auto keep_first_of = [&](int count, auto start_of_period) {
    std::map<sys_days, const FullObject*> firsts;
    for (const History& history : catalog.histories) {
      for (const FullObject& full : history.fulls) {
        const FullObject*& first = firsts[start_of_period(floor<days>(full.time))];
        if (first == nullptr || full.time < first->time) first = &full;
      }
    }
    for (auto period = firsts.rbegin(); period != firsts.rend() && count-- > 0; ++period)
      keys.insert(period->second->key);
  };
  keep_first_of(keep.daily, [](sys_days date) { return date; });
  keep_first_of(keep.weekly, [](sys_days date) { return date - (weekday(date) - Monday); });
  keep_first_of(keep.monthly, [](sys_days date) { return date - (year_month_day(date).day() - day(1)); });
  return keys;
}

// `first` is the oldest full that stays, with all after it; `verified` is a chain that stays too. Either may be null.
Expiry collect(const History& history, const FullObject* first, const Verification* verified, Time cutoff) {
  std::vector<std::string> keys;
  for (const Verification& verification : history.verifications) {
    if (&verification != verified) keys.push_back(verification.key);
  }
  for (const FullObject& full : history.fulls) {
    if (&full == first) break;
    if (verified == nullptr || full.key != verified->full.key) keys.push_back(full.key);
  }
  const int64_t needed_after = first != nullptr ? first->revision : std::numeric_limits<int64_t>::max();
  return {&history, std::move(keys), needed_after, cutoff, verified};
}

}  // namespace

bool Expiry::covers(const DeltaObject& delta) const {
  const bool is_verified = verified != nullptr && delta.last_revision > verified->full.revision &&
                           delta.first_revision <= verified->revision;
  return delta.last_revision <= needed_after && delta.last_time <= cutoff && !is_verified;
}

bool Expiry::may_cover_deltas() const {
  return std::ranges::any_of(history->deltas, [&](const DeltaObject& delta) {
    return delta.first_revision <= needed_after && delta.first_time <= cutoff;
  });
}

std::vector<Expiry> find_expired(const Catalog& catalog, Duration retention, const api::Keep& keep, Time now) {
  const Time cutoff = now - retention;
  const History* newest_with_full = nullptr;
  const Verification* newest_verified = nullptr;
  for (const History& history : catalog.histories) {
    if (!history.fulls.empty()) newest_with_full = &history;
    const Verification* verified = newest_verification(history);
    if (verified != nullptr && (newest_verified == nullptr || verified->time >= newest_verified->time)) {
      newest_verified = verified;
    }
  }

  std::vector<Expiry> expired;
  for (const History& history : catalog.histories) {
    const Verification* verified = newest_verification(history);
    const bool is_superseded = newest_with_full != nullptr && &history < newest_with_full;
    if (is_superseded && last_activity(history) < cutoff) {
      if (verified != newest_verified) verified = nullptr;
      expired.push_back(collect(history, nullptr, verified, cutoff));
      expired.back().heartbeat = history.heartbeat_modified && verified == nullptr;
    } else if (!history.fulls.empty()) {
      expired.push_back(collect(history, first_needed_full(history, cutoff), verified, cutoff));
    }
  }
  const std::set<std::string> kept = fulls_to_keep(catalog, keep);
  for (Expiry& expiry : expired) {
    // The heartbeat tells whose they are.
    if (std::erase_if(expiry.keys, [&](const std::string& key) { return kept.contains(key); }) > 0)
      expiry.heartbeat = false;
  }
  return expired;
}

}  // namespace quorate::backup
