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

// `range.limit` is the size of a page.
Status for_each_page(const etcd::Client& client, etcd::Range range, const Work& work,
                     const std::function<Status(const std::vector<etcd::KeyValue>&)>& visit);

// Gathers writes into transactions that etcd takes, and grants the leases that they need and etcd lacks.
class Batcher {
 public:
  struct Tally {
    int64_t put = 0;
    int64_t deleted = 0;
    int64_t granted = 0;
  };

  Batcher(const etcd::Client& client, const std::vector<merge::Lease>& leases, const Work& work);

  // No key may come twice.
  Status add(etcd::Write write);
  Status flush();
  // Of what etcd has acknowledged.
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  Status apply(std::span<const etcd::Write> writes);
  Status attempt(std::span<const etcd::Write> writes);

  const etcd::Client& client_;
  const Work& work_;
  std::map<int64_t, int64_t> ttls_;
  std::set<int64_t> live_leases_;
  std::vector<etcd::Write> writes_;
  size_t bytes_ = 0;
  Tally tally_;
};

}  // namespace quorate::maintenance
