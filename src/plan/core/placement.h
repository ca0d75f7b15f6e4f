#pragma once

#include "plan/core/cluster.h"

// How the members are spread over nodes and zones.
namespace quorate::plan {

// The number of pairs of members that share a node, and far below that of those that share a zone.
int64_t crowding(const Cluster& cluster);
// How much of that would go with this member.
int64_t crowding_of(const Cluster& cluster, const Member& member);

// Where a further member should not go. Absent if it makes no difference.
std::optional<api::Avoidance> places_to_avoid(const Cluster& cluster);
// Whether a new member elsewhere, in the place of the most crowded one, would lessen the crowding.
bool can_be_spread_better(const Cluster& cluster);

// Which node or zone, if any, holds so many of the serving voters that its loss would cost quorum.
api::Condition fault_tolerance(const Cluster& cluster);

}  // namespace quorate::plan
