#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "lib/base/result.h"

namespace quorate {

// A child, in a process group of its own and with no ETCD_* variable. It is killed when this is destroyed, and by the
// kernel when the thread that started it ends.
class Process {
 public:
  // Called on another thread for each line of standard output and error, with its line end.
  using LineHandler = std::function<void(std::string_view)>;

  static Result<std::unique_ptr<Process>> start(std::vector<std::string> command, const std::string& directory,
                                                LineHandler on_line);
  Process(pid_t id, std::jthread reader) : id_(id), reader_(std::move(reader)) {}
  ~Process() { kill(); }

  [[nodiscard]] pid_t id() const { return id_; }
  // How it ended, such as "exited with status 1"; by then all its lines have been handled. Nothing while it runs.
  std::optional<std::string> ending();
  void terminate() const;
  // Kills the whole group, and waits.
  void kill();

 private:
  pid_t id_;
  std::jthread reader_;
  std::optional<std::string> ending_;
};

// Collects ended children other than `spared`, as PID 1 must.
void reap_orphans(const std::vector<pid_t>& spared);

}  // namespace quorate
