#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "agent/facts.h"
#include "agent/workspace.h"
#include "lib/base/process.h"

namespace quorate::agent {

// Runs the job that the facts ask for as a child, so that it can be killed, and its memory is given back. It removes
// what jobs and earlier epochs leave on the volume. For the supervisor's thread alone.
class Jobs {
 public:
  Jobs(std::string executable, const Workspace& workspace, Log log)
      : executable_(std::move(executable)), workspace_(workspace), log_(std::move(log)) {}

  void step(Facts& facts, const std::string& etcd);
  // 0 if none runs.
  [[nodiscard]] pid_t child() const { return process_ ? process_->id() : 0; }

 private:
  Status start(Facts& facts, const std::string& etcd);
  void hear(std::string_view line);
  void follow(Facts& facts);
  void conclude(Facts& facts, api::JobReport outcome);
  void tidy(Volume& volume);

  const std::string executable_;
  const Workspace& workspace_;
  const Log log_;
  std::string request_;
  int64_t room_to_keep_ = 0;
  std::optional<std::string> tidied_for_;

  std::mutex mutex_;  // for what the child's reader writes
  std::optional<api::JobReport> heard_;
  std::unique_ptr<Process> process_;
};

}  // namespace quorate::agent
