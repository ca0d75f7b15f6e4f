#include "backup/merge/merge.h"

#include <algorithm>

#include "backup/merge/bolt_writer.h"
#include "backup/merge/last_pass.h"
#include "lib/pki/digest.h"

namespace quorate::merge {
namespace {

// The new cluster has other members, and none of the old one's troubles. 3.4's etcdctl would leave the members in.
bool starts_empty(std::string_view bucket) {
  return bucket == "alarm" || bucket == "members" || bucket == "members_removed";
}

Status write_meta(const BoltReader& base, const Merge::Settings& settings, BoltWriter& writer) {
  auto stored = read_bucket(base, kMetaBucket);
  QUORATE_TRY(stored);
  std::map<std::string, std::string>& rows = *stored;
  // etcd starts at its compaction revision if no row is later, so this also sets the revision that it serves.
  rows[kFinishedCompaction] = rows[kScheduledCompaction] = encode_row_key({.revision = {settings.revision}});
  // etcd skips the entries of its log up to this index, and the new cluster's log begins at 1.
  rows["consistent_index"] = std::string(sizeof(uint64_t), '\0');
  // All that etcd's own downgrade changes. Keys, leases and users are stored alike from 3.4 to 3.7.
  if (!settings.minor.empty()) rows.erase("storageVersion");
  for (const auto& [key, value] : rows) QUORATE_TRY(writer.put(key, value));
  return writer.end_bucket(kMetaBucket);
}

Status copy_other_buckets(const BoltReader& base, const std::string& minor, BoltWriter& writer) {
  for (const auto& [name, bucket] : base.buckets()) {
    if (name == kKeyBucket || name == kLeaseBucket || name == kMetaBucket) continue;
    if (!starts_empty(name)) {
      const bool is_cluster = name == kClusterBucket;
      QUORATE_TRY(base.visit(name, [&](const BoltReader::Row& row) {
        if (is_cluster && row.key == "clusterVersion" && !minor.empty()) return writer.put(row.key, minor + ".0");
        // With a downgrade enabled, no member could join the new cluster.
        return is_cluster && row.key == "downgrade" ? Status() : writer.put(row.key, row.value);
      }));
    }
    QUORATE_TRY(writer.end_bucket(name));
  }
  return {};
}

}  // namespace

Merge::Merge(const Snapshot& base, int64_t target, File spool)
    : base_(base), target_(target), salt_(pki::random_hex(8)), spool_(std::move(spool)) {}

Index::Fingerprint Merge::fingerprint(Sha256& hash, std::string_view key) const {
  hash.add(salt_);
  hash.add(key);
  const Sha256::Digest digest = hash.finish();
  return bolt::load<Index::Fingerprint>({digest.data(), digest.size()});
}

Status Merge::add_base(const Pulse& pulse) {
  Sha256 hash;
  int64_t done = 0;
  creations_.clear();
  return base_.visit_rows([&](const Snapshot::Row& row) -> Status {
    const auto [revision, sub] = row.key.revision;
    if (revision <= target_ && !row.key.tombstone && row.entry.version == 1) {
      creations_.push_back({row.offset, static_cast<uint32_t>(sub), static_cast<uint32_t>(row.size)});
    } else if (revision <= target_) {
      const Index::Entry entry{.key = fingerprint(hash, row.entry.key),
                               .revision = revision,
                               .offset = row.offset,
                               .sub = static_cast<uint32_t>(sub),
                               .size = row.key.tombstone ? 0 : static_cast<uint32_t>(row.size)};
      const std::scoped_lock lock(mutex_);
      index_.offer(entry);
    }
    done += static_cast<int64_t>(row.size);
    return pulse ? pulse(done, base_.database().file().size()) : Status();
  });
}

Status Merge::Feed::add(const Change& change) {
  const int64_t revision = change.entry.mod_revision;
  last_ = {revision, revision == last_.main ? last_.sub + 1 : 0};
  if (revision <= merge_.base_.revision() || revision > merge_.target_) return {};

  encoded_.clear();
  if (!change.deleted) encode_key_value(change.entry, encoded_);
  Index::Entry entry{.key = merge_.fingerprint(hash_, change.entry.key),
                     .revision = revision,
                     .sub = static_cast<uint32_t>(last_.sub),
                     .size = static_cast<uint32_t>(encoded_.size())};
  const std::scoped_lock lock(merge_.mutex_);
  entry.offset = merge_.spool_.size();
  const bool is_newest = merge_.index_.offer(entry);
  if (change.entry.lease != 0) merge_.note_grant(change, is_newest);
  return is_newest ? merge_.spool_.append(encoded_) : Status();
}

// Leases of superseded versions are not kept, or memory would grow with the length of the chain.
void Merge::note_grant(const Change& change, bool is_newest) {
  if (!is_newest && !grants_.contains(change.entry.lease)) return;
  Grant& grant = grants_[change.entry.lease];
  // An ID may be granted again, with another TTL.
  if (change.lease_ttl > 0 && change.entry.mod_revision > grant.revision) {
    grant = {change.entry.mod_revision, change.lease_ttl};
  }
}

// By ID without its sign, which is the order of the rows. A TTL that nothing tells is 0.
std::map<uint64_t, int64_t> Merge::lease_ttls(const std::vector<Lease>& stored,
                                              const std::unordered_set<int64_t>& in_use) const {
  std::map<uint64_t, int64_t> ttls;
  for (const Lease& lease : stored) {
    // A watch does not tell when a lease with no keys ends, so only the base's own revision can vouch for one.
    if (in_use.contains(lease.id) || target_ == base_.revision()) ttls[lease.id] = lease.ttl;
  }
  for (const int64_t id : in_use) {
    int64_t& ttl = ttls[id];
    if (const auto grant = grants_.find(id); grant != grants_.end() && grant->second.ttl > 0) ttl = grant->second.ttl;
  }
  return ttls;
}

// Merges the index's keys, by revision, with those creations that nothing has superseded.
Status Merge::visit_live(const RowVisitor& visit, const Pulse& pulse) const {
  const std::vector<uint32_t> indexed = index_.live();
  LastPass from_base(base_.database().file());
  LastPass from_spool(spool_);
  const auto source_of = [&](const Index::Entry& entry) -> LastPass& {
    return entry.revision <= base_.revision() ? from_base : from_spool;
  };
  for (const uint32_t number : indexed) source_of(index_[number]).expect(index_[number].offset, index_[number].size);
  for (const Creation& creation : creations_) from_base.expect(creation.offset, creation.size);
  for (LastPass* source : {&from_base, &from_spool}) source->free_the_rest();

  const Error changed{Code::FileError, "merge", "a file changed while it was being read"};
  int64_t done = 0;
  const auto count = [&] { return pulse ? pulse(++done, std::ssize(indexed) + std::ssize(creations_)) : Status(); };
  auto next = indexed.begin();
  const auto visit_indexed_before = [&](const Index::Entry& limit) -> Status {
    for (; next != indexed.end() && index_[*next].is_before(limit); ++next) {
      const Index::Entry& entry = index_[*next];
      const auto encoded = source_of(entry).read(entry.offset, entry.size);
      QUORATE_TRY(encoded);
      const auto decoded = decode_key_value(*encoded);
      if (!decoded) return changed;
      QUORATE_TRY(visit({entry.revision, entry.sub}, *encoded, *decoded));
      QUORATE_TRY(count());
    }
    return {};
  };
  Sha256 hash;
  std::string held;  // since the next read takes its place
  for (const Creation& creation : creations_) {
    const auto encoded = from_base.read(creation.offset, creation.size);
    QUORATE_TRY(encoded);
    const auto decoded = decode_key_value(held.assign(*encoded));
    if (!decoded) return changed;
    Index::Entry entry{.revision = decoded->mod_revision, .sub = creation.sub};
    QUORATE_TRY(visit_indexed_before(entry));
    if (!index_.empty()) entry.key = fingerprint(hash, decoded->key);
    if (!index_.has_later(entry)) QUORATE_TRY(visit({entry.revision, entry.sub}, held, *decoded));
    QUORATE_TRY(count());
  }
  return visit_indexed_before({.revision = target_ + 1});
}

Status Merge::visit_keys(const KeyVisitor& visit, const Pulse& pulse) && {
  QUORATE_TRY(spool_.flush());
  return visit_live([&](Revision, std::string_view, const KeyValue& entry) { return visit(entry); }, pulse);
}

Result<Merge::Summary> Merge::write(File& file, const Settings& settings, const Pulse& pulse) && {
  QUORATE_TRY(spool_.flush());
  auto writer = BoltWriter::begin(file);
  QUORATE_TRY(writer);
  Summary summary;

  // All that is read of the base comes before its keys, which use it up.
  QUORATE_TRY(write_meta(base_.database(), settings, *writer));
  QUORATE_TRY(copy_other_buckets(base_.database(), settings.minor, *writer));
  const auto stored_leases = base_.leases();
  QUORATE_TRY(stored_leases);

  std::unordered_set<int64_t> leases_in_use;
  const auto put = [&](Revision revision, std::string_view encoded, const KeyValue& entry) {
    if (entry.lease != 0) leases_in_use.insert(entry.lease);
    ++summary.keys;
    return writer->put(encode_row_key({.revision = revision}), encoded);
  };
  QUORATE_TRY(visit_live(put, pulse));
  QUORATE_TRY(writer->end_bucket(kKeyBucket));

  for (const auto& [id, ttl] : lease_ttls(*stored_leases, leases_in_use)) {
    const Lease lease{static_cast<int64_t>(id), ttl > 0 ? ttl : settings.default_lease_ttl};
    QUORATE_TRY(writer->put(encode_lease_key(lease.id), encode_lease(lease)));
    ++summary.leases;
    if (ttl <= 0) ++summary.leases_with_default_ttl;
  }
  QUORATE_TRY(writer->end_bucket(kLeaseBucket));

  QUORATE_TRY(writer->finish());
  if (settings.has_hash) QUORATE_TRY(append_hash(file));
  return summary;
}

}  // namespace quorate::merge
