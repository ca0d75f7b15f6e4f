#pragma once

#include <span>
#include <string>

#include "lib/base/result.h"

namespace quorate::sim {

// etcd's rules on minor versions. tests/integration/plan compares them with etcd.
struct Versions {
  // What the leader does when it looks at its members' releases. One that it cannot reach is 0.
  void agree(int leaders, std::span<const int> members);
  Status enable_downgrade(int target);
  void cancel_downgrade() { downgrade_to = 0; }
  // What a new member that can read data of up to this minor version says as it gives up; empty if it joins.
  [[nodiscard]] std::string objection_to_joiner(int reads) const;

  int cluster = 0;
  int downgrade_to = 0;
};

// What etcd says as it refuses to run on data of these versions; empty if it runs.
std::string objection_to_data(int reads, int cluster, int storage);

}  // namespace quorate::sim
