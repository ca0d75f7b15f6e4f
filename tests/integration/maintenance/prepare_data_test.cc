#include "backup/maintenance/prepare_data.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/protocol/accounts.h"
#include "backup/maintenance/scratch_etcd.h"
#include "backup/restore/inspect.h"
#include "lib/etcd/users.h"
#include "support/backed_up_etcd.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;
using namespace test::backed_up;
using State = api::JobReport::State;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr int64_t kBump = 1'000'000'000;
constexpr int kPeerPort = 23380;

// Takes connections, and never answers.
Descriptor listen_on(const std::string& address, int port) {
  Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int yes = 1;
  setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const sockaddr_in where{AF_INET, htons(port), {inet_addr(address.c_str())}};
  if (bind(listener.number(), reinterpret_cast<const sockaddr*>(&where), sizeof where) != 0 ||
      listen(listener.number(), 16) != 0) {
    throw std::runtime_error("cannot listen on " + address);
  }
  return listener;
}

class PrepareData : public testing::Test {
 protected:
  explicit PrepareData(const std::string& build = test::default_etcd()) : member(build) {}

  Result<api::JobReport> run() {
    const Site site{member.folder.path(), "data", must(EtcdProgram::find(program, {})), store_patience};
    return prepare_data(job, site, work);
  }

  // Starts the member on what was seeded, as the first of a new cluster.
  Keys boot(const api::JobReport& report) {
    member.kill();
    member.start({"--data-dir=next"});
    EXPECT_EQ(must(member.client.members(kPatience)).size(), 1);
    EXPECT_EQ(member.revision(), report.served_revision);
    EXPECT_TRUE(fs::is_empty(scratch.path()));
    return member.keys();
  }

  Etcd member;
  std::string program = member.program;
  Duration store_patience = kPatience;
  const ScratchFolder scratch = new_folder();
  Work work{scratch.path()};
  api::Job job{.request = "r1",
               .data_directory = "next",
               .etcd_name = member.address,
               .peer_url = member.peer_url(),
               .cluster_token = "epoch-2"};
};

// Revisions 2 and 3 are in a full, and 4 and 5 in a delta.
class PrepareFromStore : public PrepareData {
 protected:
  void SetUp() override {
    member.start();
    backup.emplace(member);
    member.put("a", "1");
    member.put("b", "2");
    full = backup->full();
    member.put("a", "3");
    member.remove("b");
    delta = backup->delta();
    job.store = backup->access;
  }

  std::optional<Backup> backup;
  std::string full;
  std::string delta;
};

TEST_F(PrepareFromStore, RestoresTheMomentPastTheHighestKnownRevision) {
  job.moment.to_revision = 4;
  job.highest_revision = 700;
  const Keys then = member.keys(4);
  const auto report = must(run());
  EXPECT_EQ(report.revision, 4);
  EXPECT_EQ(report.served_revision, 700 + kBump);
  EXPECT_TRUE(report.from_backup);
  EXPECT_EQ(boot(report), then);
}

TEST_F(PrepareFromStore, ReplacesAnUnusedSeedButNeverDataThatEtcdHasRunOn) {
  must(run());
  job.keeps_revision = true;
  const auto report = must(run());
  EXPECT_EQ(report.served_revision, 5);
  boot(report);
  member.put("precious", "1");
  member.kill();
  for (const char* directory : {"next", "data"}) {
    job.data_directory = directory;
    EXPECT_THAT(told(run()), StartsWith("DirectoryInUse"));
  }
  member.start({"--data-dir=next"});
  EXPECT_EQ(member.revision(), 6);
}

TEST(EtcdProgram, RunsDataOfItsOwnSeriesAndOfTheOneBefore) {
  const EtcdProgram etcd{.version = "3.6.1", .series = {3, 6}};
  EXPECT_EQ(told(etcd.can_run("3.6")), "ok");
  EXPECT_EQ(told(etcd.can_run("3.5")), "ok");
  EXPECT_THAT(told(etcd.can_run("3.4")), HasSubstr("use 3.4 or 3.5"));
  EXPECT_THAT(told(etcd.can_run("3.7")), StartsWith("WrongVersion"));
}

TEST_F(PrepareFromStore, AClaimUnderAnotherNameNeedsTheOwnerNamed) {
  backup->beat();
  job.claims_store = true;
  job.owner = "prod/copy";
  EXPECT_THAT(told(run()), AllOf(StartsWith("StoreInUse"), HasSubstr("takeOverFrom: prod/demo")));
  job.take_over_from = "prod/demo";
  const auto report = must(run());
  EXPECT_EQ(report.revision, 5);
  EXPECT_EQ(report.last_epoch, 1);
  EXPECT_EQ(report.history, backup->history.cluster_id);
}

TEST_F(PrepareFromStore, OnlyTheNewestHistoryCanBeAbandoned) {
  job.claims_store = true;
  job.abandoned_history = backup->history.cluster_id;
  const auto report = must(run());
  EXPECT_EQ(report.state, State::FoundNothing);
  EXPECT_EQ(report.last_epoch, 1);
  backup->history = {2, "b2"};
  backup->full();
  EXPECT_EQ(must(run()).history, "b2");
}

TEST_F(PrepareFromStore, TheNewEpochStartsWithTodaysUsers) {
  const api::Account kept{"kept", "new", {{"/kept/"}}};
  must(protocol::apply_accounts(member.client, {{{"revoked", "old", {{""}}}, {"kept", "old", {{""}}}}}));
  member.put("c", "4");
  backup->full();
  job.accounts = {{kept}, true, "secret"};
  boot(must(run()));
  const etcd::Users users(member.client, kPatience);
  EXPECT_THAT(must(users.roles()), testing::ElementsAre("quorate:kept", "root"));
  EXPECT_EQ(told(users.authenticate("kept", "new")), "ok");
  EXPECT_THAT(told(users.authenticate("revoked", "old")), StartsWith("Unauthorized"));
}

TEST_F(PrepareFromStore, AClaimIsRefusedWhileANamesakeWrites) {
  job.claims_store = true;
  job.owner = "prod/demo";
  job.owner_uid = "uid-2";
  {
    const std::jthread writer = backup->keep_beating();
    EXPECT_THAT(told(run()), AllOf(StartsWith("StoreInUse"), HasSubstr("prod/demo")));
    job.owner_uid = "uid-1";
    EXPECT_EQ(must(run()).revision, 5);
  }
  backup->beat();
  job.owner_uid = "uid-2";
  EXPECT_EQ(must(run()).revision, 5);
}

TEST_F(PrepareFromStore, AClaimFindsNothingOnlyInAStoreThatWasReadAndHoldsNoBackupObject) {
  job.claims_store = true;
  job.owner = "prod/demo";
  fs::remove(full);
  EXPECT_THAT(told(run()), StartsWith("NoBackup"));
  fs::remove(delta);
  backup->beat();
  EXPECT_THAT(told(run()), StartsWith("NoBackup"));

  fs::rename(backup->folder / "quorate-v1", backup->folder / "quorate-v2");
  EXPECT_THAT(told(run()), StartsWith("UnknownFormat"));
  fs::remove_all(backup->folder / "quorate-v2");
  must(write_file_durably(backup->folder / "README", "not a backup"));
  EXPECT_EQ(must(run()).state, State::FoundNothing);
  job.store->url += "/absent";
  EXPECT_THAT(told(run()), StartsWith("StoreMissing"));
  EXPECT_FALSE(fs::exists(member.folder / "next"));
}

class SalvageOrBackup : public PrepareFromStore {
 protected:
  void SetUp() override {
    PrepareFromStore::SetUp();
    job.salvages = true;
    job.history = backup->history.cluster_id;
  }

  // Returns its keys. A snapshot makes etcd write its database.
  Keys stop_member() {
    Keys keys = member.keys();
    Backup(member).full();
    member.kill();
    return keys;
  }
};

TEST_F(SalvageOrBackup, TheMemberWinsATie) {
  const Keys keys = stop_member();
  const auto report = must(run());
  EXPECT_EQ(report.message, "took the member's own data at revision 5; the backup ends at revision 5");
  EXPECT_FALSE(report.from_backup);
  EXPECT_EQ(boot(report), keys);
}

TEST_F(SalvageOrBackup, TheBackupWinsWhenItIsNewerUnlessItIsOfAnotherHistoryOrBroken) {
  stop_member();
  fs::copy(member.folder / "data", member.folder / "stale", fs::copy_options::recursive);
  member.start();
  member.put("c", "6");
  const std::string newest = backup->delta();
  const Keys keys = stop_member();
  fs::remove_all(member.folder / "data");
  fs::rename(member.folder / "stale", member.folder / "data");

  job.history = "abc";
  EXPECT_THAT(must(run()).message, AllOf(StartsWith("took the member's"), HasSubstr("known history, but another")));

  job.history = backup->history.cluster_id;
  const std::string whole = must(read_file(newest));
  cut_short(newest);
  auto report = must(run());
  EXPECT_THAT(report.message, HasSubstr("at revision 5; the backup could not be used"));
  EXPECT_EQ(report.served_revision, 6 + kBump);

  must(write_file_durably(newest, whole));
  report = must(run());
  EXPECT_THAT(report.message, AllOf(StartsWith("took the backup at revision 6"), HasSubstr("own data at revision 5")));
  EXPECT_TRUE(report.from_backup);
  EXPECT_EQ(boot(report), keys);
}

TEST_F(SalvageOrBackup, ADeadStoreIsGivenUpOnlyOnAPersonsWord) {
  stop_member();
  const std::string address = new_address();
  const Descriptor silent = listen_on(address, kPeerPort);
  job.store = {.url = "s3://bucket/prefix",
               .settings = {{"endpoint", format("http://{}:{}", address, kPeerPort)},
                            {"s3ForcePathStyle", "true"},
                            {"region", "test"},
                            {"accessKeyID", "id"},
                            {"secretAccessKey", "secret"}}};
  store_patience = 200ms;
  EXPECT_THAT(must(run()).message, AllOf(HasSubstr("own data at revision 5"), HasSubstr("no answer within 200ms")));
  job.needs_every_copy = true;
  EXPECT_THAT(told(run()), StartsWith("StoreUnreachable"));
}

TEST_F(SalvageOrBackup, ALaterHistoryIsPassedOverOnlyOnAPersonsWord) {
  backup->history = {2, "b2"};
  backup->full();
  stop_member();
  EXPECT_THAT(must(run()).message, StartsWith("took the member's own data at revision 5"));
  job.needs_every_copy = true;
  EXPECT_THAT(told(run()), AllOf(StartsWith("NewerHistory"), HasSubstr(job.history)));
}

TEST_F(SalvageOrBackup, TheBackupAloneWillDoAndWithoutItBothFaultsAreNamed) {
  stop_member();
  must(write_file_durably(member.folder / "data/member/snap/db", std::string(32768, 'x')));
  EXPECT_THAT(must(run()).message,
              AllOf(StartsWith("took the backup at revision 5"), HasSubstr("own data could not be used")));
  fs::remove_all(member.folder / "data");
  cut_short(full);
  EXPECT_THAT(told(run()), AllOf(StartsWith("NothingToRecover"), HasSubstr("holds no database"),
                                 HasSubstr(fs::path(full).filename().string())));
}

TEST_F(SalvageOrBackup, LeasesThatExpireInTheCopyStayInTheResult) {
  must(member.client.grant_lease(7, 5, kPatience));
  const int64_t last = member.put("leased", "1", 7);
  stop_member();
  work.progress = [&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
    if (!stage.starts_with("taking a snapshot")) return;
    fs::recursive_directory_iterator files(scratch.path());
    const auto socket = std::ranges::find(files, "client:0", [](const auto& file) { return file.path().filename(); });
    const etcd::Client copy({.target = "unix:" + socket->path().string()});
    eventually([&] { return must(copy.get("leased", kPatience)) ? Error{Code::NotReady, "", "it lives"} : Status(); });
  };
  const auto report = must(run());
  EXPECT_EQ(report.revision, last);
  member.start({"--data-dir=next"});
  EXPECT_EQ(member.keys(report.served_revision).back().lease, 7);
}

// The member is one of two.
class Survivor : public PrepareData, public testing::WithParamInterface<const char*> {
 protected:
  Survivor() : PrepareData(GetParam()), other(GetParam()) { job.salvages = true; }

  void found(std::vector<std::string> flags = {}) {
    flags.push_back(format("--initial-cluster={},{}", member.entry(), other.entry()));
    other.launch(flags);
    member.start(flags);
    other.await();
  }
  // As a leader that has just been cut off does.
  void log_without_commit(const std::string& key) const { EXPECT_FALSE(member.client.put(key, "1", 1s).ok()); }
  void lead(std::initializer_list<const Etcd*> others) const {
    const uint64_t id = must(member.client.status(kPatience)).id;
    eventually([&]() -> Status {
      for (const Etcd* it : others) std::ignore = it->client.move_leader(id, 5s);
      return must(member.client.status(kPatience)).leader == id ? Status() : Error{Code::NotReady, "", "another leads"};
    });
  }
  void write_database() const { Backup(member).full(); }
  void kill_both() {
    member.kill();
    other.kill();
  }

  Etcd other;
};

INSTANTIATE_TEST_SUITE_P(, Survivor, testing::ValuesIn(test::kEachMinor));

TEST_P(Survivor, GivesWhatIsOnlyInItsLogWithAuthOnAndIsLeftAsItWas) {
  found({"--backend-batch-interval=1h"});
  member.turn_auth_on();
  must(member.client.grant_lease(7, 600, kPatience));
  member.put("a", "1", 7);
  const int64_t last = member.put("b", "2");
  const Keys keys = member.keys();
  // A commit index reaches the disk only with a later entry.
  must(member.client.grant_lease(8, 600, kPatience));
  kill_both();
  const std::string database = must(read_file(member.folder / "data/member/snap/db"));
  const auto written = fs::last_write_time(member.folder / "data/member/wal");
  const Descriptor peer = listen_on(other.address, kPeerPort);

  const auto report = must(run());
  EXPECT_EQ(report.message,
            format("took the member's own data at revision {}; there is no backup: none is configured", last));
  EXPECT_FALSE(Descriptor(accept(peer.number(), nullptr, nullptr))) << "the copy has dialled its peer";
  EXPECT_TRUE(must(read_file(member.folder / "data/member/snap/db")) == database);
  EXPECT_EQ(fs::last_write_time(member.folder / "data/member/wal"), written);
  EXPECT_EQ(boot(report), keys);
  EXPECT_EQ(must(member.client.lease(7, kPatience))->granted, 600);
  EXPECT_TRUE(etcd::Client({.target = "unix:" + member.socket()}).get("a", kPatience).failed_with(Code::Unauthorized));
}

TEST_P(Survivor, GivesWhatItsDatabaseHoldsBeyondItsCommitIndex) {
  found();
  member.put("a", "1");
  const int64_t last = member.put("b", "2");
  const Keys keys = member.keys();
  write_database();
  kill_both();
  const auto report = must(run());
  EXPECT_EQ(report.revision, last);
  EXPECT_EQ(boot(report), keys);
}

TEST_P(Survivor, GivesWhatItsLogHoldsBeyondItsCommitIndex) {
  found({"--election-timeout=1000"});
  lead({&other});
  const int64_t committed = member.put("a", "1");
  Backup backup(member);
  backup.full();
  job.store = backup.access;
  other.kill();
  log_without_commit("b");
  member.kill();
  const auto report = must(run());
  EXPECT_EQ(report.revision, committed + 1);
  EXPECT_GT(report.term, 1);
  EXPECT_EQ(boot(report).back().key, "b");
}

TEST_P(Survivor, YieldsToABackupWithOtherWritesAtTheRevisionsThatItNeverCommitted) {
  Etcd third(GetParam());
  const std::vector<std::string> flags{
      "--election-timeout=1000", format("--initial-cluster={},{},{}", member.entry(), other.entry(), third.entry())};
  for (Etcd* it : {&member, &other, &third}) it->launch(flags);
  member.await();
  lead({&other, &third});
  member.put("a", "1");
  for (Etcd* it : {&other, &third}) it->kill();
  {
    const std::jthread second([&] { log_without_commit("never-2"); });
    log_without_commit("never-1");
  }
  member.kill();
  third.launch(flags);
  other.start(flags);
  const int64_t acknowledged = other.put("acknowledged", "1");
  Backup backup(other);
  backup.full();
  const Keys keys = other.keys();
  for (Etcd* it : {&other, &third}) it->kill();

  EXPECT_EQ(must(run()).revision, acknowledged + 1);
  job.store = backup.access;
  const auto report = must(run());
  EXPECT_THAT(report.message, HasSubstr("it has writes that are missing from the member's own data"));
  EXPECT_EQ(boot(report), keys);
}

TEST_P(Survivor, GivesWhatItsDatabaseHoldsFarBeyondItsLog) {
  found();
  member.put("a", "1");
  fs::copy(member.folder / "data/member/wal", member.folder / "wal");
  for (int count = 0; count < 20; ++count) member.put("b", std::to_string(count));
  const Keys keys = member.keys();
  write_database();
  kill_both();
  fs::remove_all(member.folder / "data/member/wal");
  fs::rename(member.folder / "wal", member.folder / "data/member/wal");
  EXPECT_EQ(boot(must(run())), keys);
}

TEST_P(Survivor, IsSalvagedUnderAlarmsWhichTheNewClusterLacks) {
  found();
  member.put("a", "1");
  const Keys keys = member.keys();
  const uint64_t id = must(member.client.status(kPatience)).id;
  must(member.client.raise({id, etcd::Alarm::Kind::NoSpace}, kPatience));
  must(member.client.raise({id, etcd::Alarm::Kind::Corrupt}, kPatience));
  kill_both();
  const auto report = must(run());
  EXPECT_THAT(report.message, Not(HasSubstr("database alone")));
  EXPECT_EQ(boot(report), keys);
  EXPECT_EQ(member.put("b", "2"), report.served_revision + 1);
}

TEST_P(Survivor, ThatWasALearnerGivesItsDatabaseAndSaysSo) {
  other.start();
  must(other.client.add_learner(member.peer_url(), kPatience));
  member.launch({format("--initial-cluster={},{}", member.entry(), other.entry()), "--initial-cluster-state=existing"});
  const int64_t last = other.put("a", "1");
  const Keys keys = other.keys();
  eventually([&] {
    const auto held = restore::describe({member.folder / "data/member/snap/db"}, scratch.path());
    return held && held->at(0).pieces.at(0).last_revision == last ? Status()
                                                                  : Error{Code::NotReady, "", "the learner lags"};
  });
  kill_both();
  const auto report = must(run());
  EXPECT_THAT(report.message, AllOf(HasSubstr("from its database alone"), HasSubstr("removed all voters")));
  EXPECT_EQ(boot(report), keys);
}

TEST(ScratchEtcd, QuotesTheLastWordsOfAnEtcdThatCannotStart) {
  const ScratchFolder folder = new_folder();
  must(write_file_durably(folder / "data", "a file, and no directory"));
  for (const char* build : test::kEachMinor) {
    const auto etcd =
        ScratchEtcd::start({must(EtcdProgram::find(test::etcd_path(build), {})), folder / "data"}, {folder.path()});
    EXPECT_THAT(told(etcd), AllOf(StartsWith("EtcdFailed: etcd exited with status"), HasSubstr("not a directory")));
  }
}

TEST(OfflineProcess, CannotConnectWhereThisProcessStillCan) {
  Etcd etcd;
  etcd.start();
  std::string output;
  const auto tool = must(OfflineProcess::start(etcd.etcdctl_command({"get", "a", "--command-timeout=1s"}), "/",
                                               [&](std::string_view line) { output += line; }));
  eventually([&] { return tool->ending() ? Status() : Error{Code::NotReady, "", "it runs"}; });
  EXPECT_NE(tool->ending(), "exited with status 0") << output;
  EXPECT_NO_THROW(etcd.etcdctl({"get", "a"}));
}

}  // namespace
}  // namespace quorate::maintenance
