#pragma once

#include "plan/core/cluster.h"

// What the agents find when they call each other. Unlike etcd's membership, that is known in an election too.
namespace quorate::plan {

// How `to` answers `from`. Null if `from` does not tell.
const api::PeerContact* contact_between(const Member& from, const Member& to);
// Without quorum, those that were voters when the agents last knew.
std::vector<const Member*> likely_voters(const Cluster& cluster);
// A quorum of the voters says that it has stopped answering, and it is not seen to serve.
bool is_unreachable(const Cluster& cluster, const Member& member);
// The longest that suits the cluster's election timeout.
Duration longest_round_trip(const Cluster& cluster);

struct Slowness {
  std::string cause;
  bool is_of_network = false;  // so that a new member may fare no better
};
// Set if it is much slower than a quorum of the others.
std::optional<Slowness> slowness_of(const Cluster& cluster, const Member& member);

}  // namespace quorate::plan
