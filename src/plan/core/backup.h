#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/context.h"

// How a cluster's backup stands, and what its capture is to do.
namespace quorate::plan {

// Why one of the store's Secrets cannot be used.
std::optional<std::string> secret_problem(const Observation& seen, const api::StoreRef& store);
// Changes with the content of the store's Secrets.
std::string secret_versions(const Observation& seen, const api::StoreRef& store);
// As namespace/name.
std::string owner_name(const Observation& seen);
// Why a cron line of spec.backup cannot be read; its default is then followed.
std::optional<std::string> schedule_problem(const api::Backup& backup);
// The last time at or before now at which a verification was due.
std::optional<Time> last_verification_slot(const PlanContext& cluster);

// The executor adds the store's secrets. Absent without spec.backup.
std::optional<api::CaptureOrder> capture_order(const PlanContext& cluster);
// The leader's report, if it captures.
const api::CaptureReport* capture_of(const PlanContext& cluster);

// Absent also while its Secret cannot be used or an agent is too old, so that neither holds up the first store.
std::optional<api::StoreRef> usable_mirror(const Cluster& cluster);
// The last change that either store has.
std::optional<api::Point> last_stored(const PlanContext& cluster);
// Of a leader whose report tells of a mirror.
int64_t mirror_lag(const api::Report& report);

// The requests for the snapshots that come before a hibernation, an upgrade and a restore.
std::string hibernation_request(const api::Ledger& ledger);

struct SnapshotProgress {
  enum class State { Awaited, Stored, Failed };

  State state = State::Awaited;
  int64_t revision = 0;
  std::string why_not;

  // Empty in a preview, which knows no revision.
  [[nodiscard]] std::string at_revision() const {
    return revision > 0 ? " at revision " + std::to_string(revision) : "";
  }
};
SnapshotProgress snapshot_for(const PlanContext& cluster, const std::string& request, Time asked);

}  // namespace quorate::plan
