#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "backup/merge/index.h"
#include "backup/merge/sha256.h"
#include "backup/merge/snapshot.h"

namespace quorate::merge {

// A snapshot and the changes after it become a new snapshot, with each key as it was at a target revision.
//
// Only the latest version of a key counts, so the parts may be added in any order, more than once, and from several
// threads. Adding the newest first is quickest, because a value is spooled only if no later one is known yet.
class Merge {
 public:
  struct Settings {
    int64_t revision = 0;  // that the result serves, and is compacted to; not below the target
    int64_t default_lease_ttl = 0;
    std::string minor;     // if set, as 3.6: the result is marked as the data of this version
    bool has_hash = true;  // else it is a bare database
  };

  struct Summary {
    int64_t keys = 0;
    int64_t leases = 0;
    int64_t leases_with_default_ttl = 0;
  };

  // The way in for one delta.
  class Feed {
   public:
    explicit Feed(Merge& merge) : merge_(merge) {}
    // Takes whole revisions, in etcd's order.
    Status add(const Change& change);

   private:
    Merge& merge_;
    Sha256 hash_;
    Revision last_;
    std::string encoded_;
  };

  // The target must not be below the base's compaction. The base must outlast this.
  Merge(const Snapshot& base, int64_t target, File spool);

  Status add_base(const Pulse& pulse = {});
  // Once the base and every revision from there to the target have been added. The file must be empty.
  // A base in a scratch file is used up, so that the disk need not hold both.
  Result<Summary> write(File& file, const Settings& settings, const Pulse& pulse = {}) &&;
  // In place of write(): shows each key that the file would hold.
  Status visit_keys(const KeyVisitor& visit, const Pulse& pulse = {}) &&;

 private:
  struct Grant {
    int64_t revision = 0;  // of the change that told
    int64_t ttl = 0;
  };

  // A row of the base that created its key. It supersedes nothing, so it needs no place in the index.
  struct Creation {
    int64_t offset = 0;
    uint32_t sub = 0;
    uint32_t size = 0;
  };
  using RowVisitor = std::function<Status(Revision revision, std::string_view encoded, const KeyValue& entry)>;

  Status visit_live(const RowVisitor& visit, const Pulse& pulse) const;
  Index::Fingerprint fingerprint(Sha256& hash, std::string_view key) const;
  void note_grant(const Change& change, bool is_newest);
  [[nodiscard]] std::map<uint64_t, int64_t> lease_ttls(const std::vector<Lease>& stored,
                                                       const std::unordered_set<int64_t>& in_use) const;

  const Snapshot& base_;
  const int64_t target_;
  const std::string salt_;

  std::mutex mutex_;
  Index index_;                     // offsets are into the base for its revisions, and into the spool for later ones
  std::deque<Creation> creations_;  // by revision
  File spool_;
  std::unordered_map<int64_t, Grant> grants_;
};

}  // namespace quorate::merge
