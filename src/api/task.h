#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/assignment.h"
#include "api/backup_spec.h"
#include "api/values.h"
#include "lib/base/time.h"

// The EtcdTask resource. task_fields.cc describes each field.
namespace quorate::api {

struct ReplaceMemberTask {
  std::string member;

  bool operator==(const ReplaceMemberTask&) const = default;
};

// For one member, or for each in turn.
struct MemberTask {
  std::string member;

  [[nodiscard]] bool covers(const std::string& name) const { return member.empty() || member == name; }
  bool operator==(const MemberTask&) const = default;
};

struct MoveLeaderTask {
  std::string to;

  bool operator==(const MoveLeaderTask&) const = default;
};

struct RotateCaTask {
  std::optional<Side> side;

  bool operator==(const RotateCaTask&) const = default;
};

struct RestoreTask : RestorePoint {
  std::string prefix;
  std::optional<StoreRef> from;
  std::vector<std::string> assume_dead;
  std::optional<KeySelection> selection;  // if the task was a restoreKeys

  [[nodiscard]] bool is_whole() const { return prefix.empty() && !selection; }
  // Equal requests, and no others, give equal text.
  [[nodiscard]] std::string identity() const;

  bool operator==(const RestoreTask&) const = default;
};

// A kind of its own, since an operator that knew no `selection` would take it for a whole restore. Once read, it stands
// in TaskSpec::restore.
struct RestoreKeysTask : Moment, KeySelection {
  std::optional<StoreRef> from;

  bool operator==(const RestoreKeysTask&) const = default;
};

struct RecoverTask {
  std::vector<std::string> assume_dead;
  bool dry_run = false;

  bool operator==(const RecoverTask&) const = default;
};

struct CopyTask {
  StoreRef to;
  std::optional<Duration> wait_for_handover;

  bool operator==(const CopyTask&) const = default;
};

struct RotateUserTask {
  std::string user;
  bool operator==(const RotateUserTask&) const = default;
};

struct PromoteTask {
  bool force = false;

  bool operator==(const PromoteTask&) const = default;
};

struct MoveOutTask {
  std::string to;

  bool operator==(const MoveOutTask&) const = default;
};

struct TaskSpec {
  std::string cluster;
  int64_t epoch = 0;
  std::optional<ReplaceMemberTask> replace_member;
  std::optional<MemberTask> restart;
  std::optional<MemberTask> defragment;
  std::optional<RotateCaTask> rotate_ca;
  std::optional<Nothing> finish_client_tls;
  std::optional<Nothing> finish_bootstrap;
  std::optional<Nothing> retire_source;
  std::optional<Nothing> snapshot;
  std::optional<RestoreTask> restore;
  std::optional<RestoreKeysTask> restore_keys;
  std::optional<RecoverTask> recover_quorum;
  std::optional<Nothing> verify_backup;
  std::optional<Nothing> compact_backups;
  std::optional<CopyTask> copy_backups;
  std::optional<RotateUserTask> rotate_user;
  std::optional<PromoteTask> promote;
  std::optional<Nothing> hand_over;
  std::optional<MoveOutTask> move_out;
  std::optional<MoveLeaderTask> move_leader;
  std::optional<Duration> expire_after;

  bool operator==(const TaskSpec&) const = default;
};

enum class TaskState { Pending, Running, Succeeded, Failed, Rejected };

struct TaskStatus {
  TaskState state = TaskState::Pending;
  std::string message;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  int64_t revision = 0;
  Duration took{};
  std::string reason;
  std::optional<KeyChanges> keys;

  [[nodiscard]] bool finished() const { return state != TaskState::Pending && state != TaskState::Running; }
  bool operator==(const TaskStatus&) const = default;
};

struct EtcdTask {
  Metadata metadata;
  Time created;
  TaskSpec spec;
  TaskStatus status;
  bool has_generated_name = false;  // so that no manifest can bring it back

  // One that a manifest has made would be made again, and run again, so it stays unless it says otherwise.
  [[nodiscard]] std::optional<Time> expiry() const {
    if (!status.finished() || (!spec.expire_after && !has_generated_name)) return std::nullopt;
    return status.finished_at.value_or(created) + spec.expire_after.value_or(1h);
  }
};

}  // namespace quorate::api
