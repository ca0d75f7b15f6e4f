#include <gmock/gmock.h>

#include "plan/rules/rules.h"
#include "unit/plan/scenario.h"

// A flag can break the client port of a member whose Pod is still ready from before the restart.
namespace quorate::sim {
namespace {

// Whether the planner takes a step once a change has reached its first member.
bool goes_on(const std::string& cluster, const std::string& client_port_problem) {
  Scenario scenario;
  scenario.run(cluster + "\nflag max-wals\nuntil restart demo-\nwait 20s");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  for (plan::Member& member : seen.members) {
    if (!member.spec.settings.flags.contains("max-wals")) continue;
    member.report->client_port_problem = client_port_problem;
    member.report->state_since = scenario.world.now - 4s;
  }
  return std::holds_alternative<plan::Step>(plan::plan(plan::PlanContext(seen, scenario.world.now)));
}

TEST(ClientPort, AChangeThatBreaksItIsNeitherRecordedAsGoodNorRolledOn) {
  for (const char* cluster : {"cluster 1", "cluster 3"}) {
    EXPECT_TRUE(goes_on(cluster, "")) << cluster;
    EXPECT_FALSE(goes_on(cluster, "it refuses connections")) << cluster;
  }
}

}  // namespace
}  // namespace quorate::sim
