#include "backup/merge/merge.h"

#include <gmock/gmock.h>

#include <random>

#include "support/snapshots.h"

namespace quorate::merge {
namespace {

using namespace test::snapshots;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;
using testing::StartsWith;

constexpr size_t kPage = 4096;

Rows rows_of(const BoltReader& reader, const std::string& bucket) {
  Rows rows;
  must(reader.visit(bucket, [&](const BoltReader::Row& row) -> Status {
    rows.emplace(row.key, row.value);
    return {};
  }));
  return rows;
}

Rows keys_of(const Snapshot& snapshot) {
  Rows keys;
  must(snapshot.visit_rows([&](const Snapshot::Row& row) -> Status {
    EXPECT_FALSE(row.key.tombstone);
    EXPECT_TRUE(keys.emplace(row.entry.key, summarize(row.entry)).second) << "a superseded version is left";
    return {};
  }));
  return keys;
}

Result<Snapshot> open(std::string_view bytes) { return Snapshot::open(file_of(bytes)); }

Database with_keys(int count, size_t value_size = 100) {
  Database database;
  for (int index = 0; index < count; ++index) {
    database.put({std::to_string(index), index + 2, index + 2, 1, std::string(value_size, 'v')});
  }
  return database;
}

using Delta = std::vector<Change>;

Snapshot merged(const Database& database, const std::vector<Delta>& deltas, int64_t target, int64_t served = 0) {
  const Snapshot base = must(open(database.bytes()));
  Merge merge(base, target, file_of(""));
  for (const Delta& delta : deltas) {
    Merge::Feed feed(merge);
    for (const Change& change : delta) must(feed.add(change));
  }
  must(merge.add_base());
  File file = file_of("");
  must(std::move(merge).write(file, {.revision = std::max(served, target), .default_lease_ttl = 77}));
  return must(Snapshot::open(std::move(file)));
}

Change deletion(std::string_view key, int64_t revision) { return {{.key = key, .mod_revision = revision}, true}; }

// a and b at revision 4, where a has been written twice.
Database small() {
  Database database;
  database.put({"a", 2, 2, 1, "a1"});
  database.put({"b", 3, 3, 1, "b1"});
  database.put({"a", 2, 4, 2, "a2"});
  return database;
}

TEST(Bolt, ReadsBackWhatWasWrittenAtEveryShapeOfTree) {
  for (const int count : {0, 1, 2, 3, 240, 241, 243, 245, 30'000}) {
    const Database database = with_keys(count, 1900);
    const auto reader = must(BoltReader::open(file_of(database.bytes())));
    EXPECT_TRUE(rows_of(reader, "key") == database.buckets.at("key")) << count;
  }
}

TEST(Bolt, KeepsAValueThatTakesManyPages) {
  const Database database = with_keys(3, 1 << 20);
  EXPECT_TRUE(rows_of(must(BoltReader::open(file_of(database.bytes()))), "key") == database.buckets.at("key"));
}

TEST(Bolt, WritesNoBranchWithALoneChild) {
  for (int count = 238; count < 248; ++count) {
    const std::string bytes = with_keys(count, 1900).bytes(false);
    for (size_t offset = 0; offset < bytes.size(); offset += kPage) {
      const auto header = bolt::load<bolt::PageHeader>(bytes, offset);
      EXPECT_TRUE(header.kind != bolt::PageKind::Branch || header.count >= 2) << count;
    }
  }
}

TEST(Bolt, RefusesATreeThatLoops) {
  std::string bytes = with_keys(200).bytes(false);
  size_t offset = 0;
  while (bolt::load<bolt::PageHeader>(bytes, offset).kind != bolt::PageKind::Branch) offset += kPage;
  const size_t first_child = offset + sizeof(bolt::PageHeader) + offsetof(bolt::BranchElement, child);
  bytes.replace(first_child, sizeof(uint64_t), bolt::bytes_of(uint64_t{offset / kPage}));
  EXPECT_THAT(told(open(bytes)), HasSubstr("the tree loops"));
}

TEST(Bolt, RefusesRowsThatOverlap) {
  std::string bytes = Database{.buckets = {{"key", {}}, {"meta", {{"first", "1"}, {"second", "2"}}}}}.bytes(false);
  const size_t size =
      bytes.find("first") / kPage * kPage + sizeof(bolt::PageHeader) + offsetof(bolt::LeafElement, value_size);
  bytes.replace(size, sizeof(uint32_t), bolt::bytes_of(uint32_t{1000}));
  EXPECT_THAT(told(open(bytes)), HasSubstr("has rows that overlap"));
}

TEST(Bolt, RefusesBucketsThatShareATree) {
  Database database = with_keys(200, 1000);
  database.buckets["twin"] = {};
  std::string bytes = database.bytes(false);
  const uint64_t root = must(BoltReader::open(file_of(bytes))).buckets().at("key").root;
  bytes.replace(bytes.rfind("twin") + 4, sizeof root, bolt::bytes_of(root));
  EXPECT_THAT(told(open(bytes)), HasSubstr("buckets share pages"));
}

TEST(Bolt, TakesOnlySoLongAKeyAndSoManyBuckets) {
  Database database;
  database.buckets["other"][std::string(32768, 'k')] = "";
  while (database.buckets.size() < 1000) database.buckets[std::to_string(database.buckets.size())] = {};
  EXPECT_EQ(told(open(database.bytes())), "ok");
  database.buckets["other"][std::string(32769, 'k')] = "";
  EXPECT_THAT(told(open(database.bytes())), HasSubstr("has a key that is too long"));
  database.buckets["one more"] = {};
  EXPECT_THAT(told(open(database.bytes())), HasSubstr("more than 1000 buckets"));
}

TEST(Bolt, ReadsOrRefusesWhateverIsDoneToAFile) {
  const std::string sound = with_keys(200).bytes(false);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = sound;
    // The structure is at the start of each page.
    const size_t flip = 1 + random() % 255;
    char& byte = bytes[random() % (bytes.size() / kPage) * kPage + random() % 100];
    byte = static_cast<char>(static_cast<unsigned char>(byte) ^ flip);
    const auto snapshot = open(bytes);
    ASSERT_TRUE(snapshot || snapshot.failed_with(Code::Damaged) || snapshot.failed_with(Code::UnknownFormat))
        << told(snapshot);
    refused += snapshot ? 0 : 1;
  }
  EXPECT_GT(refused, 1000);
}

TEST(Snapshot, NamesWhatIsWrongWithAFile) {
  const std::string sound = with_keys(200).bytes();
  std::string altered = sound;
  altered[altered.find("vvvv")] = 'w';
  EXPECT_THAT(told(open(altered)), StartsWith("Damaged: it was altered"));
  EXPECT_THAT(told(open(sound.substr(0, sound.size() / 2))), StartsWith("Damaged: it is truncated"));
  EXPECT_THAT(told(open(sound.substr(0, sound.size() - 1))), StartsWith("Damaged: it is truncated"));
  EXPECT_THAT(told(open("")), StartsWith("Damaged: it is truncated"));
  EXPECT_EQ(told(open(std::string(10'000, 'x'))), "UnknownFormat: it is not an etcd database");
  EXPECT_EQ(told(open(Database{.buckets = {{"other", {}}}}.bytes())),
            "UnknownFormat: it is a bbolt file, but not etcd's");
}

TEST(Snapshot, KnowsVersionsFrom34To37AndRefusesOthers) {
  const auto version = [](const Rows& cluster, const Rows& meta = {}) {
    const auto snapshot = open(Database{.buckets = {{"key", {}}, {"cluster", cluster}, {"meta", meta}}}.bytes());
    return snapshot ? snapshot->cluster_version() : told(snapshot);
  };
  EXPECT_EQ(version({{"clusterVersion", "3.4.0"}}), "3.4");
  EXPECT_EQ(version({{"clusterVersion", "3.7.0"}}, {{"storageVersion", "3.7.0"}}), "3.7");
  EXPECT_THAT(version({{"clusterVersion", "3.3.0"}}), StartsWith("UnknownFormat: its cluster version is '3.3.0'"));
  EXPECT_THAT(version({{"clusterVersion", "3.40.0"}}), StartsWith("UnknownFormat"));
  EXPECT_THAT(version({{"clusterVersion", "3.7.0"}}, {{"storageVersion", "3.8.0"}}),
              StartsWith("UnknownFormat: its storage version is '3.8.0'"));
  // In a cluster's first moments.
  EXPECT_EQ(version({{"clusterVersion", "3.0.0"}}, {{"term", "2"}}), "3.5");
  EXPECT_EQ(version({}, {{"storageVersion", "3.6.0"}}), "3.6");
}

TEST(Snapshot, TakesItsRevisionFromItsRowsOrElseItsCompaction) {
  EXPECT_EQ(must(open(Database().bytes())).revision(), 1);
  Database database = small();
  database.remove("a", 5);
  EXPECT_EQ(must(open(database.bytes())).revision(), 5);
  database.mark_compacted(9, kScheduledCompaction);
  EXPECT_EQ(must(open(database.bytes())).revision(), 9);
  EXPECT_EQ(must(open(database.bytes())).compaction(), 9);
}

TEST(Snapshot, IsNotReceivedFarBeyondItsDeclaredSize) {
  TextSource bomb(small().bytes() + std::string(40 << 20, '\0'), 1 << 20);
  EXPECT_THAT(told(receive_snapshot(bomb, std::filesystem::temp_directory_path())), HasSubstr("far beyond"));
}

TEST(Snapshot, IsNotReceivedWithoutRoomForIt) {
  std::string bytes = small().bytes();
  auto meta = bolt::load<bolt::Meta>(bytes, sizeof(bolt::PageHeader));
  meta.pages = uint64_t{1} << 36;
  meta.checksum = bolt::checksum_of(meta);
  TextSource huge(bytes.replace(sizeof(bolt::PageHeader), sizeof meta, bolt::bytes_of(meta)));
  EXPECT_THAT(told(receive_snapshot(huge, std::filesystem::temp_directory_path())), HasSubstr("are free"));
}

TEST(Merge, KeepsTheLastVersionOfEachKeyWhateverTheOrderAndOverlapOfTheDeltas) {
  const Delta first{{{"a", 2, 4, 2, "a2"}}, {{"c", 5, 5, 1, "c1"}}, deletion("b", 5), {{"a", 2, 6, 3, "a3"}}};
  const Delta second{{{"a", 2, 6, 3, "a3"}}, deletion("c", 7), {{"b", 8, 8, 1, "b2"}}, {{"a", 2, 9, 4, "late"}}};
  const Rows expected{{"a", "a3 created=2 modified=6 version=3 lease=0"},
                      {"b", "b2 created=8 modified=8 version=1 lease=0"}};
  EXPECT_EQ(keys_of(merged(small(), {first, second}, 8)), expected);
  EXPECT_EQ(keys_of(merged(small(), {second, first, second}, 8)), expected);
}

TEST(Merge, KeepsEachChangeOfATransactionInItsPlace) {
  const Snapshot result = merged(small(), {{deletion("a", 5), {{"c", 5, 5, 1, "c"}}, {{"a", 5, 5, 1, "again"}}}}, 5);
  EXPECT_THAT(rows_of(result.database(), "key"),
              ElementsAre(Key(encode_row_key({{3, 0}})), Key(encode_row_key({{5, 1}})), Key(encode_row_key({{5, 2}}))));
}

TEST(Merge, ReachesARevisionBelowThatOfTheBase) {
  EXPECT_THAT(keys_of(merged(small(), {}, 2)), ElementsAre(Pair("a", StartsWith("a1 "))));
}

TEST(Merge, ServesTheExactRevisionWhenTheLastChangeWasADeletion) {
  const Snapshot result = merged(small(), {{deletion("a", 5), deletion("b", 6)}}, 6);
  EXPECT_EQ(result.revision(), 6);
  EXPECT_THAT(rows_of(result.database(), "key"), IsEmpty());
}

TEST(Merge, SetsBothCompactionMarkersDropsAlarmsAndMembersAndKeepsTheRest) {
  Database database = small();
  database.buckets["meta"]["consistent_index"] = "7";
  for (const char* name : {"alarm", "members", "members_removed", "authUsers", "future"})
    database.buckets[name]["k"] = "v";
  const Snapshot result = merged(database, {}, 4, 1000);
  const std::string marker = encode_row_key({{1000}});
  EXPECT_THAT(rows_of(result.database(), "meta"),
              ElementsAre(Pair("consistent_index", std::string(8, '\0')), Pair(kFinishedCompaction, marker),
                          Pair(kScheduledCompaction, marker)));
  for (const char* name : {"alarm", "members", "members_removed"}) {
    EXPECT_TRUE(result.database().buckets().contains(name));
    EXPECT_THAT(rows_of(result.database(), name), IsEmpty());
  }
  for (const char* name : {"authUsers", "future"})
    EXPECT_THAT(rows_of(result.database(), name), ElementsAre(Pair("k", "v")));
}

TEST(Merge, DropsADowngradeAndNeedsTheNewerOfTheTwoVersions) {
  Database database = small();
  database.buckets["cluster"] = {{"clusterVersion", "3.6.0"}, {"downgrade", R"({"enabled":true})"}};
  database.buckets["meta"]["storageVersion"] = "3.7.0";
  const Snapshot result = merged(database, {}, 4);
  EXPECT_THAT(rows_of(result.database(), "cluster"), ElementsAre(Pair("clusterVersion", "3.6.0")));
  EXPECT_EQ(result.cluster_version(), "3.7");
}

TEST(Merge, DropsTheEmptyRowOfAnEarlierBump) {
  Database database = small();
  database.buckets["key"][encode_row_key({{500}})] = "";
  EXPECT_EQ(must(open(database.bytes())).revision(), 500);
  EXPECT_EQ(rows_of(merged(database, {}, 500).database(), "key").size(), 2);
}

TEST(Merge, WritesARowForEachLeaseInUseWithTheBestTtlKnown) {
  Database database = small();
  database.put({"old", 5, 5, 1, "", 1});
  for (const int64_t id : {1, 2, 3}) database.grant({id, 10});
  const Delta delta{{.entry = {"regranted", 6, 6, 1, "", 3}, .lease_ttl = 30},
                    {.entry = {"untold", 7, 7, 1, "", 4}},
                    {.entry = {"negative", 8, 8, 1, "", -5}, .lease_ttl = 50},
                    {.entry = {"gone", 9, 9, 1, "", 6}, .lease_ttl = 60},
                    deletion("gone", 10)};
  EXPECT_THAT(must(merged(database, {delta}, 10).leases()),
              ElementsAre(Lease{1, 10}, Lease{3, 30}, Lease{4, 77}, Lease{-5, 50}));
  // At its own revision, the base vouches for leases with no keys too.
  EXPECT_THAT(must(merged(database, {}, 5).leases()), ElementsAre(Lease{1, 10}, Lease{2, 10}, Lease{3, 10}));
}

TEST(Merge, KeepsManyKeysApart) {
  const Database database = with_keys(20'000, 1);
  EXPECT_TRUE(rows_of(merged(database, {}, 20'001).database(), "key") == database.buckets.at("key"));
}

}  // namespace
}  // namespace quorate::merge
