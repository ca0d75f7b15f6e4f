#include "plan/rules/rules.h"

// etcd's own downgrade, which must be enabled before a member of 3.6 or later may take the older release.
namespace quorate::plan {
namespace {

// Not known if none is needed.
api::Version downgrade_needed(const PlanContext& cluster) {
  const int minor = cluster.target.settings.version.minor;
  return minor < cluster.ledger.version.minor && minor >= kOldestDowngradeTarget ? api::Version{minor} : api::Version{};
}

}  // namespace

// While one is enabled, no member of either release can join.
Decision cancel_downgrade(const PlanContext& cluster) {
  api::Ledger ledger = cluster.ledger;
  const std::optional<bool> enabled = cluster.downgrade_enabled();
  if (!ledger.downgrade_to.known() && !enabled.value_or(false)) return Pass{};
  const Member* joiner =
      cluster.first_member([&](const Member& it) { return !is_retired(it) && !cluster.is_voter(it); });
  if (ledger.downgrade_to.known() && ledger.downgrade_to == downgrade_needed(cluster) && joiner == nullptr)
    return Pass{};

  const bool has_ended = ledger.downgrade_to.minor == ledger.version.minor;
  ledger.downgrade_to = {};
  if (enabled == false) return record(ledger);
  Step step{Operation::Update,
            "cancelling any downgrade",
            {Run{cluster.reference_member()->name, api::CancelDowngrade{}}},
            ledger,
            Notice::Event};
  if (has_ended) {
    step.description = "ending the downgrade to " + ledger.version.series();
  } else if (joiner != nullptr && downgrade_needed(cluster).known()) {
    step.description = format("cancelling the downgrade until {} has joined", joiner->name);
  }
  return step;
}

Decision steer_downgrade(const PlanContext& cluster) {
  const api::Version wanted = downgrade_needed(cluster);
  if (!wanted.known() || cluster.upgrade == UpgradeState::AwaitingSnapshot || scaling_comes_first(cluster))
    return Pass{};
  if (cluster.upgrade == UpgradeState::EndingDowngrade || downgrade_awaits_snapshot(cluster.upgrade, cluster))
    return Pass{};
  if (cluster.minor_version() > wanted.minor) {
    if (const Member* down = cluster.first_voter(std::not_fn(is_serving))) {
      return wait_for(cluster, *down, Operation::Update, "to serve, since etcd lowers its version only then");
    }
    if (cluster.downgrade_enabled().value_or(false)) {
      return Wait{Operation::Update, "WaitingForClusterVersion",
                  "waiting for etcd to lower its version to " + wanted.series()};
    }
    if (cluster.ledger.downgrade_to == wanted) {
      return Step{Operation::Update,
                  "enabling the downgrade to " + wanted.series(),
                  {Run{cluster.reference_member()->name, api::EnableDowngrade{wanted.series()}}},
                  {},
                  Notice::Event};
    }
    api::Ledger ledger = cluster.ledger;
    ledger.downgrade_to = wanted;
    return record(ledger);
  }
  if (!is_held_down(cluster)) {
    return Wait{Operation::Update, "WaitingForClusterVersion",
                format("waiting for etcd to return to {}, since only then can the downgrade be enabled again",
                       cluster.ledger.version.series())};
  }
  const Member* late = cluster.first_voter([&](const Member& voter) {
    // Its spec may have been changed in an epoch that has ended, with other data.
    const bool has_newer_storage =
        is_serving(voter) && api::parse_version(voter.report->storage_version).minor > wanted.minor;
    return has_newer_storage || cluster.intent_for(voter).settings.version.minor != wanted.minor;
  });
  if (late == nullptr) return Pass{};
  return Wait{Operation::Update, "WaitingForStorageVersion",
              format("waiting for every member to rewrite its storage for etcd {}", wanted.series())};
}

}  // namespace quorate::plan
