#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backup/maintenance/maintenance.h"
#include "backup/maintenance/prepare_data.h"
#include "support/backed_up_etcd.h"

// A backup of each minor version, restored with each other one.
namespace quorate::maintenance {
namespace {

using namespace test::backed_up;

class BackupOf : public testing::TestWithParam<size_t> {
 protected:
  void SetUp() override {
    source.start();
    eventually([&] {
      return must(source.client.cluster_version(kPatience)) ? Status() : Error{Code::NotReady, "", "undecided"};
    });
    backup.emplace(source);
    source.turn_auth_on();
    must(source.client.grant_lease(7, 600, kPatience));
    source.put("in the full", "1", 7);
    backup->full();
    source.put("in a delta", "2");
    backup->delta();
  }

  Result<api::JobReport> restore_for(const Etcd& member, const std::string& program, bool converts = false) {
    const api::Job job{.store = backup->access,
                       .converts_backup = converts,
                       .data_directory = "data",
                       .etcd_name = member.address,
                       .peer_url = member.peer_url(),
                       .cluster_token = "restored"};
    return prepare_data(job,
                        {.volume = member.folder.path(),
                         .etcd = must(EtcdProgram::find(program, {})),
                         .on_wrong_version = [&](const std::string& version) { refused_version = version; }},
                        {scratch.path()});
  }

  // A second member gets its keys from the first alone.
  void expect_whole(Etcd& first, const std::string& build) const {
    first.start();
    EXPECT_EQ(first.keys(), source.keys());
    EXPECT_TRUE(must(first.client.auth_state(kPatience)).enabled);
    EXPECT_EQ(must(first.client.members(kPatience)).at(0).peer_urls, std::vector{first.peer_url()});
    Etcd second(build);
    eventually([&] { return first.client.add_learner(second.peer_url(), kPatience); });
    second.launch(
        {format("--initial-cluster={},{}", first.entry(), second.entry()), "--initial-cluster-state=existing"});
    const std::vector<etcd::Member> members = must(first.client.members(kPatience));
    const uint64_t learner = std::ranges::find(members, true, &etcd::Member::learner)->id;
    eventually([&] { return first.client.promote(learner, kPatience); });
    second.await();
    EXPECT_EQ(second.keys(), source.keys());
  }

  Etcd source{test::kEachMinor.at(GetParam())};
  std::optional<Backup> backup;
  const ScratchFolder scratch = new_folder();
  std::string refused_version;
};

INSTANTIATE_TEST_SUITE_P(, BackupOf, testing::Range<size_t>(0, test::kEachMinor.size()));

TEST_P(BackupOf, IsRestoredOnItsOwnMinorVersionAndTheNextAndOnNoOther) {
  for (size_t index = 0; index < test::kEachMinor.size(); ++index) {
    SCOPED_TRACE(test::kEachMinor.at(index));
    Etcd member(test::kEachMinor.at(index));
    const auto report = restore_for(member, member.program);
    if (index == GetParam() || index == GetParam() + 1) {
      ASSERT_EQ(told(report), "ok");
      expect_whole(member, test::kEachMinor.at(index));
    } else {
      EXPECT_THAT(told(report), testing::StartsWith("WrongVersion"));
      EXPECT_EQ(std::exchange(refused_version, ""), std::string(test::kEachMinor.at(GetParam())).substr(0, 3));
      EXPECT_FALSE(std::filesystem::exists(member.folder / "data"));
    }
  }
}

TEST_P(BackupOf, IsRecoveredOnEveryMinorVersion) {
  for (const char* build : test::kEachMinor) {
    SCOPED_TRACE(build);
    Etcd member(build);
    ASSERT_EQ(told(restore_for(member, member.program, true)), "ok");
    expect_whole(member, build);
    EXPECT_EQ(must(member.client.lease(7, kPatience)).value_or(etcd::Lease{}).granted, 600);
  }
}

// Kubernetes' images hold etcd and etcdctl alone.
TEST_P(BackupOf, IsRestoredAndVerifiedWithoutEtcdutl) {
  for (size_t index = GetParam(); index < std::min(GetParam() + 2, test::kEachMinor.size()); ++index) {
    const char* build = test::kEachMinor.at(index);
    SCOPED_TRACE(build);
    const ScratchFolder image = new_folder();
    for (const char* name : {"etcd", "etcdctl"})
      std::filesystem::create_symlink(test::etcd_folder(build) / name, image / name);
    Etcd member(build);
    must(restore_for(member, image / "etcd"));
    expect_whole(member, build);
    EXPECT_EQ(told(verify(backup->access, must(EtcdProgram::find(image / "etcd", {})), {scratch.path()})), "ok");
  }
}

TEST(BackupInADowngrade, MakesAClusterThatNewMembersCanJoin) {
  Etcd source("3.7");
  source.start();
  eventually([&] { return source.client.enable_downgrade("3.6", kPatience); });
  eventually([&] {
    return must(source.client.status(kPatience)).storage_version == "3.6.0" ? Status()
                                                                            : Error{Code::NotReady, "", "still 3.7"};
  });
  Backup backup(source);
  backup.full();
  Etcd member("3.7");
  must(restore::restore(backup.access, {}, {member.address, member.peer_url(), "", test::etcd_folder("3.7")},
                        member.folder / "data"));
  member.start();
  EXPECT_EQ(must(member.client.status(kPatience)).downgrade_enabled, false);
}

}  // namespace
}  // namespace quorate::maintenance
