#include "plan/core/upgrade.h"

#include "lib/base/format.h"

namespace quorate::plan {
namespace {

bool lacks_snapshot(const Cluster& cluster) {
  const api::Ledger& ledger = cluster.ledger;
  const api::Version wanted = cluster.target.settings.version;
  // An upgrade that has stalled may be taken up by an edit much later.
  const bool is_saved = wanted == ledger.saved_before && ledger.saved_generation == cluster.seen.metadata.generation;
  if (!cluster.spec.backup || cluster.reference_member() == nullptr || is_saved) return false;
  return cluster.first_member([&](const Member& member) {
    const api::Version own = member.spec.settings.version;
    return wanted > ledger.version ? own > ledger.version : own != ledger.version;
  }) == nullptr;
}

bool has_newer_member(const Cluster& cluster) {
  return cluster.first_member([&](const Member& it) {
    return it.spec.settings.version.minor > cluster.ledger.version.minor;
  }) != nullptr;
}

bool runs_newer_release(const Cluster& cluster) {
  return cluster.first_voter([&](const Member& it) {
    return is_serving(it) && api::parse_version(it.report->version).minor > cluster.ledger.version.minor;
  }) != nullptr;
}

bool is_storage_rewritten(const Cluster& cluster) {
  const int minor = cluster.target.settings.version.minor;
  return cluster.minor_version() == minor && is_held_down(cluster) && cluster.first_voter([&](const Member& voter) {
    if (voter.spec.settings.version.minor == minor) return false;
    return !voter.report || (api::parse_version(voter.report->storage_version).minor != minor &&
                             api::parse_version(voter.report->version).minor != minor);
  }) == nullptr;
}

bool lacks_snapshot_of_rewritten_storage(const Cluster& cluster) {
  const auto shows_it_is_done = [&](const Member& it) {
    return it.spec.settings.version.minor == cluster.target.settings.version.minor ||
           (it.report && it.report->capture && it.report->capture->answered_request == downgrade_request(cluster));
  };
  return cluster.spec.backup && cluster.first_member(shows_it_is_done) == nullptr;
}

// From 3.6 on, etcd must first rewrite its storage. 3.4 reads that of 3.5 as it is.
bool is_ready_for_downgrade(const Cluster& cluster) {
  return cluster.target.settings.version.minor == kFirstToReadNewerData.minor ||
         (is_storage_rewritten(cluster) && !lacks_snapshot_of_rewritten_storage(cluster));
}

// It may have run the newer release unseen before a change was taken back, and then it runs no other.
bool is_stranded(const Cluster& cluster, const Member* member) {
  return member != nullptr && cluster.reference_member() == nullptr && is_in(*member, api::EtcdState::Crashing);
}

// Without quorum, nobody can say whether the cluster has already moved on. One that cannot run has nothing to lose.
bool may_go_back(const Cluster& cluster, const Member* member) {
  return member == nullptr || cluster.reference_member() != nullptr || cluster.target.is_rolled_back() ||
         is_stranded(cluster, member) || (!member->report && !member->host.problem.empty());
}

// A new member otherwise joins on the release that the cluster speaks, and is upgraded once it votes.
bool may_go_up(const Cluster& cluster, const Member* member) {
  if ((member != nullptr && cluster.is_voter(*member)) || is_stranded(cluster, member)) return true;
  return cluster.reference_member() != nullptr &&
         (cluster.target.settings.version.minor == cluster.minor_version() || !cluster.policy.traits.changes_in_place);
}

// A downgrade that is cancelled while a member restarts lets etcd raise its version again, and the older release then
// refuses to start. That is no fault of the change.
bool is_left_below_the_cluster(UpgradeState state, const Cluster& cluster, const Member* member) {
  return state == UpgradeState::PreparingDowngrade && member != nullptr && !is_serving(*member) &&
         cluster.reference_member() != nullptr && member->spec.settings.version.minor < cluster.minor_version();
}

bool may_change_minor(UpgradeState state, const Cluster& cluster, const Member* member) {
  switch (state) {
    case UpgradeState::Steady:
    case UpgradeState::AwaitingMembers:
    case UpgradeState::AwaitingSnapshot:
    case UpgradeState::EndingDowngrade: return may_go_back(cluster, member);
    case UpgradeState::Upgrading: return may_go_up(cluster, member);
    case UpgradeState::PreparingDowngrade: return false;
    // A new member joins on the newer release, which etcd accepts whichever version the cluster speaks.
    case UpgradeState::Downgrading: break;
  }
  return member != nullptr && cluster.is_voter(*member);
}

}  // namespace

const Member* member_awaited_for_upgrade(const Cluster& cluster) {
  const int minor = cluster.ledger.version.minor;
  if (cluster.target.settings.version.minor <= minor || cluster.reference_member() == nullptr ||
      has_newer_member(cluster))
    return nullptr;
  return cluster.first_member([&](const Member& member) {
    if (cluster.peer_of(member) == nullptr) return false;
    if (member.spec.settings.version < cluster.ledger.version) return true;
    // One whose host cannot start may need the new image.
    if (!member.report || !cluster.is_voter(member)) return false;
    const api::Report& report = *member.report;
    return api::parse_version(report.cluster_version).minor < minor || report.downgrade_enabled.value_or(false) ||
           (!report.storage_version.empty() && api::parse_version(report.storage_version).minor < minor);
  });
}

std::string upgrade_request(const Cluster& cluster) {
  return format("upgrade-{}-{}-{}-{}", cluster.ledger.version.text(), cluster.target.settings.version.text(),
                cluster.seen.metadata.uid, cluster.seen.metadata.generation);
}

std::string downgrade_request(const Cluster& cluster) { return upgrade_request(cluster) + "-rewritten"; }

bool downgrade_awaits_snapshot(UpgradeState state, const Cluster& cluster) {
  return state == UpgradeState::PreparingDowngrade && is_storage_rewritten(cluster);
}

bool is_held_down(const Cluster& cluster) {
  const int minor = cluster.target.settings.version.minor;
  if (cluster.ledger.downgrade_to.minor == minor && cluster.downgrade_enabled().value_or(true)) return true;
  return cluster.first_voter([&](const Member& voter) {
    const bool runs_it = voter.report && api::parse_version(voter.report->version).minor == minor;
    return (runs_it || voter.spec.settings.version.minor == minor) && !is_retired(voter) && !has_lost_its_data(voter);
  }) != nullptr;
}

UpgradeState upgrade_state(const Cluster& cluster) {
  using enum UpgradeState;
  const api::Version from = cluster.ledger.version;
  const api::Version to = cluster.target.settings.version;
  if (to == from) return Steady;
  if (member_awaited_for_upgrade(cluster) != nullptr) return AwaitingMembers;
  if (lacks_snapshot(cluster)) return AwaitingSnapshot;
  if (to.minor == from.minor) return Steady;
  if (to.minor > from.minor) return Upgrading;
  if (has_newer_member(cluster) || runs_newer_release(cluster)) return EndingDowngrade;
  return is_ready_for_downgrade(cluster) ? Downgrading : PreparingDowngrade;
}

void take_last_good_flags(const Cluster& cluster, api::Settings& settings) {
  const auto& good = cluster.ledger.last_known_good;
  if (!good) return;
  for (const auto& [name, value] : cluster.spec.etcd.flags) settings.flags.erase(name);
  settings.flags.insert(good->spec.etcd.flags.begin(), good->spec.etcd.flags.end());
}

api::Settings settings_in(UpgradeState state, const Cluster& cluster, const Member* member) {
  using enum UpgradeState;
  const api::Ledger& ledger = cluster.ledger;
  api::Settings settings = cluster.target.settings;
  const auto take_release_of = [&](const auto& holder) {
    std::tie(settings.version, settings.image) = std::pair(holder.version, holder.image);
  };
  if (!ledger.bootstrapped) return settings;
  if (state == AwaitingMembers || state == AwaitingSnapshot || state == EndingDowngrade) {
    // The flags may be meant for the release that it waits for.
    if (cluster.target.route.back().minor != ledger.version.minor) take_last_good_flags(cluster, settings);
    take_release_of(ledger);
  }
  if (is_left_below_the_cluster(state, cluster, member)) {
    take_release_of(ledger);
    return settings;
  }
  const int own_minor = member != nullptr ? member->spec.settings.version.minor : 0;
  if (own_minor == settings.version.minor || may_change_minor(state, cluster, member)) return settings;
  // Within the ledger's minor version, only the ledger's image is known to work.
  take_release_of(ledger);
  if (member != nullptr && own_minor != ledger.version.minor) take_release_of(member->spec.settings);
  return settings;
}

}  // namespace quorate::plan
