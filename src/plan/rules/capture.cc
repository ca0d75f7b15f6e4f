#include "plan/core/backup.h"
#include "plan/rules/rules.h"

// Telling members what to capture, and the snapshots that come before risky work.
namespace quorate::plan {
namespace {

// A host that is due to be replaced may or may not have the backup container.
bool can_take_snapshot(const PlanContext& cluster) {
  const Member* leader = cluster.leader();
  if (!cluster.spec.backup || leader == nullptr || !leader->spec.settings.captures) return false;
  return leader->host.fit != Fit::Stale || (leader->report && leader->report->capture);
}

}  // namespace

Decision order_capture(const PlanContext& cluster) {
  const std::optional<api::Backup>& backup = cluster.spec.backup;
  // The credentials that the members hold may well still work.
  if (backup && secret_problem(cluster.seen, *backup)) return Pass{};
  const std::optional<api::CaptureOrder> order = capture_order(cluster);
  Batch batch;
  for (const Member& member : cluster.members) {
    if (!member.report || member.report->data != api::DataState::Present || cluster.is_superseded(member)) continue;
    if (member.report->capture_order == (order ? order->id : "")) continue;
    batch.add(member.name, Instruct{member.name, api::SetCapture{order}, backup, false, usable_mirror(cluster)});
  }
  return batch.step(Operation::Maintain, "configuring backup on", Notice::Quiet);
}

// The wait holds back the new version alone.
Decision save_before_upgrade(const PlanContext& cluster) {
  const api::Version version = cluster.target.settings.version;
  if (downgrade_awaits_snapshot(cluster.upgrade, cluster)) {
    return Wait{Operation::Update, "WaitingForSnapshot",
                format("waiting for a snapshot that etcd {} can restore", version.series())};
  }
  if (!cluster.upgrade_waits() || cluster.hibernating()) return Pass{};
  if (const Member* late = member_awaited_for_upgrade(cluster)) {
    return wait_for(cluster, *late, Operation::Update,
                    format("to serve with the cluster version {} before etcd goes to {}",
                           cluster.ledger.version.series(), version.text()));
  }
  const SnapshotProgress snapshot = snapshot_for(cluster, upgrade_request(cluster), cluster.now);
  if (snapshot.state != SnapshotProgress::State::Stored) {
    return Wait{Operation::Update, "WaitingForSnapshot",
                format("waiting for a snapshot before etcd goes to {}", version.text())};
  }
  api::Ledger ledger = cluster.ledger;
  ledger.saved_before = version;
  ledger.saved_generation = cluster.seen.metadata.generation;
  return Step{Operation::Update,
              format("stored a snapshot{} before etcd goes to {}", snapshot.at_revision(), version.text()),
              {},
              ledger,
              Notice::Event};
}

// The volumes keep the data, so a store that fails only delays a hibernation.
std::optional<Decision> save_before_hibernation(const PlanContext& cluster, std::string& note) {
  if (!can_take_snapshot(cluster)) return std::nullopt;
  if (!cluster.ledger.saving_since) {
    api::Ledger ledger = cluster.ledger;
    ledger.saving_since = cluster.now;
    return record(ledger);
  }
  const SnapshotProgress snapshot =
      snapshot_for(cluster, hibernation_request(cluster.ledger), *cluster.ledger.saving_since);
  if (snapshot.state == SnapshotProgress::State::Awaited) {
    return Wait{Operation::Hibernate, "WaitingForSnapshot", "waiting for a snapshot before the members stop"};
  }
  note = snapshot.state == SnapshotProgress::State::Stored ? " after a snapshot" + snapshot.at_revision()
                                                           : format(" without a snapshot ({})", snapshot.why_not);
  return std::nullopt;
}

}  // namespace quorate::plan
