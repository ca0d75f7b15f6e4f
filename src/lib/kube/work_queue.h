#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "lib/base/log.h"
#include "lib/base/time.h"

namespace quorate::kube {

struct WorkQueueOptions {
  size_t max_workers = 64;
  Duration idle_timeout = 30s;  // a worker with nothing to do ends after this
  Log log;
};

// Runs `work` for each key that is added, never twice at once for one key. A thread is started whenever a key finds
// every worker busy, so a stuck key delays no other. Thread-safe.
class WorkQueue {
 public:
  // An exception from `work` is logged, and its key is tried again after a while.
  using Work = std::function<void(const std::string& key, const std::stop_token& stop)>;

  explicit WorkQueue(Work work, WorkQueueOptions options = {});
  ~WorkQueue();

  // A key that is waiting is not added twice; one that is being worked on runs once more afterwards.
  void add(const std::string& key);
  // A key has one timer, and the earliest wins. add() leaves it running.
  void add_after(const std::string& key, Duration delay);
  // Drops what waits, stops the token and waits for running work. Later keys are ignored. Not for `work` to call.
  void shut_down();

  [[nodiscard]] size_t waiting() const;
  [[nodiscard]] size_t workers() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace quorate::kube
