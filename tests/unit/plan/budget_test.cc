#include <gtest/gtest.h>

#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

// The budget already has the right value, but a looser one of an earlier operator's may be on its way.
TEST(Budget, IsWrittenAgainBeforeANewOperatorReliesOnIt) {
  Scenario scenario;
  scenario.run("cluster 3\nflag snapshot-count\nuntil update-member");
  ASSERT_EQ(scenario.world.cluster->budget, 3);
  const int version = scenario.world.cluster->budget_version;
  scenario.reconciler.crash(0s);
  scenario.run("until restart");
  EXPECT_EQ(scenario.world.cluster->budget, 3);
  EXPECT_GT(scenario.world.cluster->budget_version, version);
}

TEST(Budget, StaysTightWhileTheDeletionOfAPodMayStillArrive) {
  Scenario scenario;
  scenario.run("cluster 3\ntemplate labelled\nuntil update-member demo-1");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  seen.members.at(1).host.is_being_replaced = true;
  seen.spec.etcd.flags["snapshot-count"] = "5000";
  seen.backing_off = {"update-member demo-1", "provide-host demo-1"};
  ASSERT_TRUE(seen.status.disrupting);
  const plan::Decision decision = plan::plan(plan::PlanContext(seen, scenario.world.now));
  EXPECT_TRUE(std::holds_alternative<plan::Wait>(decision));
}

TEST(Budget, IsLeftAloneByANewOperatorAtRest) {
  Scenario scenario;
  scenario.run("cluster 3");
  const int version = scenario.world.cluster->budget_version;
  scenario.reconciler.crash(0s);
  scenario.run("settle");
  EXPECT_EQ(scenario.world.cluster->budget_version, version);
}

TEST(Budget, CountsARemovedMemberUntilItIsReleasedThoughItDoesNotLookReadyYet) {
  Scenario scenario;
  scenario.run("cluster 5\nreplicas 3\nuntil remove-member");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  const int with_lagging_readiness = plan::PlanContext(seen, scenario.world.now).wanted_budget();
  for (plan::Member& member : seen.members) member.host.ready = !plan::is_retired(member);
  EXPECT_EQ(with_lagging_readiness, 5);
  EXPECT_EQ(plan::PlanContext(seen, scenario.world.now).wanted_budget(), 5);
}

}  // namespace
}  // namespace quorate::sim
