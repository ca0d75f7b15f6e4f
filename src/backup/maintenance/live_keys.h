#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "backup/maintenance/work.h"
#include "backup/merge/key_value.h"
#include "lib/etcd/client.h"

// Many keys of a running etcd, a bounded number at a time. Calls are repeated for a while if etcd asks for patience.
namespace quorate::maintenance {

inline constexpr Duration kCallLimit = 30s;

// `range.limit` is the size of a page.
Status for_each_page(const etcd::Client& client, etcd::Range range, const Work& work,
                     const std::function<Status(const std::vector<etcd::KeyValue>&)>& visit);

// The same with values, in pages that fit in memory however large those are. Only the stretches of keys for which
// `needs_values` is true are read.
using Stretch = std::span<const etcd::KeyValue>;
Status for_each_stretch(const etcd::Client& client, etcd::Range range, const Work& work,
                        const std::function<Result<bool>(Stretch)>& needs_values,
                        const std::function<Status(const std::vector<etcd::KeyValue>&)>& visit);

// Gathers writes into transactions that etcd takes, and grants the leases that they need and etcd lacks.
class Batcher {
 public:
  // Told of each write that etcd has acknowledged, or that was left out since its key had changed.
  using Listener = std::function<void(const etcd::Write&, bool was_made)>;

  Batcher(const etcd::Client& client, const std::vector<merge::Lease>& leases, const Work& work, Listener listener);

  // No key may come twice.
  Status add(etcd::Write write);
  Status flush();
  [[nodiscard]] int64_t leases_granted() const { return granted_; }

 private:
  Status apply(std::span<const etcd::Write> writes);
  Status settle_conflict(const etcd::Write& write);
  Status attempt(std::span<const etcd::Write> writes);

  const etcd::Client& client_;
  const Work& work_;
  Listener listener_;
  std::map<int64_t, int64_t> ttls_;
  std::set<int64_t> live_leases_;
  std::vector<etcd::Write> writes_;
  size_t bytes_ = 0;
  int64_t granted_ = 0;
};

}  // namespace quorate::maintenance
