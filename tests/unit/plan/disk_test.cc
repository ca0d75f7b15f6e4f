#include <gmock/gmock.h>

#include "plan/core/settings.h"
#include "unit/plan/scenario.h"

// On nodes and machines the spec names no volume, so the quota is held against what the agents measure.
namespace quorate::sim {
namespace {

class SmallDisk : public testing::TestWithParam<const char*> {};

TEST_P(SmallDisk, GivesTheDefaultQuotaAndRefusesOneThatCannotFit) {
  Scenario scenario;
  scenario.run(format("{}\ndisk 6Gi\ncluster 3", GetParam()));
  EXPECT_EQ(scenario.condition("Ready").status, api::Truth::True);
  for (const auto& [ordinal, site] : scenario.world.sites) {
    if (site.member) {
      EXPECT_EQ(plan::quota_in(site.member->spec.settings.flags), 2 * api::kGibibyte);
    }
  }
  EXPECT_THAT(scenario.run("quota 5Gi\nsettle\nstatus"), testing::HasSubstr("a member's disk has room for 6"));
  scenario.run("quota 4Gi\nsettle");
  EXPECT_EQ(scenario.condition("Ready").status, api::Truth::True);
}

INSTANTIATE_TEST_SUITE_P(Hosts, SmallDisk, testing::Values("nodes 3", "machines"));

}  // namespace
}  // namespace quorate::sim
