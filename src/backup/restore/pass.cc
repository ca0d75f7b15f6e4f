#include "backup/restore/pass.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "backup/restore/meter.h"

namespace quorate::restore {
namespace {

// Small deltas wait on the store. Large ones wait on the processor, and each one read early spools more in vain.
constexpr int kReadersOfSmallDeltas = 4;
constexpr int kReadersOfLargeDeltas = 2;
constexpr int64_t kLargeDelta = 8 << 20;

// What the threads of one pass share.
class Crew {
 public:
  Crew(const Archive& archive, Format format, const std::vector<backup::DeltaObject>& deltas, int64_t target,
       merge::Merge* merge, const Options& options)
      : archive_(archive),
        format_(format),
        deltas_(deltas),
        target_(target),
        merge_(merge),
        meter_(options, "reading the deltas"),
        left_(std::ssize(deltas)) {
    for (const backup::DeltaObject& delta : deltas) revisions_ += delta.last_revision - delta.first_revision + 1;
  }

  void add_base() {
    if (merge_ != nullptr) note(merge_->add_base([this](int64_t, int64_t) { return check_running(); }));
  }

  void read_deltas() {
    backup::Delta buffer;
    for (int64_t index = --left_; index >= 0 && check_running(); index = --left_) {
      const backup::DeltaObject& delta = deltas_[index];
      const Status read = read_delta(delta, buffer);
      if (!read && is_flaw(read.error())) {
        const std::scoped_lock lock(mutex_);
        pass_.flaws.emplace(delta.key, read.error());
      } else {
        note(read);
      }
    }
  }

  Result<Pass> outcome() && {
    QUORATE_TRY(failure_);
    QUORATE_TRY(meter_.check_running());
    return std::move(pass_);
  }

 private:
  Status read_delta(const backup::DeltaObject& delta, backup::Delta& buffer) {
    std::optional<merge::Merge::Feed> feed;
    if (merge_ != nullptr) feed.emplace(*merge_);
    int64_t revision = 0;
    return archive_.read_delta(format_, delta, buffer, [&](const merge::Change& change) -> Status {
      if (std::exchange(revision, change.entry.mod_revision) != change.entry.mod_revision) {
        QUORATE_TRY(check_running());
        QUORATE_TRY(meter_.report(++done_, revisions_));
      }
      if (revision == target_) {
        const std::scoped_lock lock(mutex_);
        pass_.time = change.time;
      }
      return feed ? feed->add(change) : Status();
    });
  }

  Status check_running() const {
    if (has_failed_) return Error{Code::Cancelled, "restore", "another part failed"};
    return meter_.check_running();
  }

  void note(const Status& status) {
    if (!status && !has_failed_.exchange(true)) failure_ = status;
  }

  const Archive& archive_;
  const Format format_;
  const std::vector<backup::DeltaObject>& deltas_;
  const int64_t target_;
  merge::Merge* const merge_;
  Meter meter_;
  int64_t revisions_ = 0;
  std::atomic<int64_t> left_;
  std::atomic<int64_t> done_ = 0;
  std::atomic<bool> has_failed_ = false;
  Status failure_;  // the first
  std::mutex mutex_;
  Pass pass_;
};

}  // namespace

Result<Pass> run_pass(const Archive& archive, Format format, const std::vector<backup::DeltaObject>& deltas,
                      int64_t target, merge::Merge* merge, const Options& options) {
  int64_t bytes = 0;
  for (const backup::DeltaObject& delta : deltas) bytes += delta.size;
  const int readers = bytes > kLargeDelta * std::ssize(deltas) ? kReadersOfLargeDeltas : kReadersOfSmallDeltas;
  Crew crew(archive, format, deltas, target, merge, options);
  {
    std::vector<std::jthread> others(readers - 1);
    for (std::jthread& other : others) other = std::jthread([&] { crew.read_deltas(); });
    crew.add_base();
    crew.read_deltas();
  }
  return std::move(crew).outcome();
}

}  // namespace quorate::restore
