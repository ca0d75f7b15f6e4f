// The helper of bench/fleet.py. It takes $KUBECONFIG, and lines of a fault and a cluster's name:
//   lose   a follower's disk; prints the seconds until the operator has that member removed
//   hang   the agents answer no call
//   freeze two members, so that there is no quorum
#include <iostream>
#include <thread>

#include "fleet/agents.h"
#include "fleet/kubelet.h"
#include "lib/net/deadline.h"
#include "sim/events.h"

namespace {

using namespace quorate;

void strike(fleet::Cluster& cluster, const std::string& fault) {
  sim::World& world = cluster.world;
  world.now = wall_clock();
  cluster.hangs = fault == "hang";
  for (const auto& [ordinal, site] : world.sites) {
    if (cluster.hangs || site.claim->disk.member == world.etcd.leader) continue;
    const std::string member = format("{}-{}", sim::kClusterName, ordinal);
    sim::happen(world, (fault == "lose" ? "lose-disk " : "freeze ") + member);
    if (fault != "lose") continue;
    cluster.struck = std::chrono::steady_clock::now();
    return;
  }
}

}  // namespace

int main() {
  fleet::Fleet fleet;
  const auto agents = fleet::serve_agents(fleet);
  const fleet::Kubelet kubelet(*kube::Client::connect(*kube::load_config("", ""), {.timeout = 1min}), fleet);
  const std::jthread clock([&](const std::stop_token& stop) {
    while (net::sleep_for(250ms, stop)) {
      const std::scoped_lock lock(fleet.mutex);
      fleet.pass_time();
    }
  });
  for (std::string fault, name; std::cin >> fault >> name;) {
    const std::scoped_lock lock(fleet.mutex);
    strike(fleet.clusters.at(name), fault);
    fleet.stir(fleet.clusters.at(name));
  }
  // The calls that hang would hold up an orderly end.
  std::_Exit(0);
}
