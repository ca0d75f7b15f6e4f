#pragma once

#include <deque>
#include <map>
#include <thread>

#include "agent/facts.h"

namespace quorate::agent {

// The last few samples of a latency, so that a single pause does not count.
class RecentLatency {
 public:
  void add(net::Clock::duration sample);
  // Rounded up to a power of two, so that a healthy member's report stays the same. 0 until there are enough.
  [[nodiscard]] Duration median() const;

 private:
  std::deque<net::Clock::duration> samples_;
};

// The median time of a sync of etcd's log, from pages of its metrics.
class DiskLatency {
 public:
  void note(net::Clock::time_point now, std::string_view page);
  // The lower of the last two spans with enough syncs. 0 once they are old.
  [[nodiscard]] Duration median(net::Clock::time_point now) const;

 private:
  std::optional<metrics::Scrape> earlier_;
  std::array<Duration, 2> medians_{};
  net::Clock::time_point measured_;
};

// Measures how quickly etcd, its disk and the other voters' agents answer. The operator compares members by that, and
// learns of a dead one long before Kubernetes does.
class LatencyMonitor {
 public:
  LatencyMonitor(SharedFacts& shared, int probe_port);

 private:
  void watch_etcd(const std::stop_token& stop);
  void follow_membership();
  void watch_peer(const std::string& peer_url, const std::string& agent_url, const std::stop_token& stop);

  SharedFacts& shared_;
  const int probe_port_;
  std::map<std::string, std::jthread> peers_;  // by peer URL
  std::jthread thread_;
};

}  // namespace quorate::agent
