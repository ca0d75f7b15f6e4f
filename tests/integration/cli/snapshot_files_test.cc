#include "integration/cli/matchers.h"
#include "support/backed_up_etcd.h"

// Snapshots as people keep them.
namespace quorate::cli {
namespace {

class SnapshotFiles : public testing::Test {
 protected:
  void SetUp() override {
    source_.start();
    source_.put("/app/one", "1");
    source_.etcdctl({"snapshot", "save", home_ / "saved.db"});
  }

  void shell(const std::string& script) const {
    const Ending ending = run_program({"-ec", script}, {.directory = home_.path(), .executable = "/bin/sh"});
    ASSERT_EQ(ending.code, 0) << ending;
  }
  [[nodiscard]] Ending restore(const std::string& from) const {
    std::filesystem::remove_all(home_ / "data");
    return run_program({"restore", "--from", from, "--data-dir", "data"},
                       {.directory = home_.path(), .environment = {{"TMPDIR", home_.path()}}});
  }
  [[nodiscard]] test::backed_up::Keys restored_keys() const {
    test::backed_up::Etcd restored;
    restored.start({"--data-dir=" + (home_ / "data")});
    return restored.keys();
  }

  test::backed_up::Etcd source_;
  const maintenance::ScratchFolder home_ = test::backed_up::new_folder();
};

TEST_F(SnapshotFiles, ACompressedOrArchivedOneRestoresWhateverItsName) {
  shell("mkdir backup; cp saved.db backup; echo a >backup/note; seq 9999 | gzip >backup/resources.gz");
  for (const char* pack : {"gzip <saved.db", "zstd <saved.db", "xz <saved.db", "bzip2 <saved.db", "zip -q - saved.db",
                           "zip -qr - backup | cat", "tar -c backup", "tar -cz backup", "tar -c backup | zstd"}) {
    shell(format("{} >packed", pack));
    EXPECT_THAT(restore("./packed"), Prints("1 key")) << pack;
  }
  EXPECT_EQ(restored_keys(), source_.keys());
}

TEST_F(SnapshotFiles, OneThatIsCutShortOrAmbiguousOrAbsentIsNamed) {
  shell("cp saved.db other.db; echo text >note; tar -czf two.tgz saved.db other.db; zip -q none.zip note; : >empty");
  shell("for pack in gzip zstd xz; do $pack <saved.db | head -c -40 >cut.$pack; done");
  EXPECT_THAT(restore("./two.tgz"), Fails(6, "several snapshots, such as saved.db and other.db"));
  EXPECT_THAT(restore("./none.zip"), Fails(6, "no snapshot of etcd's, but note"));
  for (const char* file : {"./cut.gzip", "./cut.zstd", "./cut.xz", "./empty"})
    EXPECT_THAT(restore(file), Fails(6, file + 2));
  EXPECT_FALSE(std::filesystem::exists(home_ / "data"));
}

TEST_F(SnapshotFiles, AFolderOfThemListsThemNewestFirst) {
  shell("mkdir -p all/.metadata; cp saved.db all/.metadata; cp saved.db all/b; zip -q all/a.zip saved.db");
  shell("touch -d yesterday all/a.zip");
  EXPECT_THAT(restore("./all"), Fails(4, "The newest first: b, a.zip\n"));
}

TEST_F(SnapshotFiles, ADataDirectoryRestoresWithTheWritesThatOnlyItsLogHas) {
  source_.kill();
  source_.start({"--backend-batch-interval=1h"});
  source_.put("/app/two", "2");
  const auto keys = source_.keys();
  source_.kill();
  const Ending whole = restore(source_.folder / "data");
  EXPECT_THAT(whole, Prints("2 keys"));
  EXPECT_EQ(whole.err.find("Warning"), std::string::npos) << whole;
  EXPECT_EQ(restored_keys(), keys);

  shell(format("tar -C {} -czf data.tgz data", source_.folder.path()));
  const Ending bare = restore("./data.tgz");
  EXPECT_THAT(bare, Prints("1 key"));
  EXPECT_THAT(bare.err, HasSubstr("only in its member's log"));
}

}  // namespace
}  // namespace quorate::cli
