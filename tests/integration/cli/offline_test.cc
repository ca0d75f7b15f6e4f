#include <csignal>

#include "integration/cli/matchers.h"
#include "lib/base/base64.h"
#include "lib/base/json.h"
#include "support/backed_up_etcd.h"

// The commands that need no Kubernetes.
namespace quorate::cli {
namespace {

using namespace test::backed_up;
namespace fs = std::filesystem;

// An encrypted store: a full at revision 2, a delta with 3 and 4, and one with the deletion at 5.
class Offline : public testing::Test {
 protected:
  void SetUp() override {
    source_.start();
    const std::string key(64, 'a');
    backup_.emplace(source_, std::map<std::string, std::string>{{"first", key}});
    source_.put("/app/one", "1");
    full_ = backup_->full();
    source_.put("/app/two", "2");
    source_.put("/other/\x1b[2J", "3");
    delta_ = backup_->delta();
    source_.remove("/app/one");
    last_delta_ = backup_->delta();
    backup_->beat();
    write("keys/first", key + "\r\n");
    fs::create_directory_symlink(backup_->folder.path(), home_ / "store");
  }

  void write(const std::string& name, const std::string& content, unsigned mode = 0600) const {
    fs::create_directories(fs::path(home_ / name).parent_path());
    must(write_file_durably(home_ / name, content, mode));
  }
  [[nodiscard]] Launch here() const { return {.directory = home_.path(), .environment = {{"TMPDIR", home_.path()}}}; }
  Ending quorate(const std::vector<std::string>& words) const { return run_program(words, here()); }
  static std::vector<std::string> restore_words(std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"restore", "--from", "./store", "--keys-dir", "keys", "--data-dir", "data"});
    return more;
  }
  Ending restore(const std::vector<std::string>& more = {}) const { return quorate(restore_words(more)); }
  [[nodiscard]] Keys keys_in(const std::string& directory) const {
    Etcd restored;
    restored.start({"--data-dir=" + (home_ / directory)});
    return restored.keys();
  }
  [[nodiscard]] std::vector<std::string> entries() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(home_.path())) names.push_back(entry.path().filename());
    return names;
  }

  Etcd source_;
  std::optional<Backup> backup_;
  std::string full_;
  std::string delta_;
  std::string last_delta_;
  const maintenance::ScratchFolder home_ = new_folder();
};

TEST_F(Offline, TheLogNamesTheRevisionThatUndoesADeletionAndThatRestoresIt) {
  const Ending log = quorate({"backups", "log", "./store", "--keys-dir", "keys", "--prefix", "/app/", "--deletes"});
  EXPECT_THAT(log, Prints("delete  /app/one"));
  EXPECT_THAT(log.out, Not(HasSubstr("/app/two")));
  EXPECT_THAT(log.err, HasSubstr("quorate restore --from ./store --keys-dir keys --data-dir DIR --to-revision 4"));
  EXPECT_THAT(quorate({"backups", "log", "./store", "--keys-dir", "keys"}), Prints("/other/\\x1b[2J"));

  const Ending restored = restore({"--to-revision", "4", "-o", "json"});
  ASSERT_EQ(restored.code, 0) << restored;
  EXPECT_EQ(json::integer(must(json::parse(restored.out)), "/revision"), 4);
  EXPECT_EQ(keys_in("data"), source_.keys(4));
}

// The fixture is never rewritten: it is what users have stored.
TEST_F(Offline, ABackupInFormatOneIsRestored) {
  const std::string fixture = fs::absolute("tests/data/backup-v1");
  const Ending restored =
      quorate({"restore", "--from", fixture + "/store", "--keys-dir", fixture + "/keys", "--data-dir", "data"});
  EXPECT_THAT(restored, Prints("Restored revision 6 "));
  EXPECT_THAT(restored, Prints("3 keys and 1 lease"));
  EXPECT_THAT(quorate({"backups", "log", fixture + "/store", "--keys-dir", fixture + "/keys", "--deletes"}),
              Prints("delete  /deleted"));
}

TEST_F(Offline, ATimeNeedsAZoneAndATargetMustBeInTheWindow) {
  EXPECT_THAT(restore({"--to-time", "2026-01-31 12:03"}), Fails(2, "has no time zone"));
  EXPECT_THAT(restore({"--to-time", "2026-02-30T12:03:00Z"}), Fails(2, "not a valid date"));
  EXPECT_THAT(restore({"--to-revision", "4x"}), Fails(2, "not a whole number"));
  EXPECT_THAT(restore({"--to-revision", "6"}), Fails(4, "revisions 2 to 5"));
  EXPECT_THAT(restore({"--to-time", "2026-01-31T11:00:00Z"}), Fails(4, "revisions 2 to 5"));
  EXPECT_THAT(restore({"--history", "abc"}), Fails(4, "abc"));
  EXPECT_THAT(restore({"--peer-url", "nonsense"}), Fails(2, "--peer-url"));
  EXPECT_THAT(entries(), testing::UnorderedElementsAre("keys", "store"));

  EXPECT_THAT(restore({"--to-time", "2026-01-31 14:03+02:00"}), Prints("Restored revision 3 "));
  EXPECT_EQ(keys_in("data"), source_.keys(3));
}

TEST_F(Offline, AWrongKeyAndDamagedObjectsAreNamedAndLeaveNothing) {
  write("wrong/first", std::string(64, 'b'));
  EXPECT_THAT(quorate({"restore", "--from", "./store", "--keys-dir", "wrong", "--data-dir", "data"}),
              Fails(6, "the key that was named 'first'"));
  EXPECT_THAT(quorate({"backups", "verify", "./store"}), Fails(6, "no key was given"));

  cut_short(last_delta_);
  const std::string name = fs::path(last_delta_).filename();
  EXPECT_THAT(restore(), Fails(6, name));
  for (const char* command : {"verify", "compact"}) {
    EXPECT_THAT(quorate({"backups", command, "./store", "--keys-dir", "keys"}), Fails(6, name)) << command;
  }
  EXPECT_THAT(quorate({"backups", "log", "./store", "--keys-dir", "keys"}).err, HasSubstr(name));
  fs::remove(delta_);
  EXPECT_THAT(quorate({"backups", "list", "./store"}), Prints("Revisions 3 to 5 are lost"));

  std::string bytes = must(read_file(full_));
  bytes[bytes.size() / 2] ^= 1;
  must(write_file_durably(full_, bytes));
  EXPECT_THAT(restore({"--to-revision", "2"}), Fails(6, fs::path(full_).filename().string()));
  EXPECT_THAT(entries(), testing::UnorderedElementsAre("keys", "store", "wrong"));
}

TEST_F(Offline, ADirectoryThatHoldsAnythingIsLeftAsItIs) {
  write("data/notes", "mine");
  EXPECT_THAT(restore(), Fails(1, "it is not empty: it holds notes"));
  EXPECT_EQ(files_in(home_ / "data"), (std::map<std::string, std::string>{{"notes", "mine"}}));
}

TEST_F(Offline, ARestoreThatIsInterruptedOrKilledMakesNoDirectoryAndCanBeRunAgain) {
  write("stuck/etcdutl", "#!/bin/sh\nexec /bin/sleep 600\n", 0700);
  Launch launch = here();
  launch.environment["PATH"] = home_ / "stuck";
  for (const int number : {SIGINT, SIGKILL}) {
    Program program(restore_words(), launch);
    program.await("making the data directory");
    program.signal(number);
    EXPECT_EQ(program.finish().code, 128 + number);
    EXPECT_FALSE(fs::exists(home_ / "data"));
  }
  EXPECT_THAT(restore(), Prints("Restored revision 5 "));
  EXPECT_THAT(entries(), testing::UnorderedElementsAre("data", "keys", "store", "stuck"));
  EXPECT_EQ(keys_in("data"), source_.keys());
}

TEST_F(Offline, ACopyIsCompactedVerifiedAndListed) {
  EXPECT_THAT(quorate({"backups", "copy", "./store", "--to", "./store/"}), Fails(2, "--to names the store"));
  EXPECT_THAT(quorate({"backups", "copy", "./store", "--to", "./copy"}), Prints("copied 3 objects"));
  EXPECT_THAT(quorate({"backups", "compact", "./copy", "--keys-dir", "keys"}), Prints("compacted 2 deltas"));
  EXPECT_THAT(quorate({"backups", "verify", "./copy", "--keys-dir", "keys"}), Prints("served its 2 keys"));

  const json::value listed = must(json::parse(quorate({"-ojson", "backups", "list", "./copy"}).out));
  EXPECT_EQ(json::integer(listed, "/0/restorable/0/to/revision"), 5);
  EXPECT_EQ(json::integer(listed, "/0/lastVerified/revision"), 5);
  EXPECT_EQ(json::items(listed, "/0/objects").size(), 4U);
  EXPECT_THAT(quorate({"backups", "list", "copy"}), Fails(2, "the path is ./copy"));
  EXPECT_THAT(quorate({"backups", "list", "./keys"}), Fails(4, "holds no backup"));
  EXPECT_THAT(entries(), testing::UnorderedElementsAre("copy", "keys", "store"));
}

TEST_F(Offline, ProgressIsABarOnATerminalAndPlainLinesElsewhere) {
  source_.etcdctl({"snapshot", "save", home_ / "plain.db"});
  const Ending piped = quorate({"restore", "--from", "plain.db", "--data-dir", "my data"});
  EXPECT_THAT(piped, Prints("--data-dir 'my data'"));
  EXPECT_THAT(piped.err, testing::AllOf(HasSubstr("\nwriting the snapshot: "), Not(HasSubstr("\r"))));

  Launch terminal = here();
  terminal.columns = 70;
  EXPECT_THAT(run_program(restore_words(), terminal), Prints("% writing the snapshot\r\x1b[K"));
}

TEST_F(Offline, AnJobPutsKeysBackAndReportsOnItsLastLine) {
  const json::object store{{"url", backup_->access.url}, {"keys", json::object{{"first", "YQ=="}}}};
  json::value job = json::object{{"kind", "PutBack"}, {"request", "r"}, {"store", store}, {"prefix", "/app/"}};
  job.as_object()["moment"] = json::object{{"toRevision", 2}};
  const auto run_job = [&] {
    write("errand.json", json::dump(job));
    Ending ending = quorate({"errand", "--errand-file", "errand.json", "--volume", home_.path(), "--data-directory",
                             "data", "--etcd", source_.program, "--etcd-socket", source_.socket()});
    ending.out.erase(0, ending.out.rfind('\n', ending.out.size() - 2) + 1);
    return ending;
  };
  EXPECT_THAT(run_job(), Fails(2, R"("state":"Failed")"));

  job.at("store").at("keys").at("first") = base64_encode(std::string(64, 'a'));
  EXPECT_THAT(run_job(), Prints(R"("state":"Succeeded")"));
  const Keys keys = source_.keys();
  ASSERT_EQ(keys.size(), 2U);
  EXPECT_EQ(keys.front().key, "/app/one");
}

TEST(Usage, AMistypedCommandOrFlagIsNamedWithTheNearest) {
  EXPECT_THAT(run_program({"restor"}), Fails(2, "no command 'restor'; did you mean restore?"));
  EXPECT_THAT(run_program({"backups", "lsit", "x"}), Fails(2, "did you mean list?"));
  EXPECT_THAT(run_program({"restore", "--to-revison=4"}),
              Fails(2, "no flag --to-revison; did you mean --to-revision?"));
  EXPECT_THAT(run_program({"snapshot", "one", "two"}), Fails(2, "'two' is one argument too many"));
  EXPECT_THAT(run_program({"restore", "demo", "--prefix", ""}), Fails(2, "must not be empty"));
  EXPECT_THAT(run_program({"backups", "list", "./x", "-o", "wide"}), Fails(2, "neither json nor yaml"));
}

}  // namespace
}  // namespace quorate::cli
