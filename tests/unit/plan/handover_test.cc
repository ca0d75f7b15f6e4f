#include <gtest/gtest.h>

#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

// East is the primary, and each follows the other's backup.
class TwoClusters : public testing::Test {
 protected:
  void SetUp() override {
    east_.world.other_site = &west_.world;
    west_.world.other_site = &east_.world;
    west_.world.names = west_.world.serial = 100'000;
    east_.run("backup on\nreplicas 3\napply");
    west_.run("backup on\nreplicas 1\nstandby\napply");
    run_for(1min);
    east_.run("standby");
    ASSERT_EQ(west_.condition("Ready").reason, "Standby");
  }

  template <typename Goal>
  void run_for(Duration span, Goal is_reached) {
    for (const Time end = east_.world.now + span; east_.world.now < end && !is_reached();)
      (east_.world.now <= west_.world.now ? east_ : west_).reconciler.run_once();
  }
  void run_for(Duration span) {
    run_for(span, [] { return false; });
  }

  Scenario east_;
  Scenario west_;
};

TEST_F(TwoClusters, AHandoverEndsThoughTheStoreFailsAndTheSourceIsMadeAnew) {
  west_.run("task-promote");
  run_for(1min, [&] { return !east_.world.etcd.alarms.empty(); });
  ASSERT_FALSE(east_.world.etcd.alarms.empty());
  east_.world.store.handovers.clear();
  east_.run("store down\ndelete");
  run_for(1min);
  ASSERT_EQ(west_.status().restoration->state, api::RestorationState::Failed);
  east_.run("apply\nstore up");
  run_for(5min);
  EXPECT_EQ(west_.condition("Ready").reason, "Ready");
  EXPECT_EQ(east_.condition("Ready").reason, "Standby");
}

TEST_F(TwoClusters, AFailedPromotionDoesNotTakeUpALaterHandoverToAnyone) {
  east_.run("store down");
  west_.run("task-promote");
  run_for(1min);
  ASSERT_EQ(west_.status().restoration->state, api::RestorationState::Failed);
  east_.run("store up");
  api::EtcdTask task = west_.world.tasks.front();
  task.spec.promote.reset();
  task.spec.hand_over = api::Nothing{};
  task.spec.epoch = east_.status().epoch;
  task.status = {};
  east_.world.tasks.push_back(task);
  run_for(5min);
  ASSERT_FALSE(east_.world.store.handovers.empty());
  EXPECT_TRUE(west_.status().standby_since);
}

TEST_F(TwoClusters, ASourceThatIsMadeAnewWithNoQuorumIsNotRestoredBesideItsSuccessor) {
  west_.run("task-promote");
  run_for(1min, [&] { return !east_.world.store.handovers.empty(); });
  ASSERT_FALSE(east_.world.store.handovers.empty());
  const uint64_t handed_over = east_.world.etcd.cluster_id;
  east_.run("delete\nlose-disk demo-0\nlose-disk demo-1");
  run_for(1min);
  east_.run("apply");
  run_for(5s);
  east_.run("task-restore");
  run_for(5min);
  EXPECT_EQ(east_.world.etcd.cluster_id, handed_over);
  EXPECT_EQ(east_.condition("Ready").reason, "Standby");
}

TEST_F(TwoClusters, VolumesWithNoFenceAreSetAsideBeforeTheOthers) {
  west_.run("task-promote");
  east_.run("mute demo-2");
  run_for(2min, [&] { return east_.world.sites.size() < 3 || !east_.world.sites.at(2).member; });
  ASSERT_TRUE(east_.status().handover);
  const auto is_setting_aside = [](const std::string& line) { return line.find("set-aside") != std::string::npos; };
  const auto first = std::ranges::find_if(east_.world.transcript, is_setting_aside);
  ASSERT_NE(first, east_.world.transcript.end());
  EXPECT_TRUE(std::prev(first)->ends_with("setting aside the volumes of demo-2")) << *std::prev(first);
}

}  // namespace
}  // namespace quorate::sim
