#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/protocol/report_publisher.h"
#include "lib/kube/resource.h"
#include "sim/world.h"

// Stand-ins for all that runs on the nodes of many clusters. Each cluster's agents and etcd are the simulator's.
namespace quorate::fleet {

struct Cluster {
  sim::World world{0};
  Time busy_until;  // its time passes only until then
  bool hangs = false;
  std::optional<std::chrono::steady_clock::time_point> struck;
};

struct Member {
  kube::Ref pod;
  std::string token;
  Cluster* cluster = nullptr;
  sim::Site* site = nullptr;
  protocol::ReportPublisher publisher;
  uint64_t announcements = 0;
  std::map<const void*, std::function<void()>> followers;
};

// Whoever uses it holds `mutex`.
struct Fleet {
  std::recursive_mutex mutex;
  std::map<std::string, Cluster> clusters;       // by name, which has no dash
  std::map<std::string, Member> members;         // by address
  std::map<std::string, std::string> addresses;  // by the Pod's name
  int addresses_given = 0;
  std::function<void(const kube::Ref& pod)> on_readiness;

  // Returns its address.
  std::string start(const kube::Ref& pod, const std::string& token, const api::HostSettings& settings);
  void stop(const std::string& pod);
  // Lets the effects of a call or a fault show, now and over the next seconds.
  void stir(Cluster& cluster);
  void pass_time();

 private:
  void advance(Cluster& cluster);
};

}  // namespace quorate::fleet
