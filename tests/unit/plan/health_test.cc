#include <gmock/gmock.h>

#include "plan/core/context.h"
#include "plan/core/quorum_check.h"
#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

using Health = plan::Health::State;

class ThreeMembers : public testing::Test, protected Scenario {
 protected:
  plan::Cluster look_after(const std::string& events) {
    Scenario::run(events);
    seen_ = observe_objects(world);
    observe_agents(world, seen_);
    return {seen_, world.now};
  }
  Health health_after(const std::string& events) {
    const plan::Cluster cluster = look_after(events);
    return cluster.health_of(*cluster.named("demo-2")).state;
  }
  bool is_refused_after(const std::string& events, std::vector<plan::Action> actions) {
    return plan::why_it_would_cost_quorum(look_after(events), {.actions = std::move(actions)}).has_value();
  }

  plan::Observation seen_;
};

TEST_F(ThreeMembers, TheBudgetStaysTightWhileARestartedMemberStillLooksReady) {
  ASSERT_TRUE(look_after("cluster 3\nflag max-wals\nuntil restart demo-1").named("demo-1")->host.ready);
  seen_.status.disrupting = false;
  EXPECT_EQ(plan::PlanContext(seen_, world.now).wanted_budget(), 3);
}

TEST_F(ThreeMembers, ASilentMemberMayVoteForAsLongAsItsPodIsReady) {
  EXPECT_EQ(health_after("cluster 3"), Health::Serving);
  EXPECT_EQ(health_after("mute demo-2\nwait 5m"), Health::MayBeVoting);
  EXPECT_EQ(health_after("isolate demo-2\nwait 10s"), Health::MayBeVoting);
  EXPECT_EQ(health_after("wait 30s"), Health::Down);
  EXPECT_EQ(health_after("heal\nlose-disk demo-2\nwait 1s"), Health::DataLost);
}

TEST_F(ThreeMembers, OnlyTimeShowsThatASilentMachineIsDown) {
  EXPECT_EQ(health_after("machines alone\nrecovery manual\ncluster 3\npower-off demo-2\nrun 5m"), Health::MayBeVoting);
  EXPECT_EQ(health_after("run 8m"), Health::Down);
}

TEST_F(ThreeMembers, TheCheckRefusesWhatWouldCostQuorumWhicheverRulePlannedIt) {
  EXPECT_FALSE(is_refused_after("cluster 3", {plan::StopHost{"demo-1"}}));
  EXPECT_TRUE(is_refused_after("", {plan::StopHost{"demo-1"}, plan::Assign{"demo-2", {}, true}}));
  const api::MemberId second = world.sites.at(1).claim->disk.member;
  EXPECT_TRUE(is_refused_after("isolate demo-2\nwait 1m", {plan::Run{"demo-1", api::Defragment{}}}));
  EXPECT_TRUE(is_refused_after("", {plan::Run{"demo-0", api::RemoveMember{second}}}));
  EXPECT_FALSE(is_refused_after("", {plan::StopHost{"demo-2"}}));
}

TEST_F(ThreeMembers, AStepThatKeepsFailingCostsNoWritesOfStatus) {
  Scenario::run("slow-learners 8m\ncluster 1\nreplicas 3\nrun 2m");
  const int version = world.cluster->version;
  Scenario::run("run 2m");
  EXPECT_EQ(condition("Progressing").reason, "Retrying");
  EXPECT_EQ(world.cluster->version, version);
}

}  // namespace

}  // namespace quorate::sim
