#pragma once

#include <thread>

#include "agent/facts.h"

namespace quorate::agent {

// Keeps the facts about etcd current, on a thread of its own.
class Prober {
 public:
  explicit Prober(SharedFacts& shared);

  // Asks etcd now, on the caller's thread.
  void probe();

 private:
  void look_at_clients();
  void keep_probing(const std::stop_token& stop);
  void keep(Facts& facts, Findings findings);
  [[nodiscard]] Duration interval(const Facts& facts) const;

  SharedFacts& shared_;
  // Under the facts' lock. Probes may overlap, and one that began earlier never replaces one that began later.
  uint64_t begun_ = 0;
  uint64_t kept_ = 0;
  net::Clock::time_point last_change_;
  std::atomic<net::Clock::time_point> next_trend_;
  std::jthread thread_;
};

}  // namespace quorate::agent
