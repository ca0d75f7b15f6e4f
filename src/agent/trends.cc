#include "agent/trends.h"

#include "api/values.h"

namespace quorate::agent {
namespace {

constexpr const char* kSyncs = "etcd_disk_wal_fsync_duration_seconds";
constexpr double kFewestSyncs = 100;

}  // namespace

void Trends::note(Time now, int64_t size_in_use, std::string_view page) {
  sizes_.emplace_back(now, size_in_use);
  while (now - sizes_.front().first > 1h) sizes_.pop_front();

  syncs_.emplace_back(page, kSyncs);
  if (std::ssize(syncs_) > 5min / kPeriod) syncs_.pop_front();
  const metrics::Scrape lately = sync_latency_ == 0s ? syncs_.back() : syncs_.back().since(syncs_.front());
  if (sync_latency_ != 0s && lately.sum(std::string(kSyncs) + "_count") < kFewestSyncs) return;
  sync_latency_ =
      std::chrono::round<Duration>(std::chrono::duration<double>(lately.quantile(kSyncs, 0.99).value_or(0)));
}

int64_t Trends::growth() const {
  if (sizes_.empty()) return 0;
  const Duration span = sizes_.back().first - sizes_.front().first;
  const int64_t change = sizes_.back().second - sizes_.front().second;
  // A few pages come and go with any write.
  return std::abs(change) < api::kMebibyte || span <= 0s ? 0 : change * Duration(1h).count() / span.count();
}

}  // namespace quorate::agent
