#include <gtest/gtest.h>

#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

TEST(Tasks, NoRestoreBeginsUntilTheTaskOfOneThatFailedSaysSo) {
  Scenario scenario;
  scenario.run("backup on\ncluster 3\ntask-restore future\nsettle\ntask-restore");
  plan::Observation seen = observe_objects(scenario.world);
  observe_agents(scenario.world, seen);
  ASSERT_EQ(seen.status.restoration->state, api::RestorationState::Failed);
  for (const api::EtcdTask& task : seen.tasks) seen.backing_off.insert("update-task " + task.metadata.name);
  const auto begins_another = [&] {
    const plan::Decision decision = plan::plan(plan::PlanContext(seen, scenario.world.now));
    const auto* step = std::get_if<plan::Step>(&decision);
    return step != nullptr && step->ledger && step->ledger->restoration->task == seen.tasks.back().metadata.name;
  };
  EXPECT_TRUE(begins_another());
  // As if no write of its status had arrived.
  seen.tasks.front().status = {};
  EXPECT_FALSE(begins_another());
}

}  // namespace
}  // namespace quorate::sim
