#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

#include "backup/capture/progress.h"
#include "backup/format/keyring.h"
#include "lib/base/log.h"
#include "lib/etcd/client.h"

namespace quorate::capture {

// A value that threads share, and whose changes they wait for.
template <typename Value>
class Shared {
 public:
  explicit Shared(Value value = {}) : value_(std::move(value)) {}

  [[nodiscard]] Value get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  template <typename Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change(value_);
    changed_.notify_all();
  }

  // False if the time ran out, or a stop came, first.
  template <typename Condition>
  bool wait(Duration limit, const std::stop_token& stop, Condition condition) const {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, stop, limit, [&] { return condition(value_); });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  Value value_;
};

// What the threads of one session work with. Only `progress` and `urgent_revision` change once they run.
struct SessionContext {
  std::shared_ptr<const etcd::Client> etcd;
  uint64_t cluster_id = 0;
  const RevisionTimeline& timeline;
  Timing timing;
  Log log;
  Shared<Progress> progress;
  std::shared_ptr<stores::Store> store;
  backup::Keyring keyring;
  backup::History history;       // its name alone
  backup::History newest_known;  // the name of the store's newest history, when the session began
  // Deltas up to here do not wait for their period, so that a new full joins the chain at once.
  std::atomic<int64_t> urgent_revision = 0;

  // etcd's revision, by a linearizable read. An etcd that is no longer the one whose history is being written fails
  // with OtherCluster, and makes the session obsolete.
  Result<int64_t> revision();
  // Sets the warning from the failure, or clears it.
  void warn(Warning kind, std::string_view consequence, const Status& outcome);
};

}  // namespace quorate::capture
