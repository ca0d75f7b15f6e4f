#include "backup/format/delta.h"

#include <algorithm>

#include "backup/format/bytes.h"
#include "backup/format/envelope.h"
#include "lib/base/calendar.h"

namespace quorate::backup {
namespace {

// Room for one revision that deletes some ten million keys.
constexpr int64_t kLargestDelta = int64_t{1} << 30;
constexpr size_t kReadBytes = size_t{1} << 20;
constexpr uint8_t kPut = 0;
constexpr uint8_t kDelete = 1;

}  // namespace

void DeltaWriter::add(const Revision& revision) {
  if (empty()) {
    extent_ = {.first_revision = revision.number, .first_time = revision.time, .last_time = revision.time};
    // Pages that are never touched cost nothing, whereas growing would hold two copies.
    revisions_.reserve(2 * kDeltaBytes);
  }
  extent_.last_revision = revision.number;
  extent_.last_time = std::max(extent_.last_time, revision.time);
  append_number(revisions_, revision.number);
  append_number(revisions_, int64_t{extent_.last_time.time_since_epoch().count()});
  append_number(revisions_, static_cast<uint32_t>(revision.changes.size()));
  for (const Change& change : revision.changes) {
    append_number(revisions_, change.deleted ? kDelete : kPut);
    append_number(revisions_, static_cast<uint32_t>(change.bytes.size()));
    revisions_ += change.bytes;
  }
}

Status DeltaWriter::write_to(Sink& content) const {
  std::string table;
  append_number(table, static_cast<uint32_t>(leases_.size()));
  for (const auto& [id, ttl] : leases_) {
    append_number(table, id);
    append_number(table, ttl);
  }
  QUORATE_TRY(content.write(table));
  return content.write(revisions_);
}

Result<DeltaObject> write_delta(stores::Store& store, const History& history, const Keyring& keyring,
                                const DeltaWriter& delta) {
  DeltaObject object = delta.extent();
  object.key = key_of(history, object);
  const auto sink = create_object(store, object.key, keyring);
  QUORATE_TRY(sink);
  QUORATE_TRY(delta.write_to(**sink));
  const Status finished = (*sink)->finish();
  // An earlier try may have landed unanswered, in a bucket that lets nothing be replaced.
  if (!finished && finished.error().code == Code::StoreError && Delta().read(store, object, keyring)) return object;
  QUORATE_TRY(finished);
  return object;
}

Status Delta::read(stores::Store& store, const DeltaObject& object, const Keyring& keyring) {
  revisions_.clear();
  leases_.clear();
  const auto content = open_object(store, object.key, keyring, kLargestDelta);
  QUORATE_TRY(content);
  return read(**content, object);
}

Status Delta::read(Source& content, const DeltaObject& object) {
  changes_.clear();
  revisions_.clear();
  leases_.clear();
  buffer_.reserve(kDeltaBytes + 3 * kReadBytes);
  size_t size = 0;
  while (true) {
    if (buffer_.size() < size + kReadBytes) buffer_.resize(size + kReadBytes);
    const auto count = content.read(std::span(buffer_).subspan(size));
    QUORATE_TRY(count);
    if (*count == 0) break;
    size += *count;
  }
  if (parse({buffer_.data(), size}, object)) return {};
  revisions_.clear();
  leases_.clear();
  return Error{Code::DamagedObject, "read " + object.key, "it does not hold the whole revisions that its name states"};
}

bool Delta::parse(std::string_view content, const DeltaObject& object) {
  ByteReader reader(content);
  for (auto count = reader.number<uint32_t>(); count > 0 && !reader.overran(); --count) {
    const auto id = reader.number<int64_t>();
    leases_[id] = reader.number<int64_t>();
  }
  std::vector<uint32_t> counts;
  int64_t next = object.first_revision;
  for (; !reader.at_end(); ++next) {
    if (reader.number<int64_t>() != next) return false;
    const Time time{Duration(reader.number<int64_t>())};
    if (!is_in_calendar(time) || (!revisions_.empty() && time < revisions_.back().time)) return false;
    revisions_.push_back({next, time});
    counts.push_back(reader.number<uint32_t>());
    if (counts.back() == 0) return false;
    for (uint32_t i = 0; i < counts.back(); ++i) {
      const auto kind = reader.number<uint8_t>();
      changes_.push_back({kind == kDelete, reader.take(reader.number<uint32_t>())});
      if (kind > kDelete || changes_.back().bytes.empty()) return false;
    }
  }
  // Only now have the changes stopped moving.
  std::span<const Change> rest = changes_;
  for (size_t i = 0; i < revisions_.size(); ++i) {
    revisions_[i].changes = rest.first(counts[i]);
    rest = rest.subspan(counts[i]);
  }
  return !reader.overran() && next == object.last_revision + 1;
}

}  // namespace quorate::backup
