#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backup/merge/bolt_reader.h"
#include "backup/merge/rows.h"
#include "lib/base/stream.h"

namespace quorate::merge {

// etcd's database, as `etcdctl snapshot save` writes it or bare. Fails with Damaged, UnknownFormat or FileError.
class Snapshot {
 public:
  struct Row {
    RowKey key;
    KeyValue entry;      // a tombstone has only the key
    int64_t offset = 0;  // of the encoded entry in the file
    size_t size = 0;
  };

  // Checks all of it: the hash if it has one, every row, and that its version is known.
  static Result<Snapshot> open(File file, const Pulse& pulse = {});

  [[nodiscard]] bool has_hash() const { return has_hash_; }
  [[nodiscard]] int64_t revision() const { return revision_; }
  // Nothing before this revision can be read from it.
  [[nodiscard]] int64_t compaction() const { return compaction_; }
  // As major.minor.
  [[nodiscard]] const std::string& cluster_version() const { return cluster_version_; }
  [[nodiscard]] const BoltReader& database() const { return database_; }

  // Every version of every key that it holds, oldest first.
  Status visit_rows(const std::function<Status(const Row&)>& visit) const;
  [[nodiscard]] Result<std::vector<Lease>> leases() const;

 private:
  explicit Snapshot(BoltReader database) : database_(std::move(database)) {}
  Status examine(const Pulse& pulse);

  BoltReader database_;
  bool has_hash_ = false;
  int64_t revision_ = 1;
  int64_t compaction_ = 0;
  std::string cluster_version_;
};

// Copies a snapshot into a scratch file. It stops at the size that the first page declares, whatever the source yields.
Result<File> receive_snapshot(Source& source, const std::string& scratch_directory, const Pulse& pulse = {});

// Turns a bbolt file into a snapshot.
Status append_hash(File& file);

}  // namespace quorate::merge
