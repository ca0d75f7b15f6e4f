#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "backup/restore/restore.h"
#include "integration/capture/member.h"
#include "lib/base/format.h"
#include "lib/etcd/watch.h"
#include "lib/pki/digest.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr size_t kMebibyte = 1 << 20;

TEST_P(EveryEtcd, TheClientReadsPagesAtARevisionAndWritesTransactionsWithLeases) {
  const etcd::Client& client = found().client;
  must(client.grant_lease(7, 600, kPatience));
  EXPECT_EQ(code_of(client.grant_lease(7, 600, kPatience)), "LeaseExists");
  EXPECT_EQ(must(client.lease(7, kPatience)).value().granted, 600);
  EXPECT_FALSE(must(client.lease(8, kPatience)));
  EXPECT_EQ(code_of(client.apply(std::vector<etcd::Write>{{"a", "", 8}}, kPatience)), "LeaseNotFound");
  EXPECT_EQ(must(client.apply(std::vector<etcd::Write>{{"a/1", "x", 7}, {"a/2", "y"}, {"b", "z"}}, kPatience)), 2);
  EXPECT_EQ(must(client.apply(std::vector<etcd::Write>{{"a/1"}}, kPatience)), 3);

  const etcd::Page first = must(client.range({.revision = 2, .limit = 1}, kPatience));
  EXPECT_THAT(first.items, ElementsAre(etcd::KeyValue{"a/1", "x", 2, 2, 1, 7}));
  EXPECT_TRUE(first.more);
  const etcd::Page now = must(client.range(etcd::range_of_prefix("a/"), kPatience));
  EXPECT_THAT(now.items, ElementsAre(etcd::KeyValue{"a/2", "y", 2, 2, 1, 0}));
  EXPECT_EQ(now.revision, 3);

  etcd::Watch watch(client, {must(client.position(kPatience)).cluster_id + 1, 2}, {});
  EXPECT_EQ(code_of(watch.read(kPatience, [](int64_t, auto) { ADD_FAILURE(); })), "OtherCluster");
}

TEST_P(EveryEtcd, DeltasHoldWholeRevisionsOfAnySizeWithTheirLeases) {
  order.store.keys = {{"key", std::string(32, 'k')}};
  Member& member = found_and_capture();
  must(member.client.grant_lease(7, 600, kPatience));
  must(member.client.apply(std::vector<etcd::Write>{{"a", "1", 7}, {"b", "2"}}, kPatience));
  await_stored(member, 2);
  // Keys so long that their one deletion comes in fragments.
  for (char letter = 'a'; letter < 'f'; ++letter)
    must(member.client.put("long" + std::string(kMebibyte, letter), "", kPatience));
  member.etcdctl({"del", "--prefix", "long"});
  const api::CaptureReport report = await_stored(member, write(member, 1));
  EXPECT_EQ(report.oldest.value().revision, 1);
  EXPECT_EQ(report.warning, "");

  expect_whole_chain(member);
  const auto deltas = read_deltas();
  EXPECT_THAT(deltas.at(0).leases(), ElementsAre(Pair(7, 600)));
  ASSERT_EQ(deltas[0].revisions()[0].changes.size(), 2);
  EXPECT_EQ(deltas[0].revisions()[0].changes[1].bytes, "\x0a\x01\x62\x10\x02\x18\x02\x20\x01\x2a\x01\x32");
  std::vector<size_t> deletions;
  for (const backup::Delta& delta : deltas) {
    for (const backup::Revision& revision : delta.revisions()) {
      if (revision.changes[0].deleted) deletions.push_back(revision.changes.size());
    }
  }
  EXPECT_THAT(deletions, ElementsAre(5));
  EXPECT_EQ(code_of(backup::read_object(*store, history().fulls[0].key, {}, 1 << 30)), "WrongKey");
}

TEST_P(EveryEtcd, EachChangeOfAuthBringsAFullAndCaptureGoesOnAsRoot) {
  Member& member = found();
  member.etcdctl({"user", "add", "root:secret"});
  member.etcdctl({"user", "grant-role", "root", "root"});
  reorder();
  member.start_capture();
  auto last = AWAIT(member, r.last_full.has_value()).last_full;
  member.etcdctl({"auth", "enable"});
  last = AWAIT(member, r.last_full != last).last_full;
  member.etcdctl({"--user=root:secret", "role", "add", "reader"});
  AWAIT(member, r.last_full != last);
  EXPECT_THAT(must(backup::read_object(*store, history().fulls.back().key, {}, 1 << 30)), HasSubstr("reader"));

  const etcd::Client stranger({.target = "unix:" + member.folder() + "/etcd.sock:0"});
  EXPECT_EQ(code_of(stranger.position(kPatience)), "Unauthorized");
  member.kill_capture();
  must(member.client.grant_lease(7, 600, kPatience));
  must(member.client.apply(std::vector<etcd::Write>{{"a", "1", 7}}, kPatience));
  member.start_capture();
  await_stored(member, 2);
  EXPECT_THAT(read_deltas().at(0).leases(), ElementsAre(Pair(7, 600)));
}

TEST_P(EveryEtcd, AChangeOfTheClustersVersionBringsAFullOfThatVersion) {
  Member& member = found_and_capture();
  const etcd::Series series = etcd::parse_series(member.await_leader().version).value();
  if (series.minor < 6) GTEST_SKIP() << "it has no downgrade to rely on";
  const auto await_full_of = [&](etcd::Series wanted) {
    await_true("a full of " + wanted.text(), [&] {
      const auto outcome = restore::build_snapshot(order.store, {}, member.folder() + "/restored.db");
      fs::remove(member.folder() + "/restored.db");
      return outcome && outcome->cluster_version == wanted.text();
    });
  };
  await_full_of(series);
  const etcd::Series older{3, series.minor - 1};
  must(member.client.enable_downgrade(older.text(), kPatience));
  await_full_of(older);
  must(member.client.cancel_downgrade(kPatience));
  await_full_of(series);
}

TEST_P(EveryEtcd, ACompactedWatchBringsAFullAndAWarningOfTheGap) {
  Member& member = found_and_capture();
  await_stored(member, write(member, 2));
  member.kill_capture();
  must(member.client.compact(write(member, 5), kPatience));
  member.start_capture();
  EXPECT_THAT(AWAIT(member, r.last_full && r.last_full->revision == 8).warning, HasSubstr("between 3 and 8"));
  await_stored(member, write(member, 2));
  const auto windows = backup::windows(history());
  ASSERT_EQ(windows.size(), 2);
  EXPECT_EQ(windows[1].from.revision, 8);
  EXPECT_EQ(windows[1].to.revision, 10);
}

TEST_P(EveryEtcd, ACompactionAtTheLastStoredRevisionLeavesNoGap) {
  Member& member = found_and_capture();
  must(member.client.put("gone", "", kPatience));
  const int64_t deletion = must(member.client.apply(std::vector<etcd::Write>{{"gone"}}, kPatience));
  await_stored(member, deletion);
  member.kill_capture();
  must(member.client.compact(deletion, kPatience));
  const int64_t revision = write(member, 2);
  member.start_capture();
  EXPECT_EQ(await_stored(member, revision).warning, "");
  EXPECT_EQ(history().fulls.size(), 1);
}

TEST_F(Capture, ABacklogThatWouldSlowEtcdIsSkippedWithAFull) {
  Member& member = found_and_capture();
  member.kill_capture();
  const int64_t revision = write(member, kLongestBacklog + 1);
  member.start_capture();
  EXPECT_THAT(AWAIT(member, r.last_full && r.last_full->revision == revision).warning, HasSubstr("too many"));
}

TEST_F(Capture, AnIdleClusterStoresNoDeltaAndItsHeartbeatMovesOn) {
  const Member& member = found_and_capture();
  const backup::Heartbeat heartbeat = await_heartbeat(*store, history(), 1, wall_clock() + kHeartbeat);
  EXPECT_EQ(heartbeat.owner, "test/demo");
  EXPECT_THAT(history().deltas, testing::IsEmpty());
  const api::CaptureReport report = AWAIT(member, r.capturing);
  EXPECT_FALSE(report.full_problem || report.delta_problem);
}

TEST_F(Capture, ARequestIsAnsweredOnceWithASnapshotThatEtcdReads) {
  Member& member = found_and_capture();
  const int64_t revision = write(member, 3);
  order.snapshot_request = "before-upgrade";
  reorder();
  EXPECT_EQ(AWAIT(member, r.answered_request == "before-upgrade").answered_revision, revision);
  const backup::FullObject full = history().fulls.back();
  EXPECT_EQ(full.highest_revision, revision);
  must(write_file_durably(member.folder() + "/full", must(backup::read_object(*store, full.key, {}, 1 << 30))));
  EXPECT_THAT(member.snapshot_status("full"), HasSubstr("\"revision\":4,"));

  EXPECT_EQ(member.stop_capture(), "exited with status 0");
  member.start_capture();
  EXPECT_EQ(await_stored(member, write(member, 1)).answered_request, "before-upgrade");
  EXPECT_EQ(history().fulls.size(), 2);
}

TEST_F(Capture, ScheduledFullsComeAndRetentionRemovesOnlyOurOldObjects) {
  Member& member = found_and_capture();
  await_stored(member, write(member, 2));
  const backup::History first = history();
  const std::string root = folder.path() + "/store/";
  const std::string foreign = root + first.folder() + "notes.txt";
  const std::string abandoned = root + first.fulls[0].key + ".0.unfinished-upload";
  for (const std::string& path : {foreign, abandoned}) {
    must(write_file_durably(path, "old"));
    fs::last_write_time(path, fs::file_time_type::clock::now() - 48h);
  }
  order.full_schedule = "@every 1s";
  order.retention = 1s;
  reorder();
  AWAIT(member, r.oldest && r.oldest->revision == 3);
  await_true("a tidy store", [&] { return history().deltas.empty() && !fs::exists(abandoned); });
  EXPECT_FALSE(fs::exists(root + first.fulls[0].key));
  EXPECT_TRUE(fs::exists(foreign));
}

TEST_F(Capture, ANewLeaderGoesOnWithNoFull) {
  Member& first = found_and_capture(3);
  Member& second = &members.front() == &first ? members.back() : members.front();
  await_heartbeat(*store, history(), write(first, 5), {});
  EXPECT_FALSE(AWAIT(second, r.order == order.id).capturing);
  write(first, 5);
  must(first.client.move_leader(second.await_leader().id, kPatience));
  AWAIT(first, !r.capturing);
  await_stored(second, write(second, 5));

  write(second, 5);
  second.kill_capture();
  second.kill_etcd();
  const Member* third = nullptr;
  await_true("an election", [&] {
    for (const Member& member : members) {
      if (const auto status = member.client.status(100ms); status && status->leader == status->id) third = &member;
    }
    return third != nullptr;
  });
  await_stored(*third, write(*third, 5));
  expect_whole_chain(*third);
  EXPECT_EQ(history().fulls.size(), 1);
}

TEST_F(Capture, AFormerLeaderThatStoresLateOverlapsAndDoesNoHarm) {
  Member& first = found_and_capture(3);
  Member& second = &members.front() == &first ? members.back() : members.front();
  await_heartbeat(*store, history(), write(first, 1), {});
  api::CaptureOrder unhurried = order;
  unhurried.id = "unhurried";
  unhurried.delta_period = 1h;
  first.give(unhurried);
  AWAIT(first, r.order == unhurried.id);
  write(first, 5);
  first.signal_capture(SIGSTOP);
  must(first.client.move_leader(second.await_leader().id, kPatience));
  await_stored(second, write(second, 1));
  await_stored(second, write(second, 5));

  first.signal_capture(SIGCONT);
  await_true("an overlap",
             [&] { return std::ranges::count(history().deltas, 3, &backup::DeltaObject::first_revision) == 2; });
  EXPECT_EQ(first.stop_capture(), "exited with status 0");
  const int64_t revision = write(second, 5);
  EXPECT_EQ(await_stored(second, revision).warning, "");
  await_heartbeat(*store, history(), revision, {});
  expect_whole_chain(second);
  EXPECT_EQ(catalog().histories.size(), 1);
  EXPECT_EQ(history().fulls.size(), 1);
}

TEST_F(Capture, ARotatedKeySealsWhatFollowsAndBringsAFull) {
  const backup::Key old_key{"old", std::string(32, 'o')};
  const backup::Key new_key{"new", std::string(32, 'n')};
  order.store.keys = {{old_key.name, old_key.secret}};
  Member& member = found_and_capture();
  await_stored(member, write(member, 2));
  order.store.keys.insert({{new_key.name, new_key.secret}, {"current", new_key.name}});
  reorder();
  AWAIT(member, r.order == order.id && r.last_full);
  await_stored(member, write(member, 2));
  expect_whole_chain(member);

  const auto opening = [&](const std::string& object, const backup::Key& key) {
    return code_of(backup::read_object(*store, object, {{key}}, kMebibyte));
  };
  const backup::History stored = history();
  EXPECT_EQ(opening(stored.deltas.front().key, old_key), "ok");
  EXPECT_EQ(opening(stored.deltas.front().key, new_key), "WrongKey");
  EXPECT_EQ(opening(stored.deltas.back().key, new_key), "ok");
  EXPECT_EQ(opening(stored.deltas.back().key, old_key), "WrongKey");
  await_true("a full under the new key", [&] { return opening(history().fulls.back().key, new_key) == "ok"; });
}

TEST_F(Capture, WhatWasWatchedIsStoredWhenItIsToldToStop) {
  order.delta_period = 1h;
  Member& member = found_and_capture();
  const int64_t revision = write(member, 3);
  EXPECT_EQ(member.stop_capture(), "exited with status 0");
  expect_whole_chain(member);
  EXPECT_EQ(must(backup::read_heartbeat(*store, history())).value().complete.value().revision, revision);
}

TEST_F(Capture, AFullDeltaDoesNotWaitAndTheRestIsStoredWhenEtcdDies) {
  order.delta_period = 1h;
  Member& member = found_and_capture();
  await_stored(member, write(member, 4, kMebibyte));
  const int64_t revision = write(member, 2);
  member.kill_etcd();
  member.start_etcd(member.peer(), "first");
  EXPECT_EQ(member.await_leader().revision, revision);
  AWAIT(member, r.capturing);
  member.stop_capture();
  expect_whole_chain(member);
}

TEST_F(Capture, KillingItAtAnyMomentLeavesTheChainWhole) {
  Member& member = found_and_capture();
  for (int round = 0; round < 6; ++round) {
    order.snapshot_request = std::to_string(round);
    reorder();
    write(member, 4 * round, kMebibyte / 8);
    member.kill_capture();
    member.start_capture();
  }
  await_stored(member, write(member, 1));
  expect_whole_chain(member);
  for (const backup::FullObject& full : history().fulls) must(backup::read_object(*store, full.key, {}, 1 << 30));
}

TEST_F(Capture, ADeadStoreIsADeltaProblemAloneAndLosesNeitherChangesNorTheirTimes) {
  Member& member = found_and_capture();
  set_store_alive(false);
  const int64_t revision = write(member, 12, kMebibyte);
  const api::CaptureReport report = AWAIT(member, r.delta_problem && r.delta_problem->code == Code::StoreError);
  EXPECT_FALSE(report.full_problem);
  // A new order shows that it has looked at etcd again.
  reorder();
  AWAIT(member, r.order == order.id);
  const Time revived = wall_clock();
  set_store_alive(true);
  EXPECT_FALSE(await_stored(member, revision).delta_problem);
  expect_whole_chain(member);
  EXPECT_LE(history().deltas.back().last_time, revived);
}

TEST_F(Capture, AFailingFullIsNoDeltaProblem) {
  Member& member = found_and_capture();
  must(member.client.put("large", pki::random_hex(100'000), kPatience));
  await_stored(member, 2);
  member.limit_file_size(50'000);
  order.snapshot_request = "now";
  reorder();
  EXPECT_EQ(AWAIT(member, r.full_problem.has_value()).full_problem.value().code, Code::StoreFull);
  EXPECT_FALSE(await_stored(member, write(member, 2)).delta_problem);
  member.limit_file_size(RLIM_INFINITY);
  AWAIT(member, r.answered_request == "now" && !r.full_problem);
}

TEST_F(Capture, ABadOrderIsBothProblemsUntilItIsMendedWithNoRestart) {
  Member& member = found();
  member.start_capture();
  const auto expect_both = [&](Code code) {
    reorder();
    AWAIT(member, r.full_problem && r.full_problem->code == code && r.delta_problem == r.full_problem);
  };
  const std::string url = std::exchange(order.store.url, "ftp://store");
  expect_both(Code::InvalidStore);
  order.store = {.url = url, .keys = {{"key", "short"}}};
  expect_both(Code::InvalidKey);
  order.store.keys.clear();
  const std::string schedule = std::exchange(order.full_schedule, "often");
  expect_both(Code::InvalidSchedule);
  order.full_schedule = schedule;
  reorder();
  AWAIT(member, r.last_full && !r.full_problem && !r.delta_problem);
}

TEST_F(Capture, AnEmptiedStoreGetsANewFull) {
  Member& member = found_and_capture();
  await_stored(member, write(member, 2));
  must(store->remove(history().fulls.at(0).key));
  order.retention = 1h;
  reorder();
  AWAIT(member, r.last_full && r.last_full->revision == 3);
}

TEST_F(Capture, TheRemovalOfACorruptMemberBringsOneFull) {
  Member& member = found_and_capture();
  const int64_t last = write(member, 2);
  order.last_corrupt_member = "demo-1";
  reorder();
  AWAIT(member, r.last_full && r.last_full->revision == last);
  await_stored(member, write(member, 2));
  EXPECT_EQ(history().fulls.size(), 2);
}

// With fragments, etcd would spend minutes on that revision, and the test would run out of patience.
TEST_P(EveryEtcd, AMassDeleteIsStoredAsItHappensAndFromABacklog) {
  constexpr int kKeys = 200'000;
  Member& member = found_and_capture();
  for (const bool is_live : {true, false}) {
    std::vector<etcd::Write> batch;
    for (int key = 0; key < kKeys; ++key) {
      batch.push_back({format("m/{:08}", key), ""});
      if (batch.size() == 125) must(member.client.apply(std::exchange(batch, {}), kPatience));
    }
    const int64_t before = write(member, 1);
    await_stored(member, before);
    if (!is_live) member.stop_capture();
    try {
      member.etcdctl({"del", "--prefix", "m/", "--command-timeout=60s"});
    } catch (const std::runtime_error& error) {
      // etcd answers so after 5 s, which this may take on a busy machine, and goes on deleting.
      if (std::string_view(error.what()).find("etcdserver: request timed out") == std::string_view::npos) throw;
    }
    await_true("the deletion", [&] {
      const auto position = member.client.position(kPatience);
      return position && position->revision > before;
    });
    const int64_t last = write(member, 40);
    if (!is_live) member.start_capture();
    EXPECT_EQ(await_stored(member, last).warning, "");
  }
  EXPECT_EQ(history().fulls.size(), 1);
}

TEST_P(EveryEtcd, EachOfManyLeasesIsStoredWithItsTtl) {
  constexpr int kLeases = 600;
  order.delta_period = 1s;
  Member& member = found_and_capture();
  backup::Leases granted;
  std::vector<etcd::Write> batch;
  for (int id = 1; id <= kLeases; ++id) {
    must(member.client.grant_lease(id, granted[id] = 1000 + id, kPatience));
    batch.push_back({format("key-{}", id), "", id});
  }
  for (size_t first = 0; first < batch.size(); first += 100)
    must(member.client.apply(std::span(batch).subspan(first, 100), kPatience));
  await_stored(member, write(member, 1));
  backup::Leases stored;
  for (const backup::Delta& delta : read_deltas()) stored.insert(delta.leases().begin(), delta.leases().end());
  EXPECT_EQ(stored, granted);
}

TEST_P(EveryEtcd, AnAlarmThatIsNoMembersStopsWritesAndTheLastOfThemIsStoredAtOnce) {
  order.delta_period = 1h;
  Member& member = found_and_capture();
  const int64_t last = write(member, 3);
  const etcd::Alarm alarm{7, etcd::Alarm::Kind::Corrupt};
  must(member.client.raise(alarm, kPatience));
  EXPECT_EQ(code_of(member.client.put("late", "", kPatience)), "Corrupt");
  EXPECT_EQ(code_of(member.client.apply(std::vector<etcd::Write>{{"key"}}, kPatience)), "Corrupt");
  EXPECT_EQ(await_stored(member, last).newest.value().revision, must(member.client.position(kPatience)).revision);
  must(member.client.disarm(alarm, kPatience));
  EXPECT_EQ(write(member, 1), last + 1);
}

TEST_F(Capture, AnOutlineHasTheWindowsOfTheCatalogInAFewEntries) {
  const backup::History named{1, "a1"};
  const auto touch = [&](const std::string& key) { std::ofstream(folder.path() + "/store/" + key).put('x'); };
  fs::create_directories(folder.path() + "/store/" + named.folder());
  const Time start = wall_clock() - 24h;
  for (const int64_t revision : {1, 15'000}) touch(key_of(named, backup::FullObject{revision, revision, start}));
  for (int64_t revision = 2; revision < 20'000; revision += 2) {
    if (revision != 9000)
      touch(key_of(named, backup::DeltaObject{revision, revision + 1, start, start + revision * 1s}));
  }
  const backup::History outline = must(backup::read_outline(*store)).histories.at(0);
  EXPECT_EQ(outline.deltas.size(), 2);
  const auto ends = [](const backup::History& it) {
    std::vector<std::pair<api::Point, api::Point>> all;
    for (const auto& [from, to] : backup::windows(it)) all.emplace_back(from, to);
    return all;
  };
  EXPECT_EQ(ends(outline), ends(history()));
  EXPECT_EQ(ends(outline).size(), 2);
}

}  // namespace
}  // namespace quorate::test
