#include <filesystem>

#include "integration/capture/member.h"
#include "lib/base/format.h"

// Which history a capturer writes to, and whose the store is.
namespace quorate::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST_F(Capture, TheStoreOfANamesakeIsRefusedUntilThatHasStoppedAndItsHistoryIsAbandoned) {
  Member& first = found_and_capture();
  await_heartbeat(*store, history(), 1, {});
  Member& second = found();
  order.owner_uid = "second";
  second.give(order);
  second.start_capture();
  const api::CaptureReport report = AWAIT(second, r.full_problem.has_value());
  EXPECT_EQ(report.full_problem.value().code, Code::StoreInUse);
  EXPECT_EQ(report.delta_problem, report.full_problem);
  EXPECT_EQ(catalog().histories.size(), 1);

  first.kill_capture();
  const std::string earlier = history().cluster_id;
  AWAIT(second, r.full_problem && r.full_problem->cause.ends_with(format("abandonHistory: \"{}\"", earlier)));
  order.abandoned_history = earlier;
  second.give(order);
  AWAIT(second, r.last_full && !r.full_problem);
  EXPECT_EQ(history().sequence, 2);
  first.start_capture();
  AWAIT(first, r.delta_problem && r.delta_problem->code == Code::StoreInUse);
}

TEST_F(Capture, AStoreStaysItsOwnersUntilItIsTakenOverAndItsHistoryNeverExpires) {
  Member& sleeper = found_and_capture();
  await_heartbeat(*store, history(), write(sleeper, 2), {});
  sleeper.stop_capture();
  const backup::History theirs = history();

  Member& copy = found();
  order.owner = "test/copy";
  order.owner_uid = "second";
  order.full_schedule = "@every 1s";
  order.retention = 1s;
  copy.give(order);
  copy.start_capture();
  EXPECT_THAT(AWAIT(copy, r.full_problem.has_value()).full_problem.value().cause, HasSubstr("takeOverFrom: test/demo"));
  EXPECT_EQ(catalog().histories.size(), 1);

  order.take_over_from = "test/demo";
  copy.give(order);
  AWAIT(copy, r.last_full.has_value());
  const int64_t last = write(copy, 2);
  AWAIT(copy, r.oldest && r.oldest->revision == last);
  const backup::History kept = catalog().histories.at(0);
  EXPECT_EQ(kept.folder(), theirs.folder());
  EXPECT_EQ(kept.fulls.size() + kept.deltas.size(), theirs.fulls.size() + theirs.deltas.size());

  sleeper.start_capture();
  AWAIT(sleeper, r.full_problem && r.full_problem->cause.find("test/copy") != std::string::npos);
}

TEST_F(Capture, ItsOwnHistoryGoesOnUnderANewOwner) {
  Member& member = found_and_capture();
  order.owner_uid = "applied-again";
  reorder();
  AWAIT(member, r.order == order.id && r.last_full);
  await_stored(member, write(member, 2));
  EXPECT_EQ(catalog().histories.size(), 1);
  EXPECT_EQ(history().fulls.size(), 1);
}

TEST_F(Capture, AnEtcdThatComesBackWithAnotherHistoryGetsAnotherFolder) {
  Member& member = found_and_capture();
  const auto begin_again = [&](const std::string& token) {
    member.kill_etcd();
    fs::remove_all(member.folder() + "/data");
    member.start_etcd(member.peer(), token);
    EXPECT_EQ(member.await_leader().revision, 1);
    return AWAIT(member, r.newest && r.newest->revision == 1);
  };
  await_stored(member, write(member, 3));
  EXPECT_THAT(begin_again("first").warning, HasSubstr("reaches revision 4, but etcd was only at 1"));
  await_stored(member, write(member, 2));
  begin_again("second");
  await_stored(member, write(member, 1));
  expect_whole_chain(member);

  const auto histories = catalog().histories;
  ASSERT_EQ(histories.size(), 3);
  EXPECT_EQ(histories[0].cluster_id, histories[1].cluster_id);
  EXPECT_NE(histories[1].cluster_id, histories[2].cluster_id);
  EXPECT_EQ(histories[0].last_revision(), 4);
  EXPECT_EQ(histories[1].last_revision(), 3);
}

TEST_F(Capture, AMemberLeftInAnEarlierEpochDoesNotBeginTheNewestHistory) {
  order.epoch = 2;
  found_and_capture();
  await_heartbeat(*store, history(), 1, {});
  EXPECT_EQ(history().sequence, 2);
  Member& stale = found();
  order.epoch = 1;
  stale.give(order);
  stale.start_capture();
  EXPECT_THAT(AWAIT(stale, r.full_problem.has_value()).full_problem.value().cause, HasSubstr("a later epoch"));
  EXPECT_EQ(catalog().histories.size(), 1);
}

}  // namespace
}  // namespace quorate::test
