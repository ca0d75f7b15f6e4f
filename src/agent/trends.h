#pragma once

#include <deque>

#include "lib/base/scrape.h"
#include "lib/base/time.h"

namespace quorate::agent {

// How fast etcd's database grows and its log syncs, from looks at regular times.
class Trends {
 public:
  static constexpr Duration kPeriod = 30s;

  // `page` is etcd's metrics.
  void note(Time now, int64_t size_in_use, std::string_view page);

  // In bytes an hour.
  [[nodiscard]] int64_t growth() const;
  // The 99th percentile. While there are too few syncs to tell, it stays what it was.
  [[nodiscard]] Duration sync_latency() const { return sync_latency_; }

 private:
  std::deque<std::pair<Time, int64_t>> sizes_;
  std::deque<metrics::Scrape> syncs_;
  Duration sync_latency_{};
};

}  // namespace quorate::agent
