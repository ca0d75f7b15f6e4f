#include <gmock/gmock.h>

#include "backup/druid/decompress.h"
#include "backup/druid/delta.h"
#include "backup/druid/layout.h"
#include "lib/base/files.h"
#include "support/druid_writer.h"
#include "support/snapshots.h"

namespace quorate::druid {
namespace {

using namespace test::snapshots;
using namespace test::druid_writer;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kLzwFull = "tests/data/druid-backups/lzw/etcd-main/v2/Full-00000000-00000107-1798164506.Z";

Result<std::vector<std::string>> keys_found(const std::vector<std::string>& keys) {
  std::vector<stores::Entry> listing(keys.size());
  std::ranges::transform(keys, listing.begin(), [](const std::string& key) { return stores::Entry{key}; });
  const auto objects = find_objects(listing);
  QUORATE_TRY(objects);
  std::vector<std::string> found(objects->size());
  std::ranges::transform(*objects, found.begin(), &Object::key);
  return found;
}

Result<std::string> unpack(const std::string& packed, Compression compression) {
  const auto source = decompress(std::make_unique<TextSource>(packed, 7), compression);
  std::string content;
  for (std::string buffer(333, '\0');;) {
    const auto count = source->read(buffer);
    QUORATE_TRY(count);
    if (*count == 0) return content;
    content.append(buffer, 0, *count);
  }
}

Result<std::vector<std::string>> changes_in(const std::string& content, int64_t first, int64_t last,
                                            int64_t limit = kLargestDelta) {
  TextSource source(content, 5);
  std::vector<std::string> changes;
  const auto note = [&](const merge::Change& change) -> Status {
    changes.push_back(format("{} {} at {}", change.entry.key, change.deleted ? "deleted" : summarize(change.entry),
                             format_exact_time(change.time)));
    return {};
  };
  QUORATE_TRY(read_delta(source, first, last, note, limit));
  return changes;
}

std::string put(int64_t revision) { return event({{"k", 2, revision, 1, "v"}}); }

TEST(Layout, ReadsAName) {
  const auto object = parse_key("main/v2/Incr-00000102-12345678901-1798164489.zlib.final");
  ASSERT_TRUE(object);
  EXPECT_FALSE(object->full);
  EXPECT_EQ(object->first_revision, 102);
  EXPECT_EQ(object->last_revision, 12345678901);
  EXPECT_EQ(format_exact_time(object->time), "2026-12-25T02:08:09.999Z");
  EXPECT_EQ(object->compression, Compression::Zlib);
  EXPECT_EQ(parse_key("Full-0-1-2.gz")->compression, Compression::Gzip);
  EXPECT_EQ(parse_key("Full-0-1-2.Z")->compression, Compression::Lzw);
  EXPECT_EQ(parse_key("Full-0-1-2.final")->compression, Compression::None);
}

TEST(Layout, LeavesOutChunksAndForeignFiles) {
  EXPECT_THAT(must(keys_found({"v2/Full-0-1-2.gz/0000000001", "v2/Full-0-1-2.gz.bak", "v2/Full-0-1", "v2/Incr-3-2-2",
                               "v2/Full-0-99999999999999999999-2", "v2/Full-0--1-2", "v2/Full-0-1-253402300800",
                               "notes/Full-0-1-2", "README"})),
              IsEmpty());
}

TEST(Layout, FindsBothLayoutsFromAnyLevel) {
  for (const std::string above : {"", "main/", "garden/main/"}) {
    const std::vector<std::string> keys{above + "v1/Backup-1/Full-0-1-1", above + "v2/Incr-2-3-2.gz"};
    EXPECT_EQ(must(keys_found(keys)), keys);
  }
  EXPECT_THAT(must(keys_found({"Full-0-1-1"})), ElementsAre("Full-0-1-1"));
  EXPECT_THAT(must(keys_found({"Backup-1/Full-0-1-1"})), ElementsAre("Backup-1/Full-0-1-1"));
}

TEST(Layout, RefusesToChooseBetweenPrefixes) {
  EXPECT_THAT(told(keys_found({"events/v2/Full-0-1-1", "main/v2/Full-0-1-1"})),
              HasSubstr("add one of these to it: events, main"));
  EXPECT_THAT(must(keys_found({"copy/v2/Full-0-1-1", "v2/Full-0-2-2"})), ElementsAre("v2/Full-0-2-2"));
}

TEST(Layout, GivesAnObjectOfChunksTheirSize) {
  const auto objects =
      find_objects({{"v2/Full-0-1-1", 0}, {"v2/Full-0-1-1/0000000001", 5}, {"v2/Full-0-1-1/0000000002", 2}});
  EXPECT_EQ(must(objects).at(0).size, 7);
}

TEST(Decompress, ReadsGzipAndZlibAndNamesTheirFlaws) {
  const std::string content = pki::random_hex(5000);
  for (const auto& [wrapper, compression] :
       {std::pair(Wrapper::Gzip, Compression::Gzip), {Wrapper::Zlib, Compression::Zlib}}) {
    std::string packed = deflated(content, wrapper);
    EXPECT_EQ(must(unpack(packed, compression)), content);
    EXPECT_THAT(told(unpack(packed.substr(0, packed.size() - 1), compression)), StartsWith("Damaged: it is truncated"));
    EXPECT_THAT(told(unpack("", compression)), StartsWith("Damaged: it is truncated"));
    packed.back() ^= 1;
    EXPECT_THAT(told(unpack(packed, compression)), StartsWith("Damaged: it was altered"));
  }
}

TEST(Decompress, ReadsTheLzwThatGoWrote) {
  const std::string packed = must(read_file(kLzwFull));
  const std::string content = must(unpack(packed, Compression::Lzw));
  EXPECT_TRUE(content == with_hash(content.substr(0, content.size() - merge::Sha256::kSize)));
  EXPECT_THAT(told(unpack(packed.substr(0, 5000), Compression::Lzw)), StartsWith("Damaged: it is truncated"));
  EXPECT_THAT(told(unpack("\xff\xff\xff", Compression::Lzw)), HasSubstr("unknown code"));
}

TEST(Decompress, NeverTakesAlteredLzwForTheOriginal) {
  const std::string packed = must(read_file(kLzwFull));
  const std::string content = must(unpack(packed, Compression::Lzw));
  for (size_t place = 0; place < packed.size(); place += 97) {
    std::string altered = packed;
    altered[place] ^= 0x55;
    const auto unpacked = unpack(altered, Compression::Lzw);
    EXPECT_TRUE(unpacked ? *unpacked != content : unpacked.failed_with(Code::Damaged)) << place;
  }
}

TEST(Delta, GivesEveryFieldExactly) {
  const std::string text = R"([
    {"etcdEvent": {"kv": {"key": "YQ==", "create_revision": 2, "mod_revision": 5, "version": 3, "value": "Yj8\/Pz8=",
                          "lease": 7587898286342589955}, "prev_kv": {"key": "eA==", "mod_revision": 1}},
     "time": "2026-01-01T02:00:00.123456789+02:00", "later": [1.5, {"time": null}]},
    {"time": "2026-01-01T00:00:01.5Z", "etcdEvent": {"kv": {"key": "Yg==", "mod_revision": 5}, "type": 1}},
    {"etcdEvent": {"kv": {"key": "Yw==", "create_revision": 6, "mod_revision": 6, "version": 1}},
     "time": "2026-01-01T00:00:02Z"}])";
  EXPECT_THAT(
      must(changes_in(with_hash(text), 5, 6)),
      ElementsAre("a b???? created=2 modified=5 version=3 lease=7587898286342589955 at 2026-01-01T00:00:00.123Z",
                  "b deleted at 2026-01-01T00:00:01.500Z",
                  "c  created=6 modified=6 version=1 lease=0 at 2026-01-01T00:00:02Z"));
}

TEST(Delta, ChecksItsHashBeforeItBlamesTheContent) {
  const std::string sound = with_hash("[" + put(5) + "]");
  for (size_t place = 0; place < sound.size(); ++place) {
    std::string altered = sound;
    altered[place] ^= 2;
    EXPECT_THAT(told(changes_in(altered, 5, 5)), HasSubstr("SHA-256 does not match")) << place;
    EXPECT_THAT(told(changes_in(sound.substr(0, place), 5, 5)), HasSubstr("SHA-256 does not match")) << place;
  }
}

TEST(Delta, MustHoldEveryRevisionThatItsNameSays) {
  const std::string content = with_hash(format("[{},{},{}]", put(5), put(6), put(8)));
  EXPECT_EQ(told(changes_in(content, 4, 8)), "Damaged: it lacks revision 4");
  EXPECT_EQ(told(changes_in(content, 5, 8)), "Damaged: it lacks revision 7");
  EXPECT_EQ(told(changes_in(with_hash("[" + put(5) + "]"), 5, 6)), "Damaged: it lacks revision 6");
  EXPECT_THAT(told(changes_in(with_hash(format("[{},{},{}]", put(5), put(6), put(5))), 5, 6)), HasSubstr("go back"));
}

TEST(Delta, RefusesWhatIsNotAListOfEvents) {
  const auto entry = [](const char* fields) { return format(R"([{{"etcdEvent":{{"kv":{{{}}}}}}}])", fields); };
  for (const std::string& text : {std::string("{}"), std::string("[1]"), std::string("[{}]"), std::string("[[]]"),
                                  "[" + put(5), "[" + put(5) + "]x", entry(R"("key":"YQ==","mod_revision":5.0)"),
                                  entry(R"("key":"YQ==","mod_revision":5,"lease":"1")"),
                                  entry(R"("key":"YQ==","mod_revision":5,"lease":9223372036854775808)"),
                                  entry(R"("key":"!!!!","mod_revision":5)"), R"([{"deep":)" + std::string(100, '[')}) {
    EXPECT_THAT(told(changes_in(with_hash(text), 5, 5)), StartsWith("Damaged: it is not a list of etcd's events"))
        << text;
  }
}

TEST(Delta, RefusesATimeWithTwoFractions) {
  std::string text = "[" + put(5) + "]";
  EXPECT_THAT(told(changes_in(with_hash(text.replace(text.find(".000"), 4, ".0.0")), 5, 5)), StartsWith("Damaged"));
}

TEST(Delta, NamesTheLimitOnAValue) {
  TextSource source(with_hash(R"([{"etcdEvent":{"kv":{"value":")" + std::string(65 << 20, 'A')), 1 << 20);
  EXPECT_EQ(told(read_delta(source, 5, 5, {})), "Damaged: it has a key or a value of more than 50331648 bytes");
}

TEST(Delta, IsReadOnlyUpToALimit) {
  EXPECT_EQ(told(changes_in(with_hash("[" + std::string(2000, ' ') + "]"), 5, 5, 1000)),
            "Damaged: it unpacks to more than 1000 bytes");
}

}  // namespace
}  // namespace quorate::druid
