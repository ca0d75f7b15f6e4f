#include "backup/maintenance/maintenance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backup/maintenance/put_back.h"
#include "backup/restore/inspect.h"
#include "support/backed_up_etcd.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;
using namespace test::backed_up;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string druid_url() { return "file://" + fs::absolute("tests/data/druid-backups/gzip/etcd-main").string(); }

class BackupMaintenance : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(fs::is_empty(scratch.path())); }

  // Fulls at revisions 2 and 4, and a delta for each of the revisions 3 to 6.
  void make_chain(const std::string& build = test::default_etcd(), std::map<std::string, std::string> keys = {}) {
    etcd.emplace(build).start();
    backup.emplace(*etcd, std::move(keys));
    must(etcd->client.grant_lease(7, 600, kPatience));
    etcd->put("key-2", "value", 7);
    objects.push_back(backup->full());
    for (int revision = 3; revision <= 6; ++revision) {
      etcd->put(format("key-{}", revision), "value");
      objects.push_back(backup->delta());
      if (revision == 4) objects.push_back(backup->full());
    }
    backup->beat();
  }

  [[nodiscard]] Result<api::JobReport> run_verify(const api::StoreAccess& store) const {
    return verify(store, must(EtcdProgram::find(etcd ? etcd->program : test::etcd_path(), {})), work);
  }
  [[nodiscard]] backup::History history() const { return must(backup::read_catalog(*backup->store)).histories.at(0); }
  static Result<restore::Outcome> build(const api::StoreAccess& store, const api::Moment& moment = {}) {
    return restore::build_snapshot(store, {.moment = moment}, new_folder() / "snapshot.db");
  }

  std::optional<Etcd> etcd;
  std::optional<Backup> backup;
  std::vector<std::string> objects;
  const ScratchFolder scratch = new_folder();
  Work work{scratch.path()};
  const ScratchFolder elsewhere = new_folder();
  const api::StoreAccess target{"file://" + elsewhere / "new"};
};

TEST_F(BackupMaintenance, VerifyBootsEachEtcdWithAuthOnAndRecordsHowLongThatTook) {
  for (const char* build : test::kEachMinor) {
    backup.reset();
    make_chain(build);
    etcd->turn_auth_on();
    etcd->put("key-7", "value");
    backup->full();
    const auto report = must(run_verify(backup->access));
    EXPECT_THAT(report.message,
                AllOf(StartsWith("verified revision 7"), HasSubstr("its 6 keys"), Not(HasSubstr("Warn"))));
    const auto verifications = history().verifications;
    ASSERT_EQ(verifications.size(), 1);
    EXPECT_EQ(verifications[0].revision, 7);
    EXPECT_EQ(verifications[0].took, report.took);
    EXPECT_GT(report.took, 0ms);
  }
}

TEST_F(BackupMaintenance, VerifyTellsOfADetourAndFailsWhereThereIsNone) {
  make_chain();
  cut_short(objects[3]);
  EXPECT_THAT(must(run_verify(backup->access)).message,
              AllOf(HasSubstr("Warning"), HasSubstr(fs::path(objects[3]).filename().string())));
  EXPECT_EQ(history().verifications.at(0).full.revision, 2);
  fs::remove(objects.back());
  EXPECT_THAT(told(run_verify(backup->access)), StartsWith("BrokenChain"));
  EXPECT_EQ(history().verifications.size(), 1);
}

TEST_F(BackupMaintenance, VerifyFindsAValueThatDiffersFromEtcds) {
  make_chain();
  EXPECT_THAT(must(run_verify(backup->access)).message, HasSubstr("the values at revision 4 are etcd's"));

  // A sound object, with another value at revision 3.
  Etcd twin;
  twin.start();
  Backup other(twin);
  other.history = backup->history;
  twin.put("key-2", "value");
  other.full();
  twin.put("key-3", "other");
  fs::copy(other.delta(), objects[1], fs::copy_options::overwrite_existing);
  EXPECT_THAT(told(run_verify(backup->access)), StartsWith("VerificationFailed: at revision 4"));
}

TEST_F(BackupMaintenance, APlainObjectIsRefusedFromTheFirstEncryptedFullOn) {
  make_chain();
  Backup sealed(*etcd, {{"key", std::string(32, 'k')}});
  const auto publish = [&](const std::string& file) {
    fs::copy(file, backup->folder / (backup->history.folder() + fs::path(file).filename().string()));
  };
  etcd->put("key-7", "value");
  backup->delta();
  publish(sealed.full());
  etcd->put("key-8", "value");
  publish(sealed.delta());
  const api::StoreAccess with_keys{.url = backup->access.url, .keys = sealed.access.keys};
  EXPECT_EQ(must(build(with_keys)).revision, 8);

  etcd->put("planted", "value");
  backup->delta();
  const auto is_refused = AllOf(StartsWith("BrokenChain"), HasSubstr("it is not encrypted"));
  EXPECT_THAT(told(build(with_keys)), is_refused);
  backup->full();
  EXPECT_THAT(told(build(with_keys)), is_refused);
  backup->history = {2, "b2"};
  backup->full();
  EXPECT_THAT(told(build(with_keys)), is_refused);
  for (const int64_t revision : {3, 6, 8})
    EXPECT_EQ(must(build(with_keys, {.to_revision = revision})).revision, revision);
}

TEST_F(BackupMaintenance, VerifyOnlyWarnsWhenTheStoreTakesNoMarker) {
  make_chain();
  work.progress = [&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
    if (stage == "starting etcd") fs::remove_all(backup->folder.path());
  };
  EXPECT_THAT(must(run_verify(backup->access)).message, HasSubstr("Warning: the store has no record"));
}

TEST_F(BackupMaintenance, VerifyFailsWhenEtcdCannotBootOnTheResult) {
  make_chain();
  work.progress = [&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
    if (stage != "starting etcd") return;
    must(write_file_durably(fs::directory_iterator(scratch.path())->path() / "data/member/snap/db", "no database"));
  };
  EXPECT_THAT(told(run_verify(backup->access)), StartsWith("VerificationFailed: the restored data did not boot: etcd"));
  EXPECT_TRUE(history().verifications.empty());
}

TEST_F(BackupMaintenance, EtcdDruidsBackupsAreVerifiedAndCopiedButNeverWrittenTo) {
  EXPECT_THAT(must(copy({druid_url()}, target, work)).message, StartsWith("copied 5 objects"));
  EXPECT_EQ(must(run_verify(target)).revision, 354);
  EXPECT_THAT(told(compact(target, work)), StartsWith("NotOwnFormat"));
  EXPECT_TRUE(files_in(elsewhere / "new") == files_in(druid_url().substr(7)));
}

TEST_F(BackupMaintenance, CompactStoresAnEncryptedFullThatStandsAloneAndThatDeltasCarryOn) {
  make_chain(test::default_etcd(), {{"first", std::string(64, 'a')}});
  EXPECT_THAT(must(compact(backup->access, work)).message, StartsWith("compacted 2 deltas"));
  EXPECT_THAT(must(compact(backup->access, work)).message, StartsWith("nothing to compact"));
  const backup::FullObject full = history().fulls.back();
  EXPECT_EQ(history().fulls.size(), 3);
  EXPECT_EQ(full.revision, 6);
  EXPECT_EQ(full.time, Backup::time_of(6));
  EXPECT_EQ(must(build(backup->access, {.to_revision = 5})).keys, 4);

  for (const std::string& object : objects) fs::remove(object);
  etcd->put("key-7", "value");
  backup->delta();
  const auto outcome = must(build(backup->access));
  EXPECT_EQ(outcome.revision, 7);
  EXPECT_EQ(outcome.keys, 6);
  EXPECT_EQ(outcome.leases, 1);
  EXPECT_THAT(told(build({backup->access.url})), StartsWith("WrongKey"));
}

TEST_F(BackupMaintenance, CompactYieldsToAFullThatTheClusterStoresMeanwhile) {
  make_chain();
  std::string own;
  work.progress = [&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
    if (!stage.starts_with("storing") || !own.empty()) return;
    etcd->put("key-7", "value");
    own = backup->full();
  };
  EXPECT_THAT(must(compact(backup->access, work)).message, HasSubstr("a new full snapshot has just come"));
  EXPECT_EQ(history().fulls.size(), 3);
}

TEST_F(BackupMaintenance, CopyBringsWhatIsMissingAndLeavesForeignFilesAlone) {
  make_chain(test::default_etcd(), {{"first", std::string(64, 'a')}});
  must(write_file_durably(backup->folder / "notes.txt", "not a backup"));
  EXPECT_THAT(must(copy({backup->access.url}, target, work)).message, StartsWith("copied 6 objects"));
  must(write_file_durably(elsewhere / "new/theirs.txt", "not a backup"));
  etcd->put("key-7", "value");
  backup->delta();
  backup->beat();
  const auto report = must(copy({backup->access.url}, target, work));
  EXPECT_THAT(report.message, AllOf(StartsWith("copied 1 object "), HasSubstr("had 6 already")));
  EXPECT_EQ(report.revision, 7);

  auto source = files_in(backup->folder.path());
  auto copied = files_in(elsewhere / "new");
  EXPECT_EQ(source.erase("notes.txt") + copied.erase("theirs.txt"), 2);
  const std::string heartbeat = backup::heartbeat_key(backup->history);
  EXPECT_EQ(source.erase(heartbeat) + copied.erase(heartbeat), 2);
  EXPECT_TRUE(source == copied);
  const api::Moment after_last_change{.to_time = Backup::time_of(7) + 20s};
  EXPECT_EQ(must(build({target.url, {}, backup->access.keys}, after_last_change)).revision, 7);
}

TEST_F(BackupMaintenance, ACopyCanBeRestoredAtEveryMomentAndNeverLooksLive) {
  make_chain();
  const std::jthread writer = backup->keep_beating();
  std::vector<int64_t> reached;
  work.progress = [&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
    if (stage != "copying") return;
    const auto outcome = build(target);
    reached.push_back(outcome.failed_with(Code::NoBackup) ? 0 : must(outcome).revision);
  };
  must(copy(backup->access, target, work));
  EXPECT_THAT(reached, testing::ElementsAre(0, 4, 5, 6, 6, 6));

  const auto store = must(stores::open_store(target.url, {}));
  const auto heartbeat = must(backup::read_heartbeat(*store, backup->history));
  EXPECT_EQ(heartbeat->complete->revision, 6);
  EXPECT_EQ(heartbeat->written, Time());
  EXPECT_EQ(heartbeat->period, 0ms);
}

TEST_F(BackupMaintenance, CopyMendsALiveStoreOfTheSameHistoryButRefusesThatOfAnother) {
  make_chain();
  must(copy(backup->access, target, work));
  fs::remove(objects.back());
  EXPECT_THAT(must(copy(target, backup->access, work)).message, StartsWith("copied 1 object "));
  EXPECT_EQ(must(backup::read_heartbeat(*backup->store, backup->history))->owner_uid, "uid-1");

  const std::jthread writer = backup->keep_beating();
  EXPECT_THAT(told(copy({druid_url()}, backup->access, work)), StartsWith("StoreInUse: prod/demo"));
  EXPECT_THAT(told(copy({"file://" + scratch.path()}, target, work)), StartsWith("NoBackup"));
}

class PutBack : public BackupMaintenance {
 protected:
  void start(const std::string& build, const std::vector<std::string>& flags = {}) {
    etcd.emplace(build).start(flags);
    backup.emplace(*etcd).full();
  }
  Result<api::JobReport> run(int64_t revision, int64_t keys_in_a_pass = 1000) {
    const api::Job job{.store = backup->access, .moment = {revision}, .prefix = "/app/"};
    return put_back(job, etcd->client, work, keys_in_a_pass);
  }
  Result<api::JobReport> run(int64_t revision, const api::KeySelection& selection,
                             const restore::Progress& progress = {}) {
    return put_back({.store = backup->access, .moment = {revision}, .selection = selection}, etcd->client,
                    {work.scratch, progress});
  }
  // Returns the revision before the accident.
  int64_t have_an_accident() {
    start(test::default_etcd());
    const int64_t then = etcd->apply(
        {{"/app/lost", "1"}, {"/app/changed", "1"}, {"/app/same", "1"}, {"/key\xff", "1"}, {"/key\xff-2", "1"}});
    backup->delta();
    etcd->apply({{"/app/lost"}, {"/app/changed", "2"}, {"/app/new", "2"}, {"/key\xff"}, {"/key\xff-2"}});
    return then;
  }
  [[nodiscard]] std::map<std::string, std::string> contents(int64_t revision = 0) const {
    std::map<std::string, std::string> all;
    for (const auto& entry : etcd->keys(revision)) all[entry.key] = format("{} {}", entry.lease, entry.value);
    return all;
  }
};

TEST_F(PutBack, WritesOnlyWhatDiffersUnderThePrefixWithAuthOn) {
  for (const char* build : test::kEachMinor) {
    backup.reset();
    start(build);
    etcd->turn_auth_on();
    must(etcd->client.grant_lease(0x10, 500, kPatience));
    must(etcd->client.grant_lease(0x20, 600, kPatience));
    const int64_t then = etcd->apply({{"/app/same", "1"},
                                      {"/app/changed", "1"},
                                      {"/app/removed", ""},
                                      {"/app/revoked", "1", 0x10},
                                      {"/app/detached", "1", 0x20},
                                      {"/app0", "1"}});
    backup->delta();
    etcd->etcdctl({"--user=root:secret", "lease", "revoke", "10"});
    etcd->apply({{"/app/changed", "2"}, {"/app/removed"}, {"/app/detached", "1"}, {"/app/new", "2"}, {"/app0", "2"}});
    etcd->put("/app", "2");

    EXPECT_THAT(must(run(then)).message, HasSubstr("4 put, 1 deleted, 1 unchanged, 1 lease granted again"));
    auto expected = contents(then);
    expected["/app"] = expected["/app0"] = "0 2";
    EXPECT_EQ(contents(), expected);
    EXPECT_EQ(must(etcd->client.lease(0x10, kPatience))->granted, 500);
    const int64_t revision = etcd->revision();
    EXPECT_THAT(must(run(then)).message, HasSubstr("0 put, 0 deleted, 5 unchanged"));
    EXPECT_EQ(etcd->revision(), revision);
  }
}

TEST_F(PutBack, ADryRunListsWhatWouldChangeAndOnlyDeletedTouchesNothingElse) {
  const int64_t then = have_an_accident();
  auto expected = contents();
  api::KeySelection selection{.prefixes = {"/app/", "/app/l"}, .keys = {R"(/key\xff)", "/app/same"}, .dry_run = true};
  EXPECT_EQ(
      must(run(then, selection)).keys,
      (api::KeyChanges{then + 1, {2, {"/app/lost", R"(/key\xff)"}}, {1, {"/app/changed"}}, {1, {"/app/new"}}, {}, 1}));
  EXPECT_EQ(etcd->revision(), then + 1);

  selection.dry_run = false;
  selection.only_deleted = true;
  must(run(then, selection));
  expected["/app/lost"] = expected["/key\xff"] = "0 1";
  EXPECT_EQ(contents(), expected);
}

TEST_F(PutBack, LeavesAndReportsAKeyThatChangesAfterItWasCompared) {
  const int64_t then = have_an_accident();
  bool has_raced = false;
  const auto race = [&](std::string_view stage, int64_t, int64_t) {
    if (stage == "putting keys back" && !std::exchange(has_raced, true))
      etcd->apply({{"/app/lost", "3"}, {"/app/new", "3"}});
  };
  const api::JobReport report = must(run(then, {.prefixes = {"/app/"}}, race));
  EXPECT_THAT(report.keys.value_or(api::KeyChanges{}).left.keys,
              testing::UnorderedElementsAre("/app/lost", "/app/new"));
  EXPECT_THAT(report.message, HasSubstr("1 put, 0 deleted, 2 left"));
  EXPECT_EQ(contents(), (std::map<std::string, std::string>{
                            {"/app/changed", "0 1"}, {"/app/lost", "0 3"}, {"/app/new", "0 3"}, {"/app/same", "0 1"}}));
}

TEST_F(PutBack, LeavesWhatHasChangedSinceThePromptEvenAfterACompaction) {
  const int64_t then = have_an_accident();
  const int64_t look = etcd->revision();
  const int64_t later = etcd->apply({{"/app/changed", "3"}, {"/app/later", "3"}, {"/app/same"}});
  auto expected = contents();
  expected.erase("/app/new");
  expected["/app/lost"] = "0 1";
  must(run(then, {.prefixes = {"/app/"}, .unchanged_since = look}));
  EXPECT_EQ(contents(), expected);

  must(etcd->client.compact(later, kPatience));
  must(run(then, {.keys = {"/app/changed", "/app/later"}, .unchanged_since = look}));
  EXPECT_EQ(contents(), expected);
}

TEST_F(PutBack, WritesNothingIfOnePrefixMatchesNothing) {
  const int64_t then = have_an_accident();
  EXPECT_EQ(told(run(then, {.prefixes = {"/app/", "/apq/"}})),
            "NotFound: nothing was changed: no key begins with /apq/ at revision 2; the nearest is /app/");
  EXPECT_THAT(told(run(then, {.keys = {"/app/new"}, .only_deleted = true})), StartsWith("NotFound"));
  EXPECT_EQ(etcd->revision(), then + 1);
}

TEST_F(PutBack, TakesManyKeysInSeveralPassesWithinLowLimitsOfEtcd) {
  start(test::default_etcd(), {"--max-txn-ops=100", "--max-request-bytes=300000"});
  const auto write_all = [&](int from, int to, const std::optional<std::string>& value) {
    for (int first = from; first < to; first += 100) {
      std::vector<etcd::Write> writes(100);
      for (int at = 0; at < 100; ++at) writes[at] = {format("/app/{:04}", first + at), value};
      etcd->apply(writes);
    }
  };
  write_all(0, 2500, "old");
  for (int large = 0; large < 6; ++large) etcd->put(format("/app/large-{}", large), std::string(250'000, 'x'));
  const int64_t then = etcd->revision();
  backup->delta();
  write_all(0, 300, std::nullopt);
  write_all(2300, 2900, "new");
  for (int large = 0; large < 6; ++large) etcd->remove(format("/app/large-{}", large));

  EXPECT_THAT(must(run(then)).message, HasSubstr("506 put, 400 deleted, 2000 unchanged"));
  EXPECT_TRUE(contents() == contents(then));
}

TEST_F(PutBack, WritesNothingForAMomentOutsideTheWindowAndNamesAFullEtcd) {
  start(test::default_etcd());
  const int64_t then = etcd->put("/app/a", "1");
  backup->delta();
  const int64_t last = etcd->put("/app/a", "2");
  EXPECT_THAT(told(run(99)), StartsWith("OutsideWindow"));
  must(etcd->client.raise({must(etcd->client.status(kPatience)).id, etcd::Alarm::Kind::NoSpace}, kPatience));
  EXPECT_THAT(told(run(then)), StartsWith("NoSpace"));
  EXPECT_EQ(etcd->revision(), last);
}

}  // namespace
}  // namespace quorate::maintenance
