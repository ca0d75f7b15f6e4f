#pragma once

#include <mutex>

#include "agent/facts.h"
#include "agent/prober.h"
#include "api/accounts.h"
#include "api/commands.h"

namespace quorate::agent {

// With one of the codes that the operator knows.
Error for_operator(Error error);

// Carries out the operator's commands on the local etcd. Safe to use from any thread.
class Commands {
 public:
  Commands(SharedFacts& shared, Prober& prober) : shared_(shared), prober_(prober) {}

  // Errors are EtcdNotReady, EtcdError or AgentRefused.
  Status run(const api::Command& command);
  Status set_accounts(const api::Accounts& accounts);

 private:
  SharedFacts& shared_;
  Prober& prober_;
  std::mutex defragmentation_;
  std::mutex accounts_;
};

}  // namespace quorate::agent
