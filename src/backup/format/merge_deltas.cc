#include "backup/format/merge_deltas.h"

#include <algorithm>
#include <map>

#include "backup/format/delta.h"

namespace quorate::backup {
namespace {

constexpr Duration kYoungestMerged = 1h;
constexpr Duration kLongestRead = 2h;
constexpr int64_t kLargestMerged = 256 << 10;
constexpr size_t kEnoughInOne = kDeltaBytes / 2;
// Several hours' worth, so a backlog shrinks, and memory does not grow with it.
constexpr size_t kMostInOneCall = 4096;

// Capture writes a delta within seconds of its last change. One that a copy or an outage has delayed passes for
// merged too, and is then only left as it is.
bool is_merged(const DeltaObject& delta) { return delta.modified - delta.last_time > kYoungestMerged / 2; }

// The deltas that may stand for smaller ones.
class Covers {
 public:
  Covers(stores::Store& store, const History& history, const Keyring& keyring)
      : store_(store), history_(history), keyring_(keyring) {}

  void add(DeltaObject delta) {
    std::string().swap(delta.key);
    Cover& cover = by_first_revision_[delta.first_revision];
    if (delta.last_revision > cover.delta.last_revision) cover.delta = std::move(delta);
  }

  // Since when one has held all of this delta's revisions.
  std::optional<Time> since_when_covered(const DeltaObject& small) {
    const Cover* cover = find(small);
    return cover != nullptr ? std::optional(cover->delta.modified) : std::nullopt;
  }

  // It is about to be the only copy, so it is read first, and only once.
  bool is_cover_sound(const DeltaObject& small) {
    Cover& cover = *find(small);
    if (!cover.is_sound) {
      DeltaObject object = cover.delta;
      object.key = key_of(history_, object);
      cover.is_sound = Delta().read(store_, object, keyring_).ok();
    }
    return cover.is_sound.value_or(false);
  }

 private:
  struct Cover {
    DeltaObject delta;
    std::optional<bool> is_sound;
  };

  Cover* find(const DeltaObject& small) {
    const auto next = by_first_revision_.upper_bound(small.first_revision);
    Cover* cover = next == by_first_revision_.begin() ? nullptr : &std::prev(next)->second;
    return cover != nullptr && cover->delta.last_revision >= small.last_revision ? cover : nullptr;
  }

  stores::Store& store_;
  const History& history_;
  const Keyring& keyring_;
  std::map<int64_t, Cover> by_first_revision_;
};

class Merger {
 public:
  Merger(stores::Store& store, const History& history, const Keyring& keyring)
      : store_(store), history_(history), keyring_(keyring) {}

  // In the order of their revisions.
  Status add(const DeltaObject& object) {
    if (const Status read = source_.read(store_, object, keyring_); !read) {
      const Code code = read.error().code;
      const bool is_its_own_flaw = code == Code::DamagedObject || code == Code::WrongKey || code == Code::NotFound ||
                                   code == Code::UnknownFormat;
      return is_its_own_flaw ? Status() : read;
    }
    if (!can_follow(object)) QUORATE_TRY(finish());
    for (const Revision& revision : source_.revisions()) {
      if (writer_.empty() || revision.number > writer_.extent().last_revision) writer_.add(revision);
    }
    for (const auto& [id, ttl] : source_.leases()) writer_.leases()[id] = std::max(writer_.leases()[id], ttl);
    ++sources_;
    return {};
  }

  Status finish() {
    const DeltaWriter merged = std::exchange(writer_, {});
    return std::exchange(sources_, 0) < 2 ? Status() : write_delta(store_, history_, keyring_, merged);
  }

 private:
  [[nodiscard]] bool can_follow(const DeltaObject& next) const {
    const DeltaObject& held = writer_.extent();
    const auto hour_of = [](Time time) { return std::chrono::floor<std::chrono::hours>(time); };
    const auto was_granted_again = [&](const auto& lease) {
      const auto known = writer_.leases().find(lease.first);
      return known != writer_.leases().end() && known->second > 0 && lease.second > 0 && known->second != lease.second;
    };
    // Retention removes only whole deltas, so none spans much more than an hour.
    return next.first_revision <= held.last_revision + 1 && next.last_time >= held.last_time &&
           (next.first_revision <= held.last_revision || next.first_time >= held.last_time) &&
           hour_of(next.first_time) == hour_of(held.first_time) && writer_.size() < kEnoughInOne &&
           std::ranges::none_of(source_.leases(), was_granted_again);
  }

  stores::Store& store_;
  const History& history_;
  const Keyring& keyring_;
  Delta source_;
  DeltaWriter writer_;
  int sources_ = 0;
};

}  // namespace

Status merge_old_deltas(stores::Store& store, const History& history, Keyring keyring, Time now,
                        const std::stop_token& stop) {
  // Sealing it would make an object that someone has slipped in pass for the cluster's.
  keyring.refuses_plain_objects = !keyring.keys.empty();
  Covers covers(store, history, keyring);
  QUORATE_TRY(visit_deltas(store, history, [&](const DeltaObject& it) {
    if (is_merged(it)) covers.add(it);
    return Status();
  }));

  std::map<std::pair<int64_t, int64_t>, DeltaObject> newest_small;
  const Status sorted = visit_deltas(store, history, [&](const DeltaObject& it) -> Status {
    if (is_merged(it) || now - it.last_time < kYoungestMerged) return {};
    if (const auto since = covers.since_when_covered(it))
      return now - *since >= kLongestRead && covers.is_cover_sound(it) ? store.remove(it.key) : Status();
    if (it.size <= kLargestMerged) newest_small.emplace(std::pair(it.first_revision, it.last_revision), it);
    if (newest_small.size() > kMostInOneCall) newest_small.erase(newest_small.begin());
    return {};
  });
  // A bucket that is locked lets nothing go, so more merging would only store all twice.
  if (!sorted) return sorted.failed_with(Code::StoreUnreachable) ? sorted : Status();

  Merger merger(store, history, keyring);
  for (const auto& [revisions, delta] : newest_small) {
    if (stop.stop_requested()) return {};
    QUORATE_TRY(merger.add(delta));
  }
  return merger.finish();
}

}  // namespace quorate::backup
