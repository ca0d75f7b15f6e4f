#include <gmock/gmock.h>

#include <set>

#include "backup/druid/decompress.h"
#include "integration/restore/etcd.h"
#include "lib/base/base64.h"
#include "lib/base/files.h"
#include "support/druid_writer.h"
#include "support/lab_programs.h"

// Backups that other tools wrote.
namespace quorate::restore {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

constexpr int64_t kRevisionBump = 1'000'000'000;

std::string fixture(const std::string& name) { return fs::absolute("tests/data/druid-backups/" + name); }
json::value expected(const std::string& name) {
  return must(json::parse(must(read_file(fixture(name + "/expected.json")))));
}

std::string gunzip(const std::string& path) {
  const auto source = druid::decompress(std::make_unique<TextSource>(must(read_file(path))), druid::Compression::Gzip);
  std::string content;
  std::string buffer(4096, '\0');
  while (const size_t count = must(source->read(buffer))) content.append(buffer, 0, count);
  return content;
}

void expect_exact(const std::string& url, const json::value& source) {
  const Restored restored(test::etcd_folder(), url);
  const int64_t revision = number_at(source, "/header/revision");
  EXPECT_EQ(restored.outcome.revision, revision);
  EXPECT_EQ(restored.etcd.revision(), revision + kRevisionBump);
  EXPECT_EQ(restored.etcd.keys(restored.outcome.served_revision), keys_in(source));
}

class DruidChain : public testing::TestWithParam<const char*> {};

TEST_P(DruidChain, RestoresToWhatItsSourceHeld) { expect_exact("file://" + fixture(GetParam()), expected(GetParam())); }

INSTANTIATE_TEST_SUITE_P(, DruidChain, testing::Values("gzip", "lzw", "overlap"));

TEST(Druid, ZlibAndNoCompressionRestoreInEitherLayout) {
  using namespace test::druid_writer;
  const Folder folder;
  for (const auto& entry : fs::directory_iterator(fixture("gzip/etcd-main/v2"))) {
    const std::string name = entry.path().stem();
    const std::string content = gunzip(entry.path());
    write(folder / ("zlib/v2/" + name + (name.starts_with("Full") ? ".zlib.final" : ".zlib")),
          deflated(content, Wrapper::Zlib));
    write(folder / ("none/v1/Backup-1798164487/" + name), content);
  }
  expect_exact(folder / "zlib/v2", expected("gzip"));
  expect_exact(folder / "none", expected("gzip"));
}

TEST(Druid, EveryLeaseInUseIsAttachedToItsKeys) {
  const Restored restored(test::etcd_folder(), fixture("gzip/etcd-main"));
  const json::value answer = restored.etcd.range();
  std::set<std::string> leases;
  for (const json::value& entry : json::items(answer, "/kvs")) leases.insert(json::text(entry, "/lease"));
  leases.erase("");
  ASSERT_FALSE(leases.empty());
  for (const std::string& lease : leases) restored.etcd.call("lease/revoke", {{"ID", lease}});
  for (const auto& [key, summary] : restored.etcd.keys()) EXPECT_THAT(summary, EndsWith("lease=0")) << key;
}

TEST(Druid, ADamagedDeltaIsNamedUnlessTheOtherWritersCopyServes) {
  const Folder folder;
  fs::copy(fixture("overlap/etcd-main"), folder.path(), fs::copy_options::recursive);
  fs::resize_file(folder / "v2/Incr-00000188-00000320-1798164677.gz", 1000);
  expect_exact(folder.path(), expected("overlap"));
  fs::resize_file(folder / "v2/Incr-00000228-00000275-1798164676.gz", 1000);
  EXPECT_THAT(told(build_snapshot({.url = folder.path()}, {}, folder / "snapshot.db")),
              AllOf(HasSubstr("Incr-00000188-00000320-1798164677.gz: it is truncated"),
                    HasSubstr("1 more object cannot be read"), EndsWith("reached is 227")));
}

class Etcdctl : public testing::TestWithParam<std::string> {};

TEST_P(Etcdctl, ItsSnapshotRestoresWithoutItsAlarmAndTheResultBearsRewriting) {
  const std::string& build = GetParam();
  const Folder folder;
  const Etcd source(build);
  const int64_t lease = source.grant(1234);
  // Enough for a tree of three levels.
  for (int batch = 0; batch < 8; ++batch) {
    json::array puts;
    for (int index = 0; index < 100; ++index) {
      const json::object put{{"key", base64_encode(format("{}/{}", index, batch))}, {"value", pki::random_hex(700)}};
      puts.push_back(json::object{{"request_put", put}});
    }
    source.call("kv/txn", {{"success", puts}});
  }
  source.call("maintenance/alarm", {{"action", "ACTIVATE"}, {"alarm", "NOSPACE"}, {"memberID", 1}});
  run_program({build + "/etcdctl", "--endpoints=" + source.url(), "--command-timeout=1m", "--dial-timeout=1m",
               "snapshot", "save", folder / "saved.db"});

  must(build_snapshot({.url = folder / "saved.db"}, {}, folder / "built.db"));
  // This runs bbolt's own check of every page.
  run_program({fs::exists(build + "/etcdutl") ? build + "/etcdutl" : build + "/etcdctl", "snapshot", "status",
               folder / "built.db"});

  const Restored restored(build, folder / "saved.db");
  const Etcd& etcd = restored.etcd;
  EXPECT_EQ(etcd.keys(), source.keys());
  EXPECT_EQ(etcd.granted_ttl(lease), 1234);
  EXPECT_EQ(json::items(etcd.call("cluster/member/list"), "/members").size(), 1);
  EXPECT_THAT(told(etcd.try_call("kv/range", {{"key", "AA=="}, {"revision", source.revision()}})),
              HasSubstr("compacted"));
  etcd.call("kv/deleterange", {{"key", "AA=="}, {"range_end", "AA=="}});
  etcd.put("after", "it");
  etcd.call("kv/compaction", {{"revision", etcd.revision()}, {"physical", true}});
  etcd.call("maintenance/defragment");
  EXPECT_EQ(etcd.keys().size(), 1);
}

INSTANTIATE_TEST_SUITE_P(, Etcdctl, testing::ValuesIn(etcd_builds()));

TEST(Etcdutl, ADatabaseThatItBumpedRestoresFromItsBareFile) {
  const std::string build = test::etcd_folder();
  const Folder folder;
  write(folder / "saved.db", gunzip(fixture("gzip/etcd-main/v2/Full-00000000-00000101-1798164487.gz")));
  run_program({build + "/etcdutl", "snapshot", "restore", folder / "saved.db", "--data-dir=" + folder / "bumped",
               "--bump-revision=5000", "--mark-compacted"});
  const Restored restored(build, folder / "bumped/member/snap/db", {.keeps_revision = true});
  EXPECT_EQ(restored.outcome.revision, 5101);
  EXPECT_EQ(restored.etcd.keys(5101), Etcd(build, folder / "bumped").keys(5101));
}

}  // namespace
}  // namespace quorate::restore
