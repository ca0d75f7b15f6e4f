#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "cli/cluster.h"
#include "lib/base/process.h"

namespace quorate::cli {

// A Pod's name resolves only inside Kubernetes.
bool runs_in_a_pod();

// kubectl port-forward, for as long as this lives.
class Tunnel {
 public:
  // Returns a loopback address with its port.
  Result<std::string> open(const KubectlFlags& flags, const kube::Ref& pod, int port);

 private:
  void hear(std::string_view line);

  std::mutex mutex_;
  std::condition_variable heard_;
  std::string address_;
  std::string last_line_;
  std::unique_ptr<Process> process_;
};

}  // namespace quorate::cli
