#pragma once

#include <mutex>

#include "agent/facts.h"
#include "agent/prober.h"
#include "api/commands.h"

namespace quorate::agent {

// Carries out the operator's commands on the local etcd. Safe to use from any thread.
class Commands {
 public:
  Commands(SharedFacts& shared, Prober& prober) : shared_(shared), prober_(prober) {}

  // Errors are "EtcdNotReady", "EtcdError" or "AgentRefused".
  Status run(const api::Command& command);

 private:
  SharedFacts& shared_;
  Prober& prober_;
  std::mutex defragmentation_;
};

}  // namespace quorate::agent
