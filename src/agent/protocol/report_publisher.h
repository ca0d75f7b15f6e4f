#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "api/report.h"

namespace quorate::protocol {

// More has changed than the counters, which every write to etcd moves.
bool is_news(const api::Report& report, const api::Report& earlier);

// Holds an agent's newest report, and decides which reports are worth sending unasked. Safe to use from any thread.
class ReportPublisher {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  struct Posting {
    api::Report report;
    uint64_t sequence = 0;       // grows with every change
    uint64_t announcements = 0;  // grows with every change that followers should hear of
    Instant posted;
  };

  // A change of nothing but counters and sizes is announced at most once in this long.
  static constexpr Duration kCounterInterval = 3s;

  void post(api::Report report, Instant now);
  [[nodiscard]] Posting read() const;
  // The newest posting, once there are more announcements than `heard`; nothing if `limit` passes first.
  [[nodiscard]] std::optional<Posting> await(uint64_t heard, Duration limit) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable announced_;
  Posting posting_;
  Instant last_announcement_;
  bool unannounced_ = false;
};

}  // namespace quorate::protocol
