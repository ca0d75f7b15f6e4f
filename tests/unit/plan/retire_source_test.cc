#include <gtest/gtest.h>

#include "plan/rules/rules.h"
#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

TEST(RetireSource, ASourceThatDoesNotAnswerLosesNoMemberWhileAnotherVoterIsDown) {
  Scenario scenario;
  scenario.run("version 3.6.11\nsource 3\nreplicas 3\napply\nrun 5m\ntask-retire-source\nuntil remove-member old-1001");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  seen.source.reset();
  const auto removes = [&] {
    const plan::Decision decision = plan::remove_source(plan::PlanContext(seen, scenario.world.now));
    return std::holds_alternative<plan::Step>(decision);
  };
  EXPECT_TRUE(removes());
  seen.members.back().report.reset();
  EXPECT_FALSE(removes());
}

}  // namespace
}  // namespace quorate::sim
