#include "sim/versions.h"

#include <algorithm>

#include "lib/base/format.h"

namespace quorate::sim {

// The cluster speaks the oldest version among its members, once it has heard from them all.
void Versions::agree(int leaders, std::span<const int> members) {
  if (cluster == 0) cluster = leaders;
  const auto [oldest, newest] = std::ranges::minmax(members);
  if (oldest == 0) return;
  if (downgrade_to != 0) {
    cluster = downgrade_to;
    if (newest == downgrade_to) downgrade_to = 0;
  } else if (oldest > cluster || newest == 4) {
    cluster = oldest;
  }
}

Status Versions::enable_downgrade(int target) {
  if (target != cluster - 1) return Error{Code::EtcdError, "", "invalid downgrade target version"};
  if (downgrade_to != 0) return Error{Code::DowngradeInProgress, "", "cluster has a downgrade job in progress"};
  downgrade_to = target;
  return {};
}

// With a downgrade enabled, etcd wants the cluster to be exactly one minor version ahead of the joiner.
std::string Versions::objection_to_joiner(int reads) const {
  const bool fits = downgrade_to != 0 ? cluster == reads + 1 : cluster <= reads;
  return fits ? "" : "incompatible with current running cluster";
}

std::string objection_to_data(int reads, int cluster, int storage) {
  if (storage > reads && reads >= 6) return format("version \"3.{}.0\" is not supported", storage);
  if (std::max(cluster, storage) <= reads) return "";
  return "invalid downgrade; server version is lower than determined cluster version";
}

}  // namespace quorate::sim
