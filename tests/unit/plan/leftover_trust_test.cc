#include <gtest/gtest.h>

#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

// An assignment can reach a disk that has just been emptied, and etcd does not start on trust alone.
TEST(LeftoverTrust, StaysOnlyWhileTheMemberHasAPeerCertificate) {
  Scenario scenario;
  scenario.run("peer-tls on\ncluster 1\npeer-tls off\nsettle");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  const auto trusts_peers = [&] {
    const plan::PlanContext cluster(seen, scenario.world.now);
    return !cluster.config_for(cluster.members.front()).peer_trust.empty();
  };
  EXPECT_TRUE(trusts_peers());
  seen.members.front().report->peer_leaf.reset();
  EXPECT_FALSE(trusts_peers());
}

}  // namespace
}  // namespace quorate::sim
