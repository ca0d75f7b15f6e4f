#include "plan/core/backup.h"
#include "plan/rules/rules.h"
#include "plan/status/backup_status.h"

// When a cluster takes a release of etcd that its spec does not name.
namespace quorate::plan {

bool may_choose_release(const PlanContext& cluster) {
  return !cluster.ledger.bootstrapped && !cluster.spec.version.known() && cluster.spec.etcd.image.empty();
}

api::Version patch_due(const PlanContext& cluster) {
  const api::VersionChoice& choice = cluster.spec.version;
  const api::Version running = cluster.ledger.version;
  if (!choice.newest_patch || choice.release.minor != running.minor || !cluster.spec.etcd.image.empty()) return {};
  const api::Version newest = cluster.seen.defaults.newest.of(choice);
  return newest > running ? newest : api::Version{};
}

bool needs_named_window(const PlanContext& cluster) {
  return cluster.spec.maintenance.windows.empty() &&
         (!cluster.policy.traits.changes_in_place || cluster.spec.replicas == 1);
}

Decision take_newest_patch(const PlanContext& cluster) {
  const api::Version patch = patch_due(cluster);
  if (!patch.known() || !cluster.seen.defaults.may_patch || !cluster.converged()) return Pass{};
  if (rollback_state(cluster.ledger.rejected_patch, cluster.now) != RollbackState::Trying) return Pass{};
  if (!cluster.spec.maintenance.is_open(cluster.now) || needs_named_window(cluster)) return Pass{};
  // It would wait for its snapshot, and keep its place in the fleet's rollout meanwhile.
  if (!backup_problems(cluster).empty()) return Pass{};
  api::Ledger ledger = cluster.ledger;
  ledger.patch_to = patch;
  return Step{Operation::Update, "taking the newest patch, etcd " + patch.text(), {}, ledger, Notice::Event};
}

// An upgrade was taken back after the new release had moved the data on, and no member could tell of that. A lone
// member has no peer to copy from, so the only way is forward.
Decision follow_newer_data(const PlanContext& cluster) {
  if (cluster.reference_member() != nullptr || !cluster.policy.traits.changes_in_place || cluster.is_restoring())
    return Pass{};
  api::Ledger ledger = cluster.ledger;
  const Member* member = cluster.first_member([&](const Member& it) {
    return is_in(it, api::EtcdState::Crashing) && api::tells_of_newer_data(it.report->last_error) &&
           it.spec.settings.version.minor == ledger.version.minor && it.host.fit != Fit::Stale &&
           api::parse_version(it.report->version).minor == ledger.version.minor && !is_doubtful(it) &&
           !cluster.is_superseded(it);
  });
  if (member == nullptr || ledger.version.minor == api::kNewestMinor) return Pass{};

  const int minor = ledger.version.minor + 1;
  const api::NewestReleases& newest = cluster.seen.defaults.newest;
  const bool is_asked_for = cluster.spec.version.release.minor == minor;
  ledger.version = is_asked_for ? newest.of(cluster.spec.version) : newest.of(minor);
  ledger.image = is_asked_for ? cluster.spec.etcd.image : "";
  if (auto& good = ledger.last_known_good) good->spec.etcd.flags = flags_that_stay(*good, cluster.spec.etcd.flags);
  api::MemberSpec spec = member->spec;
  std::tie(spec.settings.version, spec.settings.image) = std::pair(ledger.version, ledger.image);
  spec.changed_at = cluster.now;
  return Step{Operation::Update,
              format("going on to etcd {}, since the data of {} is too new for {}", ledger.version.text(), member->name,
                     cluster.ledger.version.text()),
              {UpdateMember{member->name, spec}},
              ledger,
              Notice::Warning};
}

}  // namespace quorate::plan
