#include "backup/query/usage.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "backup/query/selector.h"
#include "backup/restore/meter.h"
#include "lib/base/format.h"

namespace quorate::query {
namespace {

// What must be known of each key. A hash of 64 bits stands for it, which is sure enough for figures.
class KeyTable {
 public:
  struct Slot {
    int32_t size = 0;
    uint32_t versions = 0;
  };

  Slot& operator[](std::string_view key) {
    const uint64_t hash = std::hash<std::string_view>()(key);
    return shards_.at(hash % shards_.size())[hash];
  }

 private:
  // A table holds its old and its new room as it grows, so each is small.
  std::array<boost::unordered_flat_map<uint64_t, Slot>, 37> shards_;
};

void rank(std::vector<Ranked>& ranking, size_t most, std::string_view key, int64_t amount) {
  if (most == 0 || (ranking.size() == most && amount <= ranking.back().amount)) return;
  if (std::ranges::any_of(ranking, [&](const Ranked& it) { return it.key == key; })) return;
  ranking.insert(std::ranges::upper_bound(ranking, amount, std::greater(), &Ranked::amount),
                 {std::string(key), amount});
  if (ranking.size() > most) ranking.pop_back();
}

class Leases {
 public:
  void note_ttl(int64_t id, int64_t ttl) {
    if (ttl > 0) leases_[id].ttl = static_cast<int32_t>(std::min<int64_t>(ttl, INT32_MAX));
  }

  void add(std::string_view key, const Entry& entry, Usage& usage, size_t most) {
    Lease& lease = leases_[entry.lease];
    usage.leases += static_cast<int>(lease.keys++ == 0);
    ++usage.leased_keys;
    lease.bytes += entry.size;
    std::vector<LeaseUse>& fullest = usage.fullest_leases;
    std::erase_if(fullest, [&](const LeaseUse& it) { return it.id == entry.lease; });
    if (most == 0 || (fullest.size() == most && lease.keys <= fullest.back().keys)) return;
    fullest.insert(std::ranges::upper_bound(fullest, lease.keys, std::greater(), &LeaseUse::keys),
                   {entry.lease, lease.ttl, lease.keys, lease.bytes, std::string(key)});
    if (fullest.size() > most) fullest.pop_back();
  }

 private:
  struct Lease {
    int32_t ttl = 0;
    int32_t keys = 0;
    int64_t bytes = 0;
  };

  boost::unordered_flat_map<int64_t, Lease> leases_;
};

// A revision's time is in the delta that holds it, or else it is that of a full.
Result<Time> time_of(Reader& reader, const Place& place) {
  if (place.time) return *place.time;
  Time time;
  for (const backup::FullObject& full : place.chain->objects.fulls) {
    if (full.revision <= place.revision) time = full.time;
  }
  const api::Moment moment{.to_revision = place.revision};
  QUORATE_TRY(restore::visit_changes(reader.archive(), {place.chain->objects.cluster_id, moment, moment},
                                     [&](const merge::Change& it) {
                                       time = it.time;
                                       return Status();
                                     }));
  return time;
}

Status find_span(Reader& reader, const Question& question, Usage& usage) {
  const auto to = reader.locate(question.moment);
  QUORATE_TRY(to);
  usage.from = usage.to = *to;
  if (to->chain == nullptr) return {};
  const auto time = time_of(reader, *to);
  QUORATE_TRY(time);
  usage.to.time = *time;
  const auto from = reader.locate_before(usage.to, *time - question.span);
  QUORATE_TRY(from);
  usage.from = *from;
  usage.database = {.quota = to->chain->database.quota};
  if (question.moment == api::Moment()) usage.database = to->chain->database;
  return {};
}

int16_t slot_of(const Usage& usage, const merge::Change& change) {
  const int64_t revision = change.entry.mod_revision;
  const bool has_times = usage.from.time && usage.to.time;
  const int64_t first = has_times ? usage.from.revision : usage.compacted;
  if (revision <= first) return -1;
  const int64_t done =
      has_times ? (std::max(change.time, *usage.from.time) - *usage.from.time).count() : revision - first - 1;
  const int64_t all = has_times ? (*usage.to.time - *usage.from.time).count() : usage.to.revision - first;
  constexpr auto kSlots = static_cast<int64_t>(Figures::kSlots);
  return static_cast<int16_t>(std::min(done * kSlots / std::max<int64_t>(all, 1), kSlots - 1));
}

}  // namespace

std::optional<Duration> Usage::time_until(int64_t quota) const {
  if (!from.time || !to.time || *to.time <= *from.time || quota <= 0) return std::nullopt;
  const int64_t held = total.bytes + total.dead_bytes;
  // Where compaction keeps up, only live data adds up. Elsewhere every write does.
  const int64_t gained = total.growth + (compacted > from.revision ? 0 : dead_bytes_gained);
  if (gained <= 0 || held <= 0) return std::nullopt;
  // The database takes more than its keys and values, and is taken to go on in that proportion.
  const int64_t in_use = std::max(database.size_in_use, held);
  const double spans = static_cast<double>(std::max<int64_t>(quota - in_use, 0)) * static_cast<double>(held) /
                       (static_cast<double>(gained) * static_cast<double>(in_use));
  const double milliseconds = std::min(spans * static_cast<double>((*to.time - *from.time).count()), 1e15);
  return Duration(static_cast<int64_t>(milliseconds));
}

Result<Usage> measure(Reader& reader, const Question& question) {
  Usage usage;
  QUORATE_TRY(find_span(reader, question, usage));
  auto prefixes = Prefixes::create(reader.scratch());
  QUORATE_TRY(prefixes);
  KeyTable keys;
  Leases leases;
  Nearest nearest({question.prefix, true});
  bool has_matched = question.prefix.empty();

  const auto note_base = [&](const merge::Snapshot& base) -> Status {
    usage.compacted = std::max(base.compaction(), usage.database.compacted);
    const auto stored = base.leases();
    QUORATE_TRY(stored);
    for (const merge::Lease& lease : *stored) leases.note_ttl(lease.id, lease.ttl);
    return {};
  };
  const auto note_version = [&](const merge::Change& change) {
    const std::string_view key = change.entry.key;
    if (!has_matched) nearest.offer(key);
    if (!key.starts_with(question.prefix)) return Status();
    has_matched = true;
    KeyTable::Slot& slot = keys[key];
    ++slot.versions;
    const auto size = static_cast<int32_t>(change.deleted ? 0 : key.size() + change.entry.value.size());
    leases.note_ttl(change.entry.lease, change.lease_ttl);
    const Entry entry{.lease = change.entry.lease,
                      .size = size,
                      .previous_size = std::exchange(slot.size, size),
                      .slot = slot_of(usage, change),
                      .is_after_compaction = change.entry.mod_revision > usage.compacted};
    if (entry.slot >= 0) usage.dead_bytes_gained += entry.previous_size;
    return prefixes->add(key, entry);
  };
  QUORATE_TRY(reader.replay(usage.from, usage.to, note_version, note_base));
  if (!has_matched) return Error{Code::NotFound, "", nearest.complaint(format("revision {}", usage.to.revision))};

  // The count now runs down, so it tells how many writes of the key are still to come.
  const auto rank_version = [&](std::string_view key, const Entry& entry) {
    const uint32_t left = keys[key].versions--;
    if (entry.slot >= 0) rank(usage.hottest, question.most_keys, key, left);
    if (left > 1 || entry.size == 0) return;
    rank(usage.largest, question.most_keys, key, entry.size);
    if (entry.lease != 0) leases.add(key, entry, usage, question.most_keys);
  };
  restore::Meter meter(reader.options(), "adding up");
  auto groups = prefixes->divide(question.most_groups, rank_version, meter.pulse());
  QUORATE_TRY(groups);
  usage.groups = *std::move(groups);
  usage.total = prefixes->total();
  return usage;
}

}  // namespace quorate::query
