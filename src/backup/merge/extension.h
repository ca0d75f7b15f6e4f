#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "backup/merge/bolt_writer.h"
#include "backup/merge/merge.h"

namespace quorate::merge {

// Adds later changes to a database that a Merge has made, in place, in time that grows only with those changes. etcd
// then serves what it would from a Merge of them all. Its next compaction removes the versions that are superseded.
class Extension {
 public:
  // Reads every row once. The database must be at `revision`. Fails as Snapshot does.
  static Result<std::unique_ptr<Extension>> open(const std::string& path, int64_t revision);

  // Takes whole revisions in etcd's order, and passes over those that it has.
  Status add(const Change& change);
  // Ends a delta. The next may repeat its revisions.
  void end_delta() { complete_ = last_.main; }
  [[nodiscard]] int64_t revision() const { return complete_; }
  // Until this, the file holds the database as it was.
  Status finish(const Merge::Settings& settings);

  Extension(BoltReader database, File file, int64_t revision)
      : database_(std::move(database)), file_(std::move(file)), last_{revision}, complete_(revision) {}

 private:
  Status read_leases();
  void note_lease(const KeyValue& entry);
  Status write_leases(int64_t default_ttl);

  BoltReader database_;
  File file_;
  std::optional<BoltWriter> writer_;
  Revision last_;
  int64_t complete_;
  std::string encoded_;
  std::unordered_map<size_t, int64_t> leased_;  // by the key's hash
  std::map<int64_t, int64_t> ttls_;
};

}  // namespace quorate::merge
