#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/cluster_spec.h"

// The EtcdCluster resource. cluster_fields.cc describes each field.
namespace quorate::api {

struct LastKnownGood {
  int64_t generation = 0;
  ClusterSpec spec;
  std::string agent_image;

  bool operator==(const LastKnownGood&) const = default;
};

struct Rejection {
  std::string change;
  std::string member;
  std::string last_error;
  std::optional<Time> retry_at;

  bool operator==(const Rejection&) const = default;
};

struct FailedJoin {
  int count = 0;
  int64_t generation = 0;
  std::string member;
  std::string cause;
  Time at;

  bool operator==(const FailedJoin&) const = default;
};

struct Reclaim {
  int64_t revision = 0;
  Time at;
  int64_t compacts_to = 0;
  bool operator==(const Reclaim&) const = default;
};

struct Rebalance {
  int attempts = 0;
  int64_t crowding = 0;
  Time at;
  bool operator==(const Rebalance&) const = default;
};

struct SlowMember {
  std::string name;
  std::string cause;
  Time since;
  std::optional<Time> recovered_at;
  bool operator==(const SlowMember&) const = default;
};

enum class MigrationState { Joined, Retiring, Left };

struct Migration {
  MigrationState state = MigrationState::Joined;
  Time since;

  bool operator==(const Migration&) const = default;
};

// The part of the status that the planner reads back: what it has decided, written before it acts.
struct Ledger {
  int64_t epoch = 0;
  bool bootstrapped = false;
  std::string cluster_id;
  int next_ordinal = 0;
  int64_t applied_generation = 0;

  Version version;
  std::string image;
  std::string agent_image;
  Version downgrade_to;
  Version patch_to;
  std::optional<LastKnownGood> last_known_good;
  std::optional<Rejection> rejected_change;
  std::optional<Rejection> rejected_agent;
  std::optional<Rejection> rejected_patch;

  bool clients_use_tls = false;
  std::string client_authority;
  std::string peer_authority;

  bool disrupting = false;
  std::optional<FailedJoin> failed_join;
  std::optional<Reclaim> reclaim;
  std::optional<Restoration> restoration;
  std::string previous_cluster_id;
  int64_t first_revision = 0;
  Version saved_before;
  int64_t saved_generation = 0;
  std::optional<Time> saving_since;
  std::optional<Time> verification_slot;

  std::vector<std::string> held_endpoints;
  bool dismantled = false;

  std::optional<Migration> migration;
  std::string accounts;
  bool auth_enabled = false;
  std::optional<Rebalance> rebalance;
  std::string last_corrupt_member;
  bool checks_peer_names = false;
  Quantity disk_size;
  std::vector<std::string> user_authorities;

  std::optional<Time> standby_since;  // it follows spec.standby; moves on when that work is begun again
  std::optional<Handover> handover;
  std::optional<Promotion> promotion;
  std::string moving_to;  // an EtcdCluster, as namespace/name
  std::string last_moved_to;
  std::vector<std::string> reached;

  std::optional<SlowMember> slow_member;
  std::optional<Time> slow_member_replaced_at;
  std::string shard;
  std::optional<Time> shard_changed_at;

  bool operator==(const Ledger&) const = default;
};

enum class Truth { Unknown, True, False };

// The conditions that kstatus reads.
inline constexpr const char* kReconciling = "Reconciling";
inline constexpr const char* kStalled = "Stalled";

struct Condition {
  std::string type;
  Truth status = Truth::Unknown;
  std::string reason;
  std::string message;
  int64_t observed_generation = 0;
  Time last_transition_time;

  bool operator==(const Condition&) const = default;
};

struct MemberRef {
  std::string name;

  bool operator==(const MemberRef&) const = default;
};

enum class OperationType { Create, Reconcile, Scale, Update, Repair, Maintain, Hibernate, Delete, Restore, Recover };
enum class OperationState { Processing, Succeeded, Error };

struct LastOperation {
  OperationType type = OperationType::Create;
  OperationState state = OperationState::Processing;
  std::string description;
  std::string run_id;
  Time last_update_time;

  bool operator==(const LastOperation&) const = default;
};

struct LastError {
  std::string code;
  std::string description;
  Time observed_at;

  bool operator==(const LastError&) const = default;
};

struct ClusterStatus : Ledger {
  int64_t observed_generation = 0;
  std::vector<Condition> conditions;
  std::vector<MemberRef> member_refs;
  int voters = 0;
  std::string leader;
  std::vector<std::string> last_voters;
  std::vector<std::string> endpoints;
  std::string service_url;
  std::string selector;
  std::optional<BackupStatus> backup;
  std::optional<StandbyStatus> standby;
  std::vector<std::string> warnings;
  std::optional<LastOperation> last_operation;
  std::vector<LastError> last_errors;

  [[nodiscard]] const Condition* condition(std::string_view type) const {
    for (const Condition& candidate : conditions) {
      if (candidate.type == type) return &candidate;
    }
    return nullptr;
  }
  bool operator==(const ClusterStatus&) const = default;
};

struct EtcdCluster {
  Metadata metadata;
  ClusterSpec spec;
  ClusterStatus status;
};

}  // namespace quorate::api
