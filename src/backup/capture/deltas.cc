#include "backup/capture/deltas.h"

#include <thread>

#include "backup/format/delta.h"
#include "lib/base/cgroup.h"
#include "lib/base/format.h"
#include "lib/etcd/watch.h"
#include "lib/net/deadline.h"

namespace quorate::capture {
namespace {

using net::Clock;

constexpr Duration kReadWait = 100ms;
// How long a watch is left unread before it is closed, so that etcd holds nothing for it.
constexpr Duration kLongestPause = 2s;
constexpr Duration kLongestDrain = 1s;
// A watch that stays silent for this long while etcd moves on is opened anew.
constexpr Duration kLongestWatchSilence = 30s;
// So many revisions fit in memory, however large they are.
constexpr int64_t kShortBacklog = 16;
constexpr Duration kShortCatchUp = 500ms;
// With more deletes than this in a backlog, or this long a silence, fragments cost etcd too much.
constexpr int64_t kMassDelete = 5000;
constexpr Duration kLongestFragment = 8s;
// One revision comes as one message, and takes this much for each key that it deletes.
constexpr int64_t kMemoryForADelete = 200;
constexpr int64_t kMemoryForARevision = int64_t{256} << 20;

constexpr size_t kLeasesAskedAtOnce = 256;

// Stores one delta at a time on a thread of its own, and tries until it succeeds or `stop` is requested.
class Uploader {
 public:
  Uploader(SessionContext& context, const std::stop_token& stop)
      : context_(context), stop_(stop), thread_([this](const std::stop_token& end) { run(end); }) {}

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
    for (Duration retry = context_.timing.first_retry;; retry = std::min(2 * retry, context_.timing.grace / 2)) {
      const bool is_last_try = stop_.stop_requested();
      const auto object = backup::write_delta(*context_.store, context_.history, context_.keyring, delta);
      if (object) {
        context_.progress.update([&](Progress& progress) { progress.note_delta(*object); });
        return true;
      }
      context_.log.warn("a delta failed: " + object.error().message());
      context_.progress.update([&](Progress& progress) { progress.delta_failure = object.error(); });
      if (is_last_try) return false;
      net::sleep_for(retry, stop_);
    }
  }

  SessionContext& context_;
  std::stop_token stop_;
  Shared<std::shared_ptr<const backup::DeltaWriter>> slot_;
  std::atomic<bool> has_given_up_ = false;
  std::jthread thread_;
};

class Recorder {
 public:
  Recorder(SessionContext& context, const std::stop_token& stop)
      : context_(context), stop_(stop), uploader_(context, stop), watched_(context.progress.get().stored) {}

  void run() {
    while (!stop_.stop_requested()) {
      const Status outcome = watch();
      if (!outcome) context_.log.warn("the watch broke: " + outcome.error().message());
      if (!std::exchange(reopens_, false)) flush();
      const Status repaired = outcome.failed_with(Code::Compacted) ? skip_ahead(outcome.error().cause) : outcome;
      if (repaired || stop_.stop_requested()) continue;
      context_.progress.update([&](Progress& progress) { progress.delta_failure = repaired.error(); });
      net::sleep_for(context_.timing.first_retry, stop_);
    }
    flush();
  }

 private:
  // Until it breaks or is stopped, or the store is too slow for it.
  Status watch() {
    const auto revision = context_.revision();
    QUORATE_TRY(revision);
    context_.progress.update([](Progress& progress) { progress.delta_failure.reset(); });
    if (*revision - watched_ > context_.timing.longest_backlog) {
      return Error{Code::Compacted, "watch", "they were too many to read back without slowing etcd"};
    }
    const int64_t deleted = *revision > watched_ ? deleted_up_to(*revision) : 0;
    if (deleted > most_deletes())
      return Error{Code::Compacted, "watch", format("they delete {} keys, too many to hold in memory", deleted)};
    const bool fragments =
        !std::exchange(avoids_fragments_, false) && *revision - watched_ > kShortBacklog && deleted < kMassDelete;
    const auto opened = Clock::now();
    etcd::Watch stream(*context_.etcd, {context_.cluster_id, watched_}, {fragments, !has_skipped_});
    const etcd::Watch::Handler on_revision = [this](int64_t number, auto events) { add(number, events); };
    lease_lookup_ = {};
    for (auto last_heard = Clock::now(); !stop_.stop_requested();) {
      const auto heard = stream.read(kReadWait, on_revision);
      QUORATE_TRY(heard);
      const auto now = Clock::now();
      if (now >= leases_due_) look_up_leases();
      QUORATE_TRY(lease_lookup_);
      if (*heard || !context_.timeline.first_seen(watched_ + 1)) last_heard = now;
      if (now - last_heard > kLongestWatchSilence)
        return Error{Code::Timeout, "watch", "etcd moves on, and tells nothing"};
      if (!hand_over_if_due(now)) return {};
      const bool stalls = now - last_heard > kLongestFragment;
      if (!fragments || (watched_ < *revision && !stalls)) continue;
      // Fragments are only for catching up. What has been written during a short time of that is little.
      avoids_fragments_ = stalls || now - opened < kShortCatchUp;
      reopens_ = true;
      return {};
    }
    return drain(stream, on_revision);
  }

  // At least so many, as far as etcd tells, counting from the revision that a watch would begin with.
  [[nodiscard]] int64_t deleted_up_to(int64_t revision) const {
    const int64_t before = has_skipped_ ? watched_ : std::max<int64_t>(watched_ - 1, 1);
    const auto then = context_.etcd->count_keys(before, kEtcdLimit);
    const auto now = then ? context_.etcd->count_keys(revision, kEtcdLimit) : then;
    return now ? *then - *now : 0;
  }

  static int64_t most_deletes() {
    const int64_t limit = container_memory().limit;
    return (limit > 0 ? std::min(limit / 3 * 2, kMemoryForARevision) : kMemoryForARevision) / kMemoryForADelete;
  }

  // Takes what etcd has already accepted.
  Status drain(etcd::Watch& stream, const etcd::Watch::Handler& on_revision) {
    const auto position = context_.etcd->position(kLongestDrain);
    const net::Deadline deadline(kLongestDrain);
    while (deadline.check() && !open_.full() && (!position || watched_ < position->revision)) {
      const auto heard = stream.read(kReadWait, on_revision);
      QUORATE_TRY(heard);
      if (!*heard && !position) break;
    }
    return {};
  }

  void add(int64_t number, std::span<const etcd::Event> events) {
    if (open_.empty()) due_ = Clock::now() + context_.progress.get().order.delta_period;
    std::vector<backup::Change> changes;
    changes.reserve(events.size());
    for (const etcd::Event& event : events) changes.push_back({event.deleted, event.bytes});
    open_.add({number, context_.timeline.first_seen(number).value_or(wall_clock()), changes});
    watched_ = number;
    has_skipped_ = false;
    for (const etcd::Event& event : events) {
      if (event.lease == 0 || !open_.leases().try_emplace(event.lease).second) continue;
      unknown_leases_.push_back(event.lease);
      if (unknown_leases_.size() == kLeasesAskedAtOnce) look_up_leases();
    }
  }

  // Asked soon, since a short lease may not outlive the delta, and again for each delta, since an ID can be reused.
  void look_up_leases() {
    const std::vector<int64_t> ids = std::exchange(unknown_leases_, {});
    std::vector<int64_t> ttls(ids.size());
    if (lease_lookup_ && !ids.empty()) {
      auto told = context_.etcd->granted_ttls(ids, kEtcdLimit);
      lease_lookup_ = told;
      if (told) ttls = *std::move(told);
    }
    for (size_t index = 0; index < ids.size(); ++index) {
      const auto earlier = earlier_leases_.find(ids[index]);
      open_.leases()[ids[index]] = ttls[index] == 0 && earlier != earlier_leases_.end() ? earlier->second : ttls[index];
    }
    leases_due_ = Clock::now() + kReadWait;
  }

  // False if the delta is full and must still wait.
  bool hand_over_if_due(Clock::time_point now) {
    const int64_t urgent = context_.urgent_revision;
    const bool is_urgent = open_.extent().first_revision <= urgent && urgent <= watched_;
    if (open_.empty() || !(open_.full() || is_urgent || now >= due_)) return true;
    if (!uploader_.await_idle(open_.full() ? kLongestPause : 0ms, stop_)) return !open_.full();
    hand_over();
    return true;
  }

  void hand_over() {
    if (open_.empty() || uploader_.has_given_up()) return;
    look_up_leases();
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
    const auto revision = context_.revision();
    QUORATE_TRY(revision);
    context_.progress.update([&](Progress& progress) {
      // A full that is already stored may bridge it.
      watched_ = progress.newest && progress.newest->revision > watched_ ? progress.newest->revision : *revision;
      progress.note_gap(watched_, cause);
    });
    has_skipped_ = true;
    return {};
  }

  SessionContext& context_;
  std::stop_token stop_;
  Uploader uploader_;
  int64_t watched_;
  backup::DeltaWriter open_;
  Clock::time_point due_;
  bool has_skipped_ = false;  // a full accounts for the revision `watched_`, which may be huge
  bool avoids_fragments_ = false;
  bool reopens_ = false;
  std::vector<int64_t> unknown_leases_;  // in the open delta, with no TTL yet
  Clock::time_point leases_due_;
  backup::Leases earlier_leases_;
  Status lease_lookup_;  // after a failure, the rest of a message does not wait for etcd
};

}  // namespace

void record_deltas(SessionContext& context, const std::stop_token& stop) { Recorder(context, stop).run(); }

}  // namespace quorate::capture
