#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/decision.h"
#include "sim/world.h"

// The design's invariants, judged by the truth and never by the planner's own reasoning. Each check throws a Violation.
// docs/architecture.md has them under the same numbers, and what they do not blame on Quorate.
namespace quorate::sim {

inline void require(bool holds, int invariant, const char* otherwise) {
  if (!holds) throw Violation{invariant, otherwise};
}

// How the cluster stood at one moment.
struct Moment {
  explicit Moment(const World& world);

  int faults = 0;
  uint64_t term = 0;
  bool has_quorum = false;
  bool is_unsettled = false;  // a fault is too recent for elections and readiness to show it
  bool asked_to_stop = false;
  int voters = 0;
  api::MemberId leader = api::MemberId::None;
  int connected_servers = 0;
  std::vector<api::MemberId> serving;
};

// For a call that was decided on at one moment, and has just been applied at another.
void check_call(const World& world, const Moment& decided, const Moment& before, const std::string& what);
void check_eviction(const World& world, const Moment& before, const std::string& member);
void check_step(const World& world, const plan::Step& step);
void check_volume_may_go(const World& world, const Site& site);
// For a status made from a fresh observation.
void check_status(const World& world, const api::ClusterStatus& status, const plan::Decision& decision);

// users.cc and source.cc
void check_user_secret(const World& world, const plan::PublishUserSecret& action);
void check_source_keeps_majority(const World& world);

// recovery_checks.cc
void check_backup_step(const World& world, const plan::Step& step);
void check_new_epoch(const World& world, const Prepared& first_member);
void check_restore_is_new(World& world, const std::string& request);
void check_histories(const World& world);
// For any status that is about to be written.
void check_backup_status(World& world, const api::ClusterStatus& status);
// The newest history is the one of the epoch that the ledger names.
bool epoch_has_begun(const World& world);
// A member whose volume has a readable part of the newest history.
bool is_survivor(const World& world, const Site& site);

// A voter's data is there, and its etcd could run on it.
bool is_intact(const World& world, const api::Peer& voter);
// Too few voters have their data. Only a new epoch would help.
bool is_beyond_repair(const World& world);
// The first way in which the world is not what the spec asks for.
std::optional<std::string> difference_from(const World& world, const api::ClusterSpec& spec);

}  // namespace quorate::sim
