#pragma once

#include "plan/core/cluster.h"

// The way from one release of etcd to the next on the route. The state is read from the members and the ledger, so it
// is never out of date.
//
//   Steady ─> AwaitingMembers ─> AwaitingSnapshot ─┬─> Upgrading ────────────────────────┬─> Steady
//                                                  └─> PreparingDowngrade ─> Downgrading ─┘
//
// A patch goes from AwaitingSnapshot back to Steady, in which it is rolled as any other change is.
namespace quorate::plan {

enum class UpgradeState {
  Steady,              // the minor version stays, or a change of it has been taken back
  AwaitingMembers,     // some member is not yet through with the present minor version
  AwaitingSnapshot,    // no member has moved, and the backup has no snapshot from just before
  Upgrading,           // members take the next minor version
  EndingDowngrade,     // it was adopted halfway through a downgrade, which ends before another begins
  PreparingDowngrade,  // etcd is yet to lower its version and rewrite its storage, or the backup to store that
  Downgrading,         // voters take the minor version before
};

// The first release of 3.4 that can run on the data of 3.5.
inline constexpr api::Version kFirstToReadNewerData{4, 32};

UpgradeState upgrade_state(const Cluster& cluster);
// For AwaitingMembers, the first such member. Null in any other state.
const Member* member_awaited_for_upgrade(const Cluster& cluster);
// The names of the snapshots that are taken before a change of version, and after etcd has rewritten its storage.
std::string upgrade_request(const Cluster& cluster);
std::string downgrade_request(const Cluster& cluster);
// The older release cannot restore an earlier snapshot, so no member takes it until the backup has a new one.
bool downgrade_awaits_snapshot(UpgradeState state, const Cluster& cluster);
// In a downgrade: it is enabled, or a voter has taken the older release. Otherwise etcd raises its version again.
bool is_held_down(const Cluster& cluster);

// As much of the target as a member may take in this state. `member` is null for a new one.
api::Settings settings_in(UpgradeState state, const Cluster& cluster, const Member* member);
// Puts the spec's own flags back to those that last served. The quota and the compaction suit any release, and stay.
void take_last_good_flags(const Cluster& cluster, api::Settings& settings);

}  // namespace quorate::plan
