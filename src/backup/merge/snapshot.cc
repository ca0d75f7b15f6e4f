#include "backup/merge/snapshot.h"

#include <algorithm>
#include <array>
#include <map>
#include <thread>

#include "backup/merge/sha256.h"
#include "lib/base/format.h"

namespace quorate::merge {
namespace {

constexpr size_t kChunkSize = 256 << 10;
constexpr int64_t kHashSize = Sha256::kSize;
// bbolt grows a live file ahead of need, by up to 16 MiB.
constexpr int64_t kSlack = 32 << 20;
constexpr std::array<std::string_view, 4> kKnownVersions{"3.4", "3.5", "3.6", "3.7"};
// What a new cluster records until all its members have answered.
constexpr std::string_view kUndecidedVersion = "3.0.0";

using Rows = std::map<std::string, std::string>;

Error damaged_row(const BoltReader::Row& row) {
  return {Code::Damaged, "", format("its database is damaged: the row at byte {} is unreadable", row.offset)};
}

Result<Sha256::Digest> hash_of(const File& file, int64_t size, const std::stop_token& stop = {}) {
  Sha256 hash;
  std::string chunk;
  for (int64_t offset = 0; offset < size && !stop.stop_requested(); offset += kChunkSize) {
    chunk.resize(std::min<int64_t>(kChunkSize, size - offset));
    QUORATE_TRY(file.read(offset, chunk));
    hash.add(chunk);
  }
  return hash.finish();
}

Status check_hash(const File& file, const std::stop_token& stop) {
  Sha256::Digest stated{};
  QUORATE_TRY(file.read(file.size() - kHashSize, stated));
  const auto actual = hash_of(file, file.size() - kHashSize, stop);
  QUORATE_TRY(actual);
  if (*actual != stated) return Error{Code::Damaged, "", "it was altered: its SHA-256 does not match"};
  return {};
}

Result<std::string> known_minor(const char* what, const std::string& version) {
  std::string minor = version.substr(0, version.find('.', version.find('.') + 1));
  if (std::ranges::find(kKnownVersions, minor) != kKnownVersions.end()) return minor;
  return Error{Code::UnknownFormat, "",
               format("its {} version is '{}', and only those from {} to {} are known", what, shorten(version, 20),
                      kKnownVersions.front(), kKnownVersions.back())};
}

Result<std::string> find_version(const Rows& meta, const Rows& cluster) {
  // As etcd tells them apart: the storage version exists from 3.6, and the term from 3.5.
  Result<std::string> written_by = std::string(meta.contains("term") ? "3.5" : "3.4");
  if (meta.contains("storageVersion")) written_by = known_minor("storage", meta.at("storageVersion"));
  QUORATE_TRY(written_by);
  const auto agreed = cluster.find("clusterVersion");
  if (agreed == cluster.end() || agreed->second == kUndecidedVersion) return written_by;
  auto version = known_minor("cluster", agreed->second);
  // In a downgrade the storage is rewritten after the cluster's version has dropped.
  return version && meta.contains("storageVersion") && *written_by > *version ? written_by : version;
}

// A compaction that is under way has already removed some rows, so the scheduled one counts too.
Result<int64_t> find_compaction(const Rows& meta) {
  int64_t compaction = 0;
  for (const char* marker : {kFinishedCompaction, kScheduledCompaction}) {
    if (!meta.contains(marker)) continue;
    const auto value = decode_row_key(meta.at(marker));
    if (!value) return Error{Code::Damaged, "", format("its database is damaged: {} is unreadable", marker)};
    compaction = std::max(compaction, value->revision.main);
  }
  return compaction;
}

Result<Snapshot::Row> decode_row(const BoltReader::Row& row) {
  const auto key = decode_row_key(row.key);
  const auto entry = decode_key_value(row.value);
  if (!key || !entry) return damaged_row(row);
  const bool is_put = !key->tombstone && !row.value.empty();
  if (is_put && (entry->key.empty() || entry->mod_revision != key->revision.main)) return damaged_row(row);
  return Snapshot::Row{*key, *entry, row.offset, row.value.size()};
}

Result<size_t> read_fully(Source& source, std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const auto count = source.read(buffer.subspan(filled));
    QUORATE_TRY(count);
    if (*count == 0) break;
    filled += *count;
  }
  return filled;
}

}  // namespace

Result<Snapshot> Snapshot::open(File file, const Pulse& pulse) {
  auto database = BoltReader::open(std::move(file));
  QUORATE_TRY(database);
  Snapshot snapshot(std::move(*database));
  const File& content = snapshot.database_.file();
  const int64_t excess = content.size() % 512;
  if (excess != 0 && excess != kHashSize)
    return Error{Code::Damaged, "", "it is truncated or altered: its hash is not whole"};
  snapshot.has_hash_ = excess == kHashSize;

  Status hashed;
  std::jthread hasher;
  if (snapshot.has_hash_)
    hasher = std::jthread([&](const std::stop_token& stop) { hashed = check_hash(content, stop); });
  const Status examined = snapshot.examine(pulse);
  if (examined.failed_with(Code::Cancelled)) return examined.error();
  if (hasher.joinable()) hasher.join();
  // A wrong hash explains whatever else is wrong.
  QUORATE_TRY(hashed);
  QUORATE_TRY(examined);
  return snapshot;
}

Status Snapshot::examine(const Pulse& pulse) {
  if (!database_.buckets().contains(kKeyBucket) || !database_.buckets().contains(kMetaBucket)) {
    return Error{Code::UnknownFormat, "", "it is a bbolt file, but not etcd's"};
  }
  const auto meta = read_bucket(database_, kMetaBucket);
  QUORATE_TRY(meta);
  const auto cluster = read_bucket(database_, kClusterBucket);
  QUORATE_TRY(cluster);
  const auto version = find_version(*meta, *cluster);
  QUORATE_TRY(version);
  cluster_version_ = *version;
  const auto compaction = find_compaction(*meta);
  QUORATE_TRY(compaction);
  compaction_ = *compaction;
  revision_ = std::max(revision_, compaction_);

  int64_t done = 0;
  int64_t content = 0;
  for (const auto& bucket : database_.buckets()) {
    const std::string& name = bucket.first;
    const Status sound = database_.visit(name, [&](const BoltReader::Row& row) -> Status {
      if (row.is_bucket) return Error{Code::UnknownFormat, "", "its database has nested buckets, which etcd's has not"};
      content += std::ssize(row.key) + std::ssize(row.value);
      if (content > database_.file().size())
        return Error{Code::Damaged, "", "its database is damaged: buckets share pages"};
      if (name == kLeaseBucket && !decode_lease(row.value)) return damaged_row(row);
      if (name != kKeyBucket) return {};
      const auto decoded = decode_row(row);
      QUORATE_TRY(decoded);
      revision_ = std::max(revision_, decoded->key.revision.main);
      done += static_cast<int64_t>(row.value.size());
      return pulse ? pulse(done, database_.file().size()) : Status();
    });
    QUORATE_TRY(sound);
  }
  return {};
}

Status Snapshot::visit_rows(const std::function<Status(const Row&)>& visit) const {
  return database_.visit(kKeyBucket, [&](const BoltReader::Row& row) -> Status {
    const auto decoded = decode_row(row);
    QUORATE_TRY(decoded);
    // `etcdutl snapshot restore --bump-revision` leaves a row with no key.
    return decoded->entry.key.empty() ? Status() : visit(*decoded);
  });
}

Result<std::vector<Lease>> Snapshot::leases() const {
  std::vector<Lease> leases;
  QUORATE_TRY(database_.visit(kLeaseBucket, [&](const BoltReader::Row& row) -> Status {
    const auto lease = decode_lease(row.value);
    if (!lease) return damaged_row(row);
    leases.push_back(*lease);
    return {};
  }));
  return leases;
}

Result<File> receive_snapshot(Source& source, const std::string& scratch_directory, const Pulse& pulse) {
  std::string chunk(kChunkSize, '\0');
  auto count = read_fully(source, chunk);
  QUORATE_TRY(count);
  const auto declared = BoltReader::declared_size({chunk.data(), *count});
  QUORATE_TRY(declared);
  auto file = File::scratch(scratch_directory);
  QUORATE_TRY(file);
  const auto room = file->room();
  QUORATE_TRY(room);
  if (*room < *declared) {
    return Error{Code::FileError, "write a scratch file in " + scratch_directory,
                 format("the database takes {} bytes, and only {} are free", *declared, *room)};
  }
  while (*count > 0) {
    QUORATE_TRY(file->append({chunk.data(), *count}));
    if (file->size() > *declared + kSlack) {
      return Error{Code::Damaged, "", format("it goes on far beyond the {} bytes of its database", *declared)};
    }
    if (pulse) QUORATE_TRY(pulse(std::min(file->size(), *declared), *declared));
    count = read_fully(source, chunk);
    QUORATE_TRY(count);
  }
  QUORATE_TRY(file->flush());
  return file;
}

Status append_hash(File& file) {
  const auto hash = hash_of(file, file.size());
  QUORATE_TRY(hash);
  QUORATE_TRY(file.append({hash->data(), hash->size()}));
  return file.flush();
}

}  // namespace quorate::merge
