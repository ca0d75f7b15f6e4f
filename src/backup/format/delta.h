#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backup/format/catalog.h"
#include "backup/format/keyring.h"
#include "lib/base/stream.h"

// The content of a delta: consecutive whole revisions, and the leases that their puts use.
namespace quorate::backup {

// A writer ends a delta with the revision that takes it past this size, so only one huge revision makes it much larger.
inline constexpr size_t kDeltaBytes = size_t{4} << 20;

struct Change {
  bool deleted = false;
  std::string_view bytes;  // of a put, etcd's mvccpb.KeyValue as it is in the database; of a delete, the bare key
};

struct Revision {
  int64_t number = 0;
  Time time;                        // when it was first seen; never earlier than that of the one before
  std::span<const Change> changes;  // at least one, in etcd's order
};

// The granted TTL in seconds, by lease ID. It is 0 if etcd could no longer tell, as when the lease had already ended.
using Leases = std::map<int64_t, int64_t>;

class DeltaWriter {
 public:
  // Its number must follow that of the one before.
  void add(const Revision& revision);
  Leases& leases() { return leases_; }
  [[nodiscard]] const Leases& leases() const { return leases_; }

  [[nodiscard]] bool empty() const { return revisions_.empty(); }
  [[nodiscard]] size_t size() const { return revisions_.size(); }
  [[nodiscard]] bool full() const { return revisions_.size() >= kDeltaBytes; }
  // Its revisions and times so far.
  [[nodiscard]] const DeltaObject& extent() const { return extent_; }

  // Does not finish the sink.
  Status write_to(Sink& content) const;

 private:
  DeltaObject extent_;
  Leases leases_;
  std::string revisions_;
};

Result<DeltaObject> write_delta(stores::Store& store, const History& history, const Keyring& keyring,
                                const DeltaWriter& delta);

// One delta in memory, checked as a whole. Its views point into its own buffer, which the next read uses again: keep
// one for each thread.
class Delta {
 public:
  Delta() = default;
  Delta(Delta&&) = default;
  Delta& operator=(Delta&&) = default;

  // Fails as `unseal` does; with DamagedObject also if the content is not what the name says. It is then empty.
  Status read(stores::Store& store, const DeltaObject& object, const Keyring& keyring);
  // The same, from content that is already unsealed.
  Status read(Source& content, const DeltaObject& object);

  [[nodiscard]] std::span<const Revision> revisions() const { return revisions_; }
  [[nodiscard]] const Leases& leases() const { return leases_; }

 private:
  bool parse(std::string_view content, const DeltaObject& object);

  std::vector<char> buffer_;
  std::vector<Change> changes_;
  std::vector<Revision> revisions_;
  Leases leases_;
};

}  // namespace quorate::backup
