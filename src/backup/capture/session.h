#pragma once

#include <atomic>
#include <thread>

#include "backup/capture/session_context.h"

namespace quorate::capture {

// Capture for as long as one member leads one etcd cluster, into one store.
class Session {
 public:
  Session(const api::CaptureOrder& order, std::shared_ptr<const etcd::Client> etcd, uint64_t cluster_id,
          const RevisionTimeline& timeline, const Timing& timing, const Log& log);
  ~Session();

  // False if that order, or that etcd, needs a new session.
  bool follow(const api::CaptureOrder& order, const etcd::Client& etcd, uint64_t cluster_id);
  // Call it until it is true. Meanwhile what has been watched is stored, if that takes only a few seconds.
  bool wind_down();
  // Changes up to this revision do not wait for their period.
  void hurry(int64_t revision) { context_.urgent_revision = revision; }
  [[nodiscard]] api::StoreReport report(Time now) const;

 private:
  void run();
  Status prepare();

  SessionContext context_;
  std::stop_source ending_;
  std::stop_source abandoning_;  // cuts off the store's calls
  std::optional<std::chrono::steady_clock::time_point> last_moment_;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace quorate::capture
