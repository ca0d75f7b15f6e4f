#include "capture/deltas.h"

#include <thread>

#include "backup/delta.h"
#include "base/format.h"
#include "etcd/watch.h"
#include "net/deadline.h"

namespace quorate::capture {
namespace {

using net::Clock;

constexpr Duration kReadWait = 100ms;
// How long a watch is left unread before it is closed, so that etcd holds nothing for it.
constexpr Duration kLongestPause = 2s;
constexpr Duration kLongestDrain = 1s;
// A watch that stays silent for this long while etcd moves on is opened anew.
constexpr Duration kLongestWatchSilence = 30s;

// Stores one delta at a time on a thread of its own, and tries until it succeeds or `stop` is requested.
class Uploader {
 public:
  Uploader(Workplace& place, const std::stop_token& stop)
      : place_(place), stop_(stop), thread_([this](const std::stop_token& end) { run(end); }) {}

  bool await_idle(Duration limit, const std::stop_token& stop) const {
    return slot_.wait(limit, stop, [](const auto& delta) { return delta == nullptr; });
  }
  // Only when it is idle.
  void begin(backup::DeltaWriter delta) {
    slot_.update([&](auto& slot) { slot = std::make_shared<const backup::DeltaWriter>(std::move(delta)); });
  }
  // A later delta would then leave a hole.
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

 private:
  void run(const std::stop_token& end) {
    while (!end.stop_requested()) {
      if (!slot_.wait(1h, end, [](const auto& delta) { return delta != nullptr; })) continue;
      has_given_up_ = !store(*slot_.get());
      slot_.update([](auto& slot) { slot.reset(); });
    }
  }

  bool store(const backup::DeltaWriter& delta) {
    for (Duration retry = place_.timing.first_retry;; retry = std::min(2 * retry, place_.timing.grace / 2)) {
      const bool is_last_try = stop_.stop_requested();
      const auto object = backup::write_delta(*place_.store, place_.history, place_.keyring, delta);
      if (object) {
        place_.progress.update([&](Progress& progress) { progress.note_delta(*object); });
        return true;
      }
      place_.log.warn("a delta failed: " + object.error().message());
      place_.progress.update([&](Progress& progress) { progress.delta_failure = object.error(); });
      if (is_last_try) return false;
      net::sleep_for(retry, stop_);
    }
  }

  Workplace& place_;
  std::stop_token stop_;
  Shared<std::shared_ptr<const backup::DeltaWriter>> slot_;
  std::atomic<bool> has_given_up_ = false;
  std::jthread thread_;
};

class Recorder {
 public:
  Recorder(Workplace& place, const std::stop_token& stop)
      : place_(place), stop_(stop), uploader_(place, stop), watched_(place.progress.get().stored) {}

  void run() {
    while (!stop_.stop_requested()) {
      const Status outcome = watch();
      if (!outcome) place_.log.warn("the watch broke: " + outcome.error().message());
      flush();
      const Status mended = outcome.failed_with("Compacted") ? skip_ahead(outcome.error().cause) : outcome;
      if (mended || stop_.stop_requested()) continue;
      place_.progress.update([&](Progress& progress) { progress.delta_failure = mended.error(); });
      net::sleep_for(place_.timing.first_retry, stop_);
    }
    flush();
  }

 private:
  // Until it breaks or is stopped, or the store is too slow for it.
  Status watch() {
    const auto revision = place_.revision();
    QUORATE_TRY(revision);
    place_.progress.update([](Progress& progress) { progress.delta_failure.reset(); });
    if (*revision - watched_ > place_.timing.longest_backlog) {
      return Error{"Compacted", "watch", "they were too many to read back without slowing etcd"};
    }
    etcd::Watch stream(*place_.etcd, {place_.cluster_id, watched_});
    const etcd::Watch::Handler on_revision = [this](int64_t number, auto events) { add(number, events); };
    lease_lookup_ = {};
    for (auto last_heard = Clock::now(); !stop_.stop_requested();) {
      const auto heard = stream.read(kReadWait, on_revision);
      QUORATE_TRY(heard);
      QUORATE_TRY(lease_lookup_);
      const auto now = Clock::now();
      if (*heard || !place_.trail.first_seen(watched_ + 1)) last_heard = now;
      if (now - last_heard > kLongestWatchSilence) return Error{"Timeout", "watch", "etcd moves on, and tells nothing"};
      if (!hand_over_if_due(now)) return {};
    }
    return drain(stream, on_revision);
  }

  // Takes what etcd has already accepted.
  Status drain(etcd::Watch& stream, const etcd::Watch::Handler& on_revision) {
    const auto position = place_.etcd->position(kLongestDrain);
    const net::Deadline deadline(kLongestDrain);
    while (deadline.check() && !open_.full() && (!position || watched_ < position->revision)) {
      const auto heard = stream.read(kReadWait, on_revision);
      QUORATE_TRY(heard);
      if (!*heard && !position) break;
    }
    return {};
  }

  void add(int64_t number, std::span<const etcd::Event> events) {
    if (open_.empty()) due_ = Clock::now() + place_.progress.get().order.delta_period;
    changes_.clear();
    for (const etcd::Event& event : events) changes_.push_back({event.deleted, event.bytes});
    open_.add({number, place_.trail.first_seen(number).value_or(wall_clock()), changes_});
    watched_ = number;
    for (const etcd::Event& event : events) {
      if (event.lease != 0 && !open_.leases().contains(event.lease)) open_.leases()[event.lease] = ttl_of(event.lease);
    }
  }

  // Asked at once, since a short lease may not outlive the delta, and again for each delta, since an ID can be reused.
  int64_t ttl_of(int64_t id) {
    if (lease_lookup_) {
      const auto lease = place_.etcd->lease(id, kEtcdLimit);
      if (lease && *lease) return (*lease)->granted;
      lease_lookup_ = lease;
    }
    const auto earlier = earlier_leases_.find(id);
    return earlier == earlier_leases_.end() ? 0 : earlier->second;
  }

  // False if the delta is full and must still wait.
  bool hand_over_if_due(Clock::time_point now) {
    const int64_t urgent = place_.urgent_revision;
    const bool is_urgent = open_.extent().first_revision <= urgent && urgent <= watched_;
    if (open_.empty() || !(open_.full() || is_urgent || now >= due_)) return true;
    if (!uploader_.await_idle(open_.full() ? kLongestPause : 0ms, stop_)) return !open_.full();
    hand_over();
    return true;
  }

  void hand_over() {
    if (open_.empty() || uploader_.has_given_up()) return;
    earlier_leases_ = open_.leases();
    uploader_.begin(std::exchange(open_, {}));
  }

  // Returns once all is stored. Only after a stop can the uploader give up instead.
  void flush() {
    const auto await_uploader = [&] {
      while (!uploader_.await_idle(1h, {})) {
      }
    };
    await_uploader();
    hand_over();
    await_uploader();
  }

  Status skip_ahead(const std::string& cause) {
    const auto revision = place_.revision();
    QUORATE_TRY(revision);
    place_.progress.update([&](Progress& progress) {
      // A full that is already stored may bridge it.
      watched_ = progress.newest && progress.newest->revision > watched_ ? progress.newest->revision : *revision;
      progress.note_gap(watched_, cause);
    });
    return {};
  }

  Workplace& place_;
  std::stop_token stop_;
  Uploader uploader_;
  int64_t watched_;
  backup::DeltaWriter open_;
  Clock::time_point due_;
  std::vector<backup::Change> changes_;
  backup::Leases earlier_leases_;
  Status lease_lookup_;  // after a failure, the rest of a message does not wait for etcd
};

}  // namespace

void record_deltas(Workplace& place, const std::stop_token& stop) { Recorder(place, stop).run(); }

}  // namespace quorate::capture
