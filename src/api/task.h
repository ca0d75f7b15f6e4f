#pragma once

#include <optional>
#include <string>

#include "api/assignment.h"
#include "api/values.h"
#include "base/time.h"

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

struct RotateCaTask {
  std::optional<Side> side;

  bool operator==(const RotateCaTask&) const = default;
};

struct FinishClientTlsTask {
  bool operator==(const FinishClientTlsTask&) const = default;
};

struct TaskSpec {
  std::string cluster;
  std::optional<ReplaceMemberTask> replace_member;
  std::optional<MemberTask> restart;
  std::optional<MemberTask> defragment;
  std::optional<RotateCaTask> rotate_ca;
  std::optional<FinishClientTlsTask> finish_client_tls;
  Duration expire_after = 1h;

  bool operator==(const TaskSpec&) const = default;
};

enum class TaskState { Pending, Running, Succeeded, Failed, Rejected };

struct TaskStatus {
  TaskState state = TaskState::Pending;
  std::string message;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;

  [[nodiscard]] bool finished() const { return state != TaskState::Pending && state != TaskState::Running; }
  bool operator==(const TaskStatus&) const = default;
};

struct EtcdTask {
  Metadata metadata;
  Time created;
  TaskSpec spec;
  TaskStatus status;
};

}  // namespace quorate::api
