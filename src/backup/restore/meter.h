#pragma once

#include <atomic>
#include <mutex>
#include <string_view>

#include "backup/merge/file.h"
#include "backup/restore/restore.h"

namespace quorate::restore {

// Tells the progress of one stage, about a hundred times at most, and notices a request to stop. Safe from any thread.
class Meter {
 public:
  Meter(const Options& options, std::string_view stage) : options_(options), stage_(stage) {}

  Status check_running() const {
    if (options_.stop.stop_requested()) return Error{Code::Cancelled, "restore", "it was stopped"};
    return {};
  }

  Status report(int64_t done, int64_t total) {
    if (options_.progress && done >= due_) {
      const std::scoped_lock lock(mutex_);
      if (done >= due_) {
        due_ = done >= total ? done + 1 : std::min(total, done + total / 100 + 1);
        options_.progress(stage_, done, total);
      }
    }
    return check_running();
  }

  merge::Pulse pulse() {
    return [this](int64_t done, int64_t total) { return report(done, total); };
  }

 private:
  const Options& options_;
  const std::string_view stage_;
  std::mutex mutex_;
  std::atomic<int64_t> due_ = 0;
};

}  // namespace quorate::restore
