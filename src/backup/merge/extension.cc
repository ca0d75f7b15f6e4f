#include "backup/merge/extension.h"

#include <set>

#include "lib/base/format.h"

namespace quorate::merge {

Result<std::unique_ptr<Extension>> Extension::open(const std::string& path, int64_t revision) {
  auto readable = File::open(path);
  QUORATE_TRY(readable);
  auto database = BoltReader::open(*std::move(readable));
  QUORATE_TRY(database);
  auto file = File::reopen(path, database->size());
  QUORATE_TRY(file);
  auto extension = std::make_unique<Extension>(*std::move(database), *std::move(file), revision);
  QUORATE_TRY(extension->read_leases());
  auto writer = BoltWriter::resume(extension->file_, extension->database_, kKeyBucket);
  QUORATE_TRY(writer);
  extension->writer_ = *std::move(writer);
  return extension;
}

Status Extension::read_leases() {
  const Error damaged{Code::Damaged, "", format("its database is not as it was at revision {}", complete_)};
  QUORATE_TRY(database_.visit(kLeaseBucket, [&](const BoltReader::Row& row) -> Status {
    const auto lease = decode_lease(row.value);
    if (!lease) return damaged;
    ttls_[lease->id] = lease->ttl;
    return {};
  }));
  return database_.visit(kKeyBucket, [&](const BoltReader::Row& row) -> Status {
    const auto key = decode_row_key(row.key);
    const auto entry = decode_key_value(row.value);
    if (!key || !entry || key->revision.main > complete_) return damaged;
    if (entry->lease != 0) note_lease(*entry);
    return {};
  });
}

void Extension::note_lease(const KeyValue& entry) {
  const size_t key = std::hash<std::string_view>()(entry.key);
  if (entry.lease == 0) {
    leased_.erase(key);
  } else {
    leased_[key] = entry.lease;
  }
}

Status Extension::add(const Change& change) {
  const int64_t revision = change.entry.mod_revision;
  if (revision <= complete_) return {};
  if (revision > last_.main + 1)
    return Error{Code::BrokenChain, "", format("the revisions {} to {} are missing", last_.main + 1, revision - 1)};
  last_ = {revision, revision == last_.main ? last_.sub + 1 : 0};
  note_lease(change.entry);
  if (change.entry.lease != 0 && change.lease_ttl > 0) ttls_[change.entry.lease] = change.lease_ttl;
  encode_key_value(change.deleted ? KeyValue{.key = change.entry.key} : change.entry, encoded_);
  return writer_->put(encode_row_key({last_, change.deleted}), encoded_);
}

// A watch does not tell when a lease with no keys ends, so only those with keys are kept.
Status Extension::write_leases(int64_t default_ttl) {
  std::set<uint64_t> in_use;
  for (const auto& [key, id] : leased_) in_use.insert(id);
  for (const uint64_t unsigned_id : in_use) {
    const auto id = static_cast<int64_t>(unsigned_id);
    QUORATE_TRY(writer_->put(encode_lease_key(id), encode_lease({id, ttls_[id] > 0 ? ttls_[id] : default_ttl})));
  }
  return writer_->end_bucket(kLeaseBucket);
}

Status Extension::finish(const Merge::Settings& settings) {
  QUORATE_TRY(writer_->end_bucket(kKeyBucket));
  QUORATE_TRY(write_leases(settings.default_lease_ttl));
  auto meta = read_bucket(database_, kMetaBucket);
  QUORATE_TRY(meta);
  (*meta)[kFinishedCompaction] = (*meta)[kScheduledCompaction] = encode_row_key({.revision = {settings.revision}});
  for (const auto& [key, value] : *meta) QUORATE_TRY(writer_->put(key, value));
  QUORATE_TRY(writer_->end_bucket(kMetaBucket));
  return writer_->finish();
}

}  // namespace quorate::merge
