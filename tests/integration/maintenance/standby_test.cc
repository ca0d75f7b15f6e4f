#include "backup/maintenance/standby.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>

#include "backup/maintenance/follower.h"
#include "backup/maintenance/maintenance.h"
#include "support/backed_up_etcd.h"

namespace quorate::maintenance {
namespace {

using namespace test::backed_up;
using RecordKind = api::HandoverRecord::Kind;
using testing::HasSubstr;
using testing::StartsWith;

class Standby : public testing::Test {
 protected:
  explicit Standby(const std::string& build = test::default_etcd()) : source(build), member(build) {}

  void SetUp() override {
    source.start();
    backup.emplace(source);
    job.store = backup->access;
    source.put("first", "1");
  }

  void store_delta() {
    backup->delta();
    backup->beat();
  }

  void follow_until(int64_t revision) {
    const auto follower = must(Follower::open(job, site, work));
    eventually([&]() -> Status {
      QUORATE_TRY(follower->look(false));
      return follower->reached().revision == revision && !follower->is_building() ? Status() : Error{Code::NotReady};
    });
  }

  void record(RecordKind kind, const std::string& successor_uid) {
    const api::HandoverRecord it{
        kind, "west/demo", successor_uid, "r1", 1, 1, backup->history.cluster_id, source.revision()};
    must(backup::write_handover(*backup->store, it, {}));
  }

  [[nodiscard]] size_t records() const { return must(backup::read_roster(*backup->store)).handovers.size(); }

  Etcd source;
  Etcd member;
  std::optional<Backup> backup;
  const ScratchFolder scratch = new_folder();
  const Work work{scratch.path()};
  Site site{member.folder.path(), "data", must(EtcdProgram::find(member.program, {}))};
  api::Job job{.kind = api::Job::Kind::Promote,
               .request = "r1",
               .owner = "west/demo",
               .owner_uid = "uid-2",
               .data_directory = "next",
               .etcd_name = member.address,
               .peer_url = member.peer_url()};
};

class StandbyOn : public Standby, public testing::WithParamInterface<const char*> {
 protected:
  StandbyOn() : Standby(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, StandbyOn, testing::ValuesIn(test::kEachMinor));

// Enough keys for a tree of three levels, and enough changes to fill its last branch several times.
TEST_P(StandbyOn, ServesWhatTheSourceDidFromDataThatWasExtendedInPlace) {
  const auto write_many = [&](int from, int to, char filler) {
    for (int batch = from; batch < to; ++batch) {
      std::vector<etcd::Write> writes;
      writes.reserve(100);
      for (int index = 0; index < 100; ++index)
        writes.push_back({format("k/{}/{}", batch, index), std::string(1500, filler)});
      source.apply(writes);
    }
  };
  for (const int64_t lease : {7, 8, 9}) must(source.client.grant_lease(lease, 100 * lease, kPatience));
  source.put("stays", "1", 7);
  source.put("goes", "1", 8);
  write_many(0, 8, 'a');
  backup->full();
  backup->beat();
  follow_until(source.revision());

  write_many(4, 16, 'b');
  source.remove("goes");
  source.put("comes", "1", 9);
  store_delta();
  follow_until(source.revision());
  source.remove("k/0/0");
  source.put("goes", "again");
  backup->delta();
  record(RecordKind::Final, job.owner_uid);

  const auto report = must(promote(job, site, work));
  EXPECT_THAT(report.message, HasSubstr("nothing is lost"));
  EXPECT_EQ(report.revision, source.revision());
  EXPECT_FALSE(std::filesystem::exists(member.folder / kStandbyFolder));
  member.start({"--data-dir=next"});
  EXPECT_EQ(member.revision(), source.revision() + restore::kBump);
  EXPECT_EQ(member.keys(), source.keys());
  EXPECT_EQ(must(member.client.granted_ttls(std::array<int64_t, 3>{7, 8, 9}, kPatience)),
            (std::vector<int64_t>{700, 0, 900}));
  EXPECT_TRUE(member.client.range({.revision = source.revision()}, kPatience).failed_with(Code::Compacted));

  // These rewrite and free the pages of both parts.
  must(member.client.compact(member.put("later", "1"), kPatience));
  must(member.client.defragment(kPatience));
  member.remove("later");
  member.kill();
  member.start({"--data-dir=next"});
  EXPECT_EQ(member.keys(), source.keys());
}

class StandbyWithData : public Standby {
 protected:
  void SetUp() override {
    Standby::SetUp();
    backup->full();
    backup->beat();
    follow_until(source.revision());
  }
};

TEST_F(StandbyWithData, TakesItsRequestBackIfTheSourceDoesNotAnswerAndCanAskAgain) {
  site.source_patience = 300ms;
  source.put("second", "1");
  store_delta();
  EXPECT_THAT(told(promote(job, site, work)), StartsWith("SourceSilent"));
  EXPECT_EQ(records(), 0);

  site.source_patience = kPatience;
  auto promotion = std::async(std::launch::async, [&] { return promote(job, site, work); });
  eventually([&] { return records() == 1 ? Status() : Error{Code::NotReady}; });
  source.put("last", "1");
  backup->delta();
  record(RecordKind::Final, job.owner_uid);
  must(promotion.get());
  member.start({"--data-dir=next"});
  EXPECT_EQ(member.keys(), source.keys());
}

TEST_F(StandbyWithData, IsNotPromotedShortOfTheLastWrite) {
  source.put("lost", "1");
  std::filesystem::remove(backup->delta());
  source.put("last", "1");
  store_delta();
  record(RecordKind::Final, job.owner_uid);
  EXPECT_THAT(told(promote(job, site, work)), testing::AllOf(StartsWith("BrokenChain"), HasSubstr("3 to 3")));

  backup->full();
  EXPECT_EQ(must(promote(job, site, work)).revision, source.revision());
}

TEST_F(StandbyWithData, GivesWayToAnotherAndIsNotForcedOnALiveSource) {
  job.forces = true;
  {
    const std::jthread beating = backup->keep_beating();
    EXPECT_THAT(told(promote(job, site, work)), StartsWith("SourceAlive"));
  }
  backup->beat();
  record(RecordKind::Forced, "uid-3");
  EXPECT_THAT(told(promote(job, site, work)), StartsWith("OtherStandby"));
  EXPECT_EQ(records(), 1);
}

TEST_F(StandbyWithData, OfTwoThatClaimAFinalSnapshotAtOnceAtMostOneGoesOn) {
  EXPECT_FALSE(must(await_handover(backup->access, 0s, work)));
  record(RecordKind::Final, "");
  EXPECT_TRUE(must(await_handover(backup->access, 0s, work)));
  const ScratchFolder volume = new_folder();
  const Site other_site{volume.path(), "data", site.etcd};
  api::Job other = job;
  other.owner_uid = "uid-3";
  {
    const auto follower = must(Follower::open(other, other_site, work));
    eventually([&] { return follower->look(true) && follower->base() ? Status() : Error{Code::NotReady}; });
  }
  auto second = std::async(std::launch::async, [&] { return promote(other, other_site, work); });
  const bool first = promote(job, site, work).ok();
  const bool other_went_on = second.get().ok();
  EXPECT_FALSE(first && other_went_on);
  // If both gave way, the next try succeeds.
  EXPECT_TRUE(first || other_went_on || promote(job, site, work).ok());
}

TEST_F(StandbyWithData, ARestoreTellsOfTheHandoverThatEndedItsBackup) {
  job.kind = api::Job::Kind::PrepareData;
  EXPECT_FALSE(must(prepare_data(job, site, work)).handover);
  record(RecordKind::Final, "uid-3");
  job.data_directory = "again";
  EXPECT_EQ(must(prepare_data(job, site, work)).handover.value_or(api::HandoverRecord{}).successor_uid, "uid-3");
}

TEST_F(StandbyWithData, DoesNotTakeItsOwnLastPromotionForANewOne) {
  record(RecordKind::Final, job.owner_uid);
  job.handover = api::HandoverRecord{.request = "r1"};
  job.request = "r2";
  EXPECT_THAT(told(promote(job, site, work)), HasSubstr("after this cluster's last promotion"));
}

TEST_F(StandbyWithData, WithKeysARecordThatIsNotEncryptedCountsForNothing) {
  record(RecordKind::Forced, "uid-3");
  const auto roster = must(backup::read_roster(*backup->store));
  EXPECT_EQ(must(backup::read_handovers(*backup->store, roster, 0, {})).size(), 1);
  const auto keyring = must(backup::parse_keyring({{"key", std::string(64, 'a')}}));
  EXPECT_THAT(must(backup::read_handovers(*backup->store, roster, 0, keyring)), testing::IsEmpty());
}

}  // namespace
}  // namespace quorate::maintenance
