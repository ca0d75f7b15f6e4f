#include "backup/restore/archive.h"
#include "backup/restore/changes.h"
#include "unit/restore/bucket.h"

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr int64_t kBump = 1'000'000'000;

auto stops_at(int64_t revision, const std::string& cause) {
  return AllOf(StartsWith("BrokenChain"), HasSubstr(cause),
               EndsWith(format("the last revision that can be reached is {}", revision)));
}

using Moments = Bucket;
using Histories = Bucket;
using BadInput = Bucket;
using Druid = Bucket;
using PlainSnapshot = Bucket;
using Inspection = Bucket;

TEST_F(Moments, EveryRevisionAndTimeOfOverlappingChainsIsReached) {
  full(10);
  delta(8, 20);
  delta(15, 25);
  delta(21, 30);
  const std::string second = full(27, 27);
  delta(31, 40);
  for (int64_t revision = 10; revision <= 40; ++revision) {
    const Outcome outcome = must(build(to_revision(revision)));
    EXPECT_EQ(outcome.revision, revision);
    EXPECT_EQ(second.ends_with(outcome.full), revision >= 27);
    EXPECT_THAT(outcome.warnings, IsEmpty());
    if (revision <= 11) continue;
    EXPECT_EQ(reaches(to_time(time_of(revision))), revision);
    EXPECT_EQ(reaches(to_time(time_of(revision) - 1ms)), revision - 1);
  }
  EXPECT_EQ(reaches(), 40);
  EXPECT_EQ(must(build(to_revision(33))).time, time_of(33));
}

TEST_F(Moments, ALongRetentionIsHeldAsOneRunOfDeltas) {
  full(10);
  for (int64_t revision = 11; revision <= 300; ++revision) delta(revision, revision);
  full(295, 295);
  EXPECT_EQ(must(Archive::open(access_, {})).chains().at(0).objects.deltas.size(), 1);
  EXPECT_EQ(reaches(), 300);
  EXPECT_EQ(reaches(to_time(time_of(150))), 150);
}

TEST_F(BadInput, AWrongKeyIsToldOnceWithWhatToDo) {
  encrypt_with('a');
  for (int64_t revision = 10; revision < 20; ++revision) full(revision);
  encrypt_with('b');
  EXPECT_EQ(refusal(),
            "WrongKey: read the backup: it is encrypted with the key that was named 'key', and none of those given is "
            "that key. Add that key to the encryption Secret or the folder of keys");
}

TEST_F(Moments, OneOutsideTheWindowIsRefusedWithTheWindow) {
  full(10);
  delta(11, 20);
  const auto names_window =
      AllOf(StartsWith("OutsideWindow"),
            HasSubstr("revisions 10 to 20 (1970-01-01T00:01:41Z to 1970-01-01T00:03:20Z). The nearest is"));
  for (const Options& options : {to_revision(9), to_revision(21), to_time(time_of(10)), to_time(time_of(20) + 1ms)}) {
    EXPECT_THAT(refusal(options), names_window);
  }
}

TEST_F(Moments, TheHeartbeatVouchesForAnIdleStretch) {
  full(10);
  delta(11, 20);
  heartbeat(20, time_of(99));
  EXPECT_EQ(reaches(to_time(time_of(99))), 20);
  EXPECT_EQ(must(build()).time, time_of(99));
  EXPECT_THAT(refusal(to_time(time_of(100))), StartsWith("OutsideWindow"));
}

TEST_F(Moments, ATimeTakesTheUsersOfAFullThatIsNotLater) {
  const std::string before = full(10);
  const std::string after = full({10, 10, time_of(50)}, database(10));
  EXPECT_THAT(before, EndsWith(must(build(to_time(time_of(30)))).full));
  EXPECT_THAT(after, EndsWith(must(build()).full));
}

TEST_F(Moments, AFullMayBeNewerThanItsName) {
  full(10);
  delta(11, 22);
  full({20, 26, time_of(26)}, database(25, 24));
  EXPECT_EQ(reaches(), 25);
  EXPECT_EQ(reaches(to_revision(21)), 21);
  delta(26, 30);
  EXPECT_EQ(reaches(), 30);
  EXPECT_EQ(reaches(to_revision(24)), 24);
}

TEST_F(Moments, ProgressIsToldAndAStopIsObeyedAtEveryStage) {
  full(10);
  delta(11, 20);
  std::vector<std::string> stages;
  must(build({.progress = [&](std::string_view stage, int64_t done, int64_t total) {
    EXPECT_LE(done, total);
    if (stages.empty() || stages.back() != stage) stages.emplace_back(stage);
  }}));
  EXPECT_THAT(stages, ElementsAre("listing the backups", "fetching the full snapshot", "checking the full snapshot",
                                  "reading the deltas", "writing the snapshot"));
  for (const std::string& last : stages) {
    std::stop_source stop;
    const auto stop_at_last = [&](std::string_view stage, int64_t, int64_t) {
      if (stage == last) stop.request_stop();
    };
    EXPECT_THAT(refusal({.progress = stop_at_last, .stop = stop.get_token()}), StartsWith("Cancelled")) << last;
  }
}

TEST_F(Histories, TheNewestThatCoversTheMomentWinsUnlessOneIsNamed) {
  full(10);
  delta(11, 40);
  begin_history("b2");
  full(20, 20);
  delta(21, 30);
  const auto source = [&](const Options& options) {
    const int64_t revision = reaches(options);
    return format("{} of {}", revision, writer_);
  };
  EXPECT_EQ(source({}), "30 of b2");
  EXPECT_EQ(source(to_revision(25)), "25 of b2");
  EXPECT_EQ(source(to_revision(15)), "15 of a1");
  EXPECT_EQ(source(to_time(time_of(35))), "35 of a1");
  EXPECT_EQ(source({.history = "a1"}), "40 of a1");
  EXPECT_THAT(refusal({.history = "c3"}), StartsWith("OutsideWindow"));
}

TEST_F(Histories, TheRevisionIsBumpedPastAllThatIsKnownOrElseKept) {
  full(10);
  heartbeat(500, time_of(500));
  begin_history("b2");
  full(20);
  EXPECT_EQ(must(build()).served_revision, 500 + kBump);
  EXPECT_EQ(must(build({.highest_revision = 700})).served_revision, 700 + kBump);
  EXPECT_EQ(must(build({.keeps_revision = true, .highest_revision = 700})).served_revision, 20);
}

TEST_F(Histories, TheLatestMomentNeverFallsBackInSilence) {
  full(10);
  begin_history("b2");
  delta(21, 30);
  EXPECT_THAT(must(build()).warnings, ElementsAre(HasSubstr("b2, has no full snapshot")));
  alter(full(20));
  EXPECT_THAT(refusal(), AllOf(StartsWith("BrokenChain"), HasSubstr("no revision up to there can be reached")));
}

TEST_F(Histories, OnlyAStoreThatWasReadHasNoBackup) {
  write(root_ + "/notes.txt", "foreign");
  delta(11, 20);
  EXPECT_THAT(refusal(), StartsWith("NoBackup"));
  access_.url += "/absent";
  EXPECT_THAT(refusal(), StartsWith("StoreMissing"));
}

TEST_F(Histories, OneOfEtcdDruidsInTheSamePrefixIsTheOldest) {
  druid_full(10, database(10).bytes());
  druid_delta(11, 20);
  begin_history("b2");
  full(30, 30);
  EXPECT_EQ(reaches(), 30);
  EXPECT_EQ(reaches(to_revision(15)), 15);
}

TEST_F(BadInput, ABadFullIsGoneRound) {
  const std::string older = full(10);
  delta(11, 30);
  for (const auto damage : {alter, truncate}) {
    const std::string newer = full(20);
    damage(newer);
    const Outcome outcome = must(build());
    EXPECT_EQ(outcome.revision, 30);
    EXPECT_THAT(older, EndsWith(outcome.full));
    EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr(name_of(newer)), HasSubstr("users and roles")));
  }
}

TEST_F(BadInput, ABadDeltaIsGoneRoundByOthersThatOverlap) {
  full(10);
  const std::string bad = delta(11, 30);
  alter(bad);
  delta(11, 20);
  delta(21, 30);
  EXPECT_THAT(must(build()).warnings, ElementsAre(HasSubstr(name_of(bad))));
  EXPECT_EQ(reaches(to_time(time_of(25))), 25);
}

TEST_F(BadInput, AMissingDeltaIsGoneRoundByALaterFullUnlessThatIsCompacted) {
  full(10);
  full(30, 20);
  EXPECT_THAT(must(build(to_revision(20))).warnings, Contains(HasSubstr("revisions 11 to 30 is missing")));
  EXPECT_THAT(refusal(to_revision(19)), stops_at(10, "revisions 11 to 30 is missing"));
  EXPECT_THAT(refusal(to_time(time_of(25))), stops_at(10, "revisions 11 to 30 is missing"));
}

TEST_F(BadInput, ABadOrMissingDeltaIsNamedWithTheLastRevisionThatCanBeReached) {
  full(10);
  delta(11, 20);
  delta(31, 40);
  for (const auto damage : {alter, truncate}) {
    const std::string bad = delta(21, 30);
    damage(bad);
    for (const Options& options : {Options(), to_revision(21), to_time(time_of(25)), to_time(time_of(35))}) {
      EXPECT_THAT(refusal(options), stops_at(20, name_of(bad)));
    }
    EXPECT_EQ(reaches(to_revision(20)), 20);
    EXPECT_EQ(reaches(to_time(time_of(20) + 5s)), 20);
  }
  fs::remove(delta(21, 30));
  EXPECT_THAT(refusal(), stops_at(20, "the delta with revisions 21 to 30 is missing"));
}

TEST_F(BadInput, TheRevisionThatARefusalNamesHasBeenChecked) {
  full(10);
  delta(11, 20);
  alter(delta(21, 30));
  delta(41, 50);
  EXPECT_THAT(refusal(), stops_at(20, "altered"));
}

TEST_F(BadInput, TheHeartbeatTellsOfAMissingLastDelta) {
  full(10);
  delta(11, 20);
  heartbeat(30, time_of(31));
  for (const Options& options : {Options(), to_revision(25), to_time(time_of(25))}) {
    EXPECT_THAT(refusal(options), stops_at(20, "revisions 21 to 30 is missing"));
  }
  alter(root_ + "/" + backup::heartbeat_key(history_));
  EXPECT_THAT(must(build()).warnings, ElementsAre(HasSubstr("a missing last delta would go unnoticed")));
}

TEST_F(BadInput, AWrongOrAbsentKeyIsNamed) {
  encrypt_with('a');
  full(10);
  delta(11, 20);
  EXPECT_EQ(reaches(), 20);
  encrypt_with('b');
  EXPECT_THAT(refusal(), AllOf(StartsWith("WrongKey"), HasSubstr("the key that was named 'key'"),
                               testing::SizeIs(testing::Lt(200))));
  access_.keys.clear();
  EXPECT_THAT(refusal(), StartsWith("WrongKey"));
}

TEST_F(BadInput, AnUnknownVersionOrLayoutIsRefused) {
  Database future = database(10);
  future.buckets["meta"]["storageVersion"] = "3.9.0";
  full({10, 10, time_of(10)}, future);
  EXPECT_THAT(refusal(), AllOf(StartsWith("UnknownFormat"), HasSubstr("3.9.0")));
  write(root_ + "/quorate-v2/something", "new");
  EXPECT_THAT(refusal(), AllOf(StartsWith("UnknownFormat"), HasSubstr("quorate-v2")));
}

TEST_F(BadInput, AFolderThatCannotBeWrittenIsNotBlamedOnTheBackup) {
  full(10);
  EXPECT_THAT(told(build_snapshot(access_, {}, folder_ / "absent/snapshot.db")), StartsWith("FileError"));
}

TEST_F(Druid, AFullThatOvertookItsFirstDeltasIsReadForItsRevision) {
  druid_full(10, database(23, 22).bytes());
  druid_delta(11, 20);
  EXPECT_EQ(reaches(), 23);
  EXPECT_THAT(refusal(to_revision(15)), AllOf(StartsWith("BrokenChain"), HasSubstr("compacted to revision 22")));
  druid_delta(21, 30);
  EXPECT_EQ(reaches(), 30);
  EXPECT_EQ(reaches(to_time(time_of(27) + 9s)), 27);
}

TEST_F(Druid, AFullThatLacksItsHashIsGoneRound) {
  druid_full(10, database(10).bytes());
  druid_delta(11, 20);
  druid_full(20, database(20).bytes(false));
  EXPECT_THAT(must(build()).warnings,
              Contains(AllOf(HasSubstr("Full-00000000-00000020"), HasSubstr("lacks its SHA-256"))));
}

TEST_F(PlainSnapshot, IsNamedByAUrlOrAPath) {
  write(root_ + "/etcd.db", database(20, 12).bytes());
  for (const std::string& url : {"file://" + root_, root_, fs::relative(root_).string()}) {
    access_.url = url + "/etcd.db";
    const Outcome outcome = must(build());
    EXPECT_EQ(outcome.served_revision, 20 + kBump);
    EXPECT_THAT(outcome.warnings, IsEmpty());
  }
  EXPECT_EQ(reaches(to_revision(12)), 12);
  for (const Options& options : {to_revision(11), to_revision(21), to_time(time_of(15))}) {
    EXPECT_THAT(refusal(options), AllOf(StartsWith("OutsideWindow"), HasSubstr("revisions 12 to 20")));
  }
}

TEST_F(PlainSnapshot, MayBeBareButNotDamagedOrSomethingElse) {
  access_.url = root_ + "/db";
  write(access_.url, database(20).bytes(false));
  EXPECT_THAT(must(build()).warnings, ElementsAre(HasSubstr("no hash")));
  write(access_.url, database(20).bytes());
  alter(access_.url);
  EXPECT_THAT(refusal(), StartsWith("BrokenChain: read db: it was altered"));
  write(access_.url, std::string(1000, 'x'));
  EXPECT_EQ(refusal(), "UnknownFormat: read db: it is not an etcd database");
  write(access_.url, "");
  EXPECT_THAT(refusal(), HasSubstr("truncated"));
}

TEST_F(Inspection, DescribesEachFormat) {
  EXPECT_THAT(must(describe(access_, folder_.path())), IsEmpty());
  druid_full(6, database(6).bytes());
  full(10);
  delta(11, 20);
  full(30);
  heartbeat(30, time_of(50));
  const auto histories = must(describe(access_, folder_.path()));
  ASSERT_EQ(histories.size(), 2);
  EXPECT_EQ(histories[0].format, Format::Druid);
  EXPECT_EQ(histories[1].id, "a1");
  EXPECT_EQ(histories[1].pieces.size(), 3);
  ASSERT_EQ(histories[1].windows.size(), 2);
  EXPECT_EQ(histories[1].windows[0].to, (api::Point{20, time_of(20)}));
  EXPECT_EQ(histories[1].windows[1].to, (api::Point{30, time_of(50)}));

  write(folder_ / "etcd.db", database(20, 12).bytes());
  const Window window = must(describe({.url = folder_ / "etcd.db"}, folder_.path())).at(0).windows.at(0);
  EXPECT_EQ(std::pair(window.from.revision, window.to.revision), std::pair(12L, 20L));
}

TEST_F(Inspection, VisitsEachChangeOnceAndWarnsOfWhatItLeavesOut) {
  std::vector<std::string> warnings;
  const auto visited = [&](const Span& span) {
    std::vector<int64_t> revisions;
    warnings = must(visit_changes(must(Archive::open(access_, {})), span, [&](const merge::Change& change) -> Status {
      EXPECT_EQ(change.time, time_of(change.entry.mod_revision));
      revisions.push_back(change.entry.mod_revision);
      return {};
    }));
    return revisions;
  };
  druid_full(6, database(6).bytes());
  druid_delta(7, 8);
  druid_delta(7, 9);
  EXPECT_THAT(visited({}), ElementsAre(7, 8, 9));

  full(10);
  delta(11, 13);
  delta(12, 14);
  alter(delta(15, 16));
  delta(17, 18);
  EXPECT_THAT(visited({}), ElementsAre(7, 8, 9, 11, 12, 13, 14, 17, 18));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("altered"), HasSubstr("revisions 15 to 16")));
  EXPECT_THAT(visited({.from = {.to_revision = 12}, .to = {.to_time = time_of(13)}}), ElementsAre(12, 13));
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(visited({.from = {.to_time = time_of(18)}}), ElementsAre(18));
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace quorate::restore
