#include <gmock/gmock.h>

#include "plan/rules/rules.h"
#include "unit/plan/scenario.h"

// etcd 3.4 takes a password that 3.5 has logged for the empty one.
namespace quorate::sim {
namespace {

plan::Observation with_auth_asked_for(const World& world) {
  plan::Observation seen = observe_objects(world);
  observe_agents(world, seen);
  seen.spec.auth.enabled = true;
  return seen;
}

bool may_change_users(const World& world) {
  const plan::Observation seen = with_auth_asked_for(world);
  return std::holds_alternative<plan::Step>(plan::apply_accounts(plan::PlanContext(seen, world.now)));
}

TEST(Passwords, AreNotSetWhileMembersOf34And35AreMixed) {
  Scenario scenario;
  scenario.run("version 3.4.37\ncluster 3");
  EXPECT_TRUE(may_change_users(scenario.world));
  scenario.run("version 3.6.18\nuntil update-member demo-2");
  EXPECT_FALSE(may_change_users(scenario.world));
  scenario.run("until update-member demo-0\nuntil update-member");
  EXPECT_TRUE(may_change_users(scenario.world));
}

TEST(Passwords, KeepAClusterWithAuthFromGoingBackTo34) {
  Scenario scenario;
  scenario.run("version 3.5.32\ncluster 3\nversion 3.4.37");
  plan::Observation seen = with_auth_asked_for(scenario.world);
  const auto refusal = [&] {
    return plan::target_of(seen, scenario.world.now).refusal.value_or(plan::Problem()).message;
  };
  EXPECT_THAT(refusal(), testing::HasSubstr("a cluster with auth or users cannot go back"));
  seen.spec.auth.enabled = false;
  EXPECT_EQ(refusal(), "");
  // Somebody has turned it on by hand.
  seen.members.at(0).report->auth_enabled = true;
  EXPECT_NE(refusal(), "");
}

}  // namespace
}  // namespace quorate::sim
