#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "lib/base/process.h"

namespace quorate::maintenance {

// A child to which the kernel refuses IP sockets. A copy of a member's data names its peers, and etcd would dial them
// under that member's ID. This needs no privilege.
class OfflineProcess {
 public:
  // Fails with StartFailed.
  static Result<std::unique_ptr<OfflineProcess>> start(std::vector<std::string> command, const std::string& directory,
                                                       Process::LineHandler on_line);

  std::optional<std::string> ending() { return process_->ending(); }

 private:
  std::jthread parent_;  // the refusal is inherited from this thread, and binds no other
  std::unique_ptr<Process> process_;
};

}  // namespace quorate::maintenance
