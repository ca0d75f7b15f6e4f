#include <gtest/gtest.h>

#include "plan/status/status.h"
#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

// The first member's agent is silent, and the second's says that it is a learner.
api::Truth quorum_reached_with(int voters) {
  Scenario scenario;
  scenario.run("slow-learners 10m\ncluster 1\nreplicas 3\nuntil authorize demo-1\nrun 1m");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  EXPECT_EQ(seen.members.at(1).report.value().state, api::EtcdState::Learning);
  seen.members.at(0).report.reset();
  seen.status.voters = voters;
  const plan::PlanContext cluster(seen, scenario.world.now);
  return plan::cluster_status(cluster, {plan::plan(cluster), {}, "run"}).condition("QuorumReached")->status;
}

TEST(QuorumReached, IsUnknownIfTheOnlyAgentThatAnswersMayNotHaveHeardOfItsPromotion) {
  EXPECT_EQ(quorum_reached_with(1), api::Truth::Unknown);
  EXPECT_EQ(quorum_reached_with(2), api::Truth::Unknown);
}

TEST(QuorumReached, IsFalseIfEvenThatVoteWouldNotBeEnough) { EXPECT_EQ(quorum_reached_with(4), api::Truth::False); }

}  // namespace
}  // namespace quorate::sim
