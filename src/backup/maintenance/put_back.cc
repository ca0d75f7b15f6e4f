#include "backup/maintenance/put_back.h"

#include <algorithm>
#include <array>

#include "backup/maintenance/live_keys.h"
#include "backup/restore/inspect.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::maintenance {
namespace {

// etcd walks all the rest of a range for each page. So long pages of bare keys mark out short ranges, whose values fit
// in memory even if each is as large as can be.
constexpr int64_t kKeysInAPage = 2048;
constexpr size_t kValuesInAPage = 32;

using Digest = std::array<char, 24>;

Digest digest_of(std::string_view bytes) {
  Digest digest{};
  pki::sha256(bytes).copy(digest.data(), digest.size());
  return digest;
}

Digest digest_of(std::string_view value, int64_t lease) {
  return digest_of(format("{} {}", lease, pki::sha256(value)));
}

// The snapshot has its keys in no useful order, so they are compared with the live ones by their digests.
struct Wanted {
  Digest key;
  Digest content;
  bool is_in_place = false;
};

// The share of the keys that one pass deals with.
class Pass {
 public:
  Pass(const std::string& prefix, size_t index, size_t count) : prefix_(prefix), index_(index), count_(count) {}

  Status load(const std::string& snapshot) {
    QUORATE_TRY(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
      if (covers(entry.key)) wanted_.push_back({digest_of(entry.key), digest_of(entry.value, entry.lease)});
      return Status();
    }));
    std::ranges::sort(wanted_, {}, &Wanted::key);
    return {};
  }

  // Deletes the keys that did not exist then, and returns how many are as they were.
  Result<int64_t> compare(const etcd::Client& live, Batcher& batcher, const Work& work) {
    int64_t unchanged = 0;
    const auto note_equals = [&](const std::vector<etcd::KeyValue>& entries) {
      for (const etcd::KeyValue& entry : entries) {
        Wanted* wanted = find(entry.key);
        if (wanted == nullptr || wanted->content != digest_of(entry.value, entry.lease)) continue;
        wanted->is_in_place = true;
        ++unchanged;
      }
      return Status();
    };
    const auto sift = [&](std::span<const etcd::KeyValue> keys) -> Status {
      bool any_wanted = false;
      for (const etcd::KeyValue& entry : keys) {
        const bool is_wanted = find(entry.key) != nullptr;
        any_wanted |= is_wanted;
        if (!is_wanted && covers(entry.key)) QUORATE_TRY(batcher.add({entry.key}));
      }
      if (!any_wanted) return {};
      const etcd::Range stretch{.key = keys.front().key, .end = keys.back().key + '\0', .limit = kValuesInAPage};
      return for_each_page(live, stretch, work, note_equals);
    };

    etcd::Range range = etcd::range_of_prefix(prefix_);
    range.limit = kKeysInAPage;
    range.keys_only = true;
    int64_t seen = 0;
    const auto sift_page = [&](std::span<const etcd::KeyValue> keys) -> Status {
      for (size_t at = 0; at < keys.size(); at += kValuesInAPage) {
        QUORATE_TRY(sift(keys.subspan(at, std::min(kValuesInAPage, keys.size() - at))));
      }
      work.tell(format("comparing with the live keys: {} so far", seen += std::ssize(keys)));
      return {};
    };
    QUORATE_TRY(for_each_page(live, range, work, sift_page));
    return unchanged;
  }

  Status put_the_rest(const std::string& snapshot, Batcher& batcher, const Work& work) {
    const int64_t total = std::ranges::count(wanted_, false, &Wanted::is_in_place);
    int64_t done = 0;
    return restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) -> Status {
      const Wanted* wanted = find(entry.key);
      if (wanted == nullptr || wanted->is_in_place) return {};
      work.tell("putting keys back", done++, total);
      return batcher.add({std::string(entry.key), std::string(entry.value), entry.lease});
    });
  }

 private:
  [[nodiscard]] bool covers(std::string_view key) const {
    return key.starts_with(prefix_) && std::hash<std::string_view>()(key) % count_ == index_;
  }

  Wanted* find(std::string_view key) {
    if (!covers(key)) return nullptr;
    const Digest digest = digest_of(key);
    const auto found = std::ranges::lower_bound(wanted_, digest, {}, &Wanted::key);
    return found != wanted_.end() && found->key == digest ? &*found : nullptr;
  }

  const std::string& prefix_;
  size_t index_;
  size_t count_;
  std::vector<Wanted> wanted_;
};

// Returns how many keys were as they should be.
Result<int64_t> reconcile(const std::string& snapshot, const std::string& prefix, const etcd::Client& live,
                          Batcher& batcher, const Work& work, int64_t keys_in_a_pass) {
  int64_t keys = 0;
  QUORATE_TRY(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
    if (entry.key.starts_with(prefix)) ++keys;
    return Status();
  }));
  int64_t unchanged = 0;
  const size_t passes = keys / keys_in_a_pass + 1;
  for (size_t index = 0; index < passes; ++index) {
    Pass pass(prefix, index, passes);
    QUORATE_TRY(pass.load(snapshot));
    const auto equal = pass.compare(live, batcher, work);
    QUORATE_TRY(equal);
    unchanged += *equal;
    QUORATE_TRY(pass.put_the_rest(snapshot, batcher, work));
  }
  QUORATE_TRY(batcher.flush());
  return unchanged;
}

}  // namespace

Result<api::JobReport> put_back(const api::Job& job, const etcd::Client& live, const Work& work,
                                int64_t keys_in_a_pass) {
  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  const std::string snapshot = *folder / "snapshot.db";
  const restore::Options options{.moment = job.moment,
                                 .history = job.history,
                                 .keeps_revision = true,
                                 .progress = work.progress,
                                 .stop = work.stop};
  const auto merged = restore::build_snapshot(*job.store, options, snapshot);
  QUORATE_TRY(merged);
  const auto leases = restore::read_leases(snapshot);
  QUORATE_TRY(leases);

  Batcher batcher(live, *leases, work);
  const auto unchanged = reconcile(snapshot, job.prefix, live, batcher, work, keys_in_a_pass);
  const Batcher::Tally& tally = batcher.tally();
  const std::string writes = format("{} put, {} deleted", tally.put, tally.deleted);
  if (!unchanged) {
    Error error = unchanged.error();
    if (tally.put + tally.deleted > 0) error.cause += format("; so far {}, and a second run does the rest", writes);
    return error;
  }
  api::JobReport report = report_of(
      *merged, format("the keys under '{}' are as at {}: {}, {} unchanged{}", shorten(job.prefix, 200),
                      describe_point(*merged), writes, *unchanged,
                      tally.granted > 0 ? format(", {} granted again", count_of(tally.granted, "lease")) : ""));
  report.served_revision = 0;
  return report;
}

}  // namespace quorate::maintenance
