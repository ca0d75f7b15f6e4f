#include "backup/maintenance/put_back.h"

#include <algorithm>
#include <array>

#include "backup/maintenance/live_keys.h"
#include "backup/query/selector.h"
#include "backup/restore/inspect.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/pki/digest.h"

namespace quorate::maintenance {
namespace {

using query::Selector;

constexpr size_t kMostBytesListed = 8 << 10;

using Digest = std::array<char, 24>;

Digest digest_of(std::string_view bytes) {
  Digest digest{};
  pki::sha256(bytes).copy(digest.data(), digest.size());
  return digest;
}

Digest digest_of(std::string_view value, int64_t lease) {
  return digest_of(format("{} {}", lease, pki::sha256(value)));
}

etcd::Range range_of(const Selector& selector) {
  return selector.is_prefix ? etcd::range_of_prefix(selector.text) : etcd::Range{selector.text, selector.text + '\0'};
}

// The job's prefixes and keys, in order, without those that another includes.
class Selection {
 public:
  explicit Selection(const api::Job& job) : asked(job.selection.value_or(api::KeySelection{})) {
    if (!job.selection) all_.push_back({job.prefix, true});
    for (const std::string& prefix : asked.prefixes) all_.push_back({from_printable(prefix), true});
    for (const std::string& key : asked.keys) all_.push_back({from_printable(key), false});
    std::ranges::sort(all_, {},
                      [](const Selector& it) { return std::pair<std::string_view, bool>(it.text, !it.is_prefix); });
    for (const Selector& selector : all_) {
      if (disjoint.empty() || !disjoint.back().matches(selector.text)) disjoint.push_back(selector);
    }
  }

  [[nodiscard]] bool matches(std::string_view key) const {
    const auto next =
        std::ranges::upper_bound(disjoint, key, {}, [](const Selector& it) { return std::string_view(it.text); });
    return next != disjoint.begin() && std::prev(next)->matches(key);
  }

  // Returns how many of the snapshot's keys are selected.
  Result<int64_t> check(const std::string& snapshot, const restore::Outcome& merged, const etcd::Client& live) const {
    int64_t count = 0;
    std::vector<Selector> unmatched = all_;
    QUORATE_TRY(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
      if (!matches(entry.key)) return Status();
      ++count;
      std::erase_if(unmatched, [&](const Selector& it) { return it.matches(entry.key); });
      return Status();
    }));
    for (const Selector& selector : unmatched) {
      etcd::Range range = range_of(selector);
      range.limit = 1;
      // Keys that were made since are there to be deleted.
      const auto page = asked.only_deleted ? etcd::Page() : live.range(range, kCallLimit);
      QUORATE_TRY(page);
      if (!page->items.empty()) continue;
      query::Nearest nearest(selector);
      QUORATE_TRY(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
        nearest.offer(entry.key);
        return Status();
      }));
      return Error{Code::NotFound, "nothing was changed", nearest.complaint(format("revision {}", merged.revision))};
    }
    return count;
  }

  const api::KeySelection asked;
  std::vector<Selector> disjoint;

 private:
  std::vector<Selector> all_;
};

// Makes the writes, or only notes them.
class Writer {
 public:
  Writer(const api::Job& job, const etcd::Client& live, const std::vector<merge::Lease>& leases, const Work& work)
      : names_keys_(job.selection.has_value()),
        asked_(job.selection.value_or(api::KeySelection{})),
        batcher_(live, leases, work, std::bind_front(&Writer::note, this)) {}

  Status add(etcd::Write write) {
    const bool has_changed = asked_.unchanged_since > 0 && write.if_modified_at > asked_.unchanged_since;
    if (!has_changed && !asked_.dry_run) return batcher_.add(std::move(write));
    note(write, !has_changed);
    return {};
  }
  Status flush() { return batcher_.flush(); }

  [[nodiscard]] std::string tally() const {
    std::string text =
        format("{} put, {} deleted", changes.put.count + changes.overwritten.count, changes.deleted.count);
    if (changes.left.count > 0) text += format(", {} left since they changed meanwhile", changes.left.count);
    return text;
  }
  [[nodiscard]] int64_t leases_granted() const { return batcher_.leases_granted(); }

  api::KeyChanges changes;

 private:
  void note(const etcd::Write& write, bool was_made) {
    api::KeyList* list = write.if_modified_at == 0 ? &changes.put : &changes.overwritten;
    if (!write.value) list = &changes.deleted;
    if (!was_made) list = &changes.left;
    ++list->count;
    size_t& listed = listed_[list];
    if (!names_keys_ || listed >= kMostBytesListed) return;
    listed += list->keys.emplace_back(fit(printable(write.key), 512)).size() + 3;
  }

  const bool names_keys_;
  const api::KeySelection asked_;
  Batcher batcher_;
  std::map<const api::KeyList*, size_t> listed_;
};

// The snapshot has its keys in no useful order, so they are compared with the live ones by their digests.
struct Wanted {
  Digest key;
  Digest content;
  int64_t live_revision = 0;  // at which the live key was last changed; 0 if there is none
  bool is_in_place = false;
};

// The share of the keys that one pass deals with.
class Pass {
 public:
  Pass(const Selection& selection, size_t index, size_t count) : selection_(selection), index_(index), count_(count) {}

  Status load(const std::string& snapshot) {
    QUORATE_TRY(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
      if (covers(entry.key)) wanted_.push_back({digest_of(entry.key), digest_of(entry.value, entry.lease)});
      return Status();
    }));
    std::ranges::sort(wanted_, {}, &Wanted::key);
    return {};
  }

  // Deletes the keys that did not exist then. It reads the live keys as at `revision`, or with 0 as they are.
  Status compare(const etcd::Client& live, int64_t revision, Writer& writer, const Work& work) {
    const bool only_deleted = selection_.asked.only_deleted;
    int64_t seen = 0;
    const auto sift = [&](Stretch keys) -> Result<bool> {
      work.tell(format("comparing with the live keys: {} so far", seen += std::ssize(keys)));
      bool any_wanted = false;
      for (const etcd::KeyValue& entry : keys) {
        if (Wanted* wanted = find(entry.key)) {
          any_wanted = true;
          wanted->live_revision = entry.mod_revision;
          wanted->is_in_place = only_deleted;
        } else if (covers(entry.key) && !only_deleted) {
          QUORATE_TRY(writer.add({.key = entry.key, .if_modified_at = entry.mod_revision}));
        }
      }
      return any_wanted && !only_deleted;
    };
    const auto note_equals = [&](const std::vector<etcd::KeyValue>& entries) {
      for (const etcd::KeyValue& entry : entries) {
        if (Wanted* wanted = find(entry.key))
          wanted->is_in_place = wanted->content == digest_of(entry.value, entry.lease);
      }
      return Status();
    };
    for (const Selector& selector : selection_.disjoint) {
      etcd::Range range = range_of(selector);
      range.revision = revision;
      QUORATE_TRY(for_each_stretch(live, range, work, sift, note_equals));
    }
    writer.changes.unchanged += std::ranges::count(wanted_, true, &Wanted::is_in_place);
    return {};
  }

  Status put_the_rest(const std::string& snapshot, Writer& writer, const Work& work) {
    const int64_t total = std::ranges::count(wanted_, false, &Wanted::is_in_place);
    int64_t done = 0;
    return restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) -> Status {
      const Wanted* wanted = find(entry.key);
      if (wanted == nullptr || wanted->is_in_place) return {};
      if (!selection_.asked.dry_run) work.tell("putting keys back", done++, total);
      return writer.add({std::string(entry.key), std::string(entry.value), entry.lease, wanted->live_revision});
    });
  }

 private:
  [[nodiscard]] bool covers(std::string_view key) const {
    return selection_.matches(key) && std::hash<std::string_view>()(key) % count_ == index_;
  }

  Wanted* find(std::string_view key) {
    if (!covers(key)) return nullptr;
    const Digest digest = digest_of(key);
    const auto found = std::ranges::lower_bound(wanted_, digest, {}, &Wanted::key);
    return found != wanted_.end() && found->key == digest ? &*found : nullptr;
  }

  const Selection& selection_;
  size_t index_;
  size_t count_;
  std::vector<Wanted> wanted_;
};

// The revision at which to read the live keys. Only at that of the look does a key show that has been deleted since.
Result<int64_t> revision_to_compare(const api::KeySelection& asked, const etcd::Client& live, int64_t now) {
  if (asked.unchanged_since == 0) return asked.dry_run ? now : 0;
  const auto probe =
      live.range({.end = std::string(1, '\1'), .revision = asked.unchanged_since, .limit = 1}, kCallLimit);
  if (probe.failed_with(Code::Compacted)) return 0;
  QUORATE_TRY(probe);
  return asked.unchanged_since;
}

Status reconcile(const std::string& snapshot, const Selection& selection, size_t passes, const etcd::Client& live,
                 Writer& writer, const Work& work) {
  const auto position = live.position(kCallLimit);
  QUORATE_TRY(position);
  writer.changes.live_revision = position->revision;
  const auto revision = revision_to_compare(selection.asked, live, position->revision);
  QUORATE_TRY(revision);
  for (size_t index = 0; index < passes; ++index) {
    Pass pass(selection, index, passes);
    QUORATE_TRY(pass.load(snapshot));
    QUORATE_TRY(pass.compare(live, *revision, writer, work));
    QUORATE_TRY(pass.put_the_rest(snapshot, writer, work));
  }
  return writer.flush();
}

std::string describe(const api::Job& job) {
  if (!job.selection) return format("the keys under '{}' are", shorten(job.prefix, 200));
  return format("the {}keys {}", job.selection->only_deleted ? "missing " : "",
                job.selection->dry_run ? "would be" : "are");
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
  const Selection selection(job);
  const auto keys = selection.check(snapshot, *merged, live);
  QUORATE_TRY(keys);

  Writer writer(job, live, *leases, work);
  const api::KeyChanges& changes = writer.changes;
  if (const Status done = reconcile(snapshot, selection, *keys / keys_in_a_pass + 1, live, writer, work); !done) {
    Error error = done.error();
    if (changes.put.count + changes.overwritten.count + changes.deleted.count > 0 && !selection.asked.dry_run)
      error.cause += format("; so far {}, and a second run does the rest", writer.tally());
    return error;
  }
  const int64_t granted = writer.leases_granted();
  api::JobReport report = report_of(
      *merged, format("{} as at {}: {}, {} unchanged{}", describe(job), describe_point(*merged), writer.tally(),
                      changes.unchanged, granted > 0 ? format(", {} granted again", count_of(granted, "lease")) : ""));
  report.served_revision = 0;
  report.keys = changes;
  return report;
}

}  // namespace quorate::maintenance
