#include <gmock/gmock.h>

#include <thread>

#include "backup/stores/bucket.h"
#include "lib/base/format.h"
#include "servers.h"

namespace quorate::stores::test {
namespace {

using testing::StartsWith;

constexpr size_t kPart = part_size(0);

// What every store promises.
class Contract : public testing::TestWithParam<std::string> {
 protected:
  const Target& target = target_named(GetParam());
  const std::string url = target.fresh_url();
  const std::shared_ptr<Store> opened = must_open(url, target.settings);
  Store& store = *opened;
};

TEST_P(Contract, AnObjectComesBackAsItWasWritten) {
  EXPECT_EQ(listing(store), "");
  ASSERT_EQ(outcome(put(store, "empty", "")), "ok");
  ASSERT_EQ(outcome(put(store, "deep/er/small", noise(300'000))), "ok");
  EXPECT_TRUE(holds(store, "empty", ""));
  EXPECT_TRUE(holds(store, "deep/er/small", noise(300'000)));
  EXPECT_EQ(listing(store), "deep/er/small:300000 empty:0");
  EXPECT_LT(std::chrono::abs(store.list("")->front().modified - wall_clock()), 10min);
}

TEST_P(Contract, AnObjectOfSeveralPartsIsOneObject) {
  for (const size_t size : {kPart + 1, 2 * kPart, 2 * kPart + 300'000}) {
    ASSERT_EQ(outcome(put(store, "large +é", noise(size))), "ok");
    EXPECT_TRUE(holds(store, "large +é", noise(size)));
    EXPECT_EQ(listing(store), format("large +é:{}", size));
  }
  EXPECT_EQ(outcome(store.remove("large +é")), "ok");
  EXPECT_EQ(listing(store), "");
}

TEST_P(Contract, KeysMayHoldSpacesSignsAndUnicode) {
  const auto paged = must_open(url + "/a b+ü", with(target.settings, {{"listPageSize", "2"}}));
  std::vector<std::string> keys{"a b",         "a+b",    "a%20b", "a&b=c?d#e", "<a>'\"", "2026-01-02T03:04:05Z",
                                "ü/日本語/🗄", "~a*(b)!"};
  std::ranges::sort(keys);
  std::vector<std::string> expected;
  expected.reserve(keys.size());
  for (const std::string& key : keys) {
    ASSERT_EQ(outcome(put(*paged, key, key)), "ok");
    expected.push_back(format("{}:{}", key, key.size()));
  }
  EXPECT_EQ(listing(*paged), join(expected, " "));
  EXPECT_EQ(listing(*paged, "a+"), "a+b:3");
  EXPECT_EQ(listing(*paged, "a "), "a b:3");
  for (const std::string& key : keys) {
    EXPECT_TRUE(holds(*paged, key, key));
    EXPECT_EQ(outcome(paged->remove(key)), "ok");
  }
  EXPECT_EQ(listing(store), "");
}

TEST_P(Contract, AListingIsSortedPagedAndKeptToItsPrefix) {
  for (const char* key : {"b/2", "b-1", "a", "b/10", "b/c/d", "bb"}) ASSERT_EQ(outcome(put(store, key, "x")), "ok");
  ASSERT_EQ(outcome(put(*must_open(url + "-neighbour", target.settings), "a", "x")), "ok");
  const auto paged = must_open(url + "/", with(target.settings, {{"listPageSize", "2"}}));
  EXPECT_EQ(listing(*paged), "a:1 b-1:1 b/10:1 b/2:1 b/c/d:1 bb:1");
  EXPECT_EQ(listing(*paged, "b"), "b-1:1 b/10:1 b/2:1 b/c/d:1 bb:1");
  EXPECT_EQ(listing(*paged, "b/"), "b/10:1 b/2:1 b/c/d:1");
  EXPECT_EQ(listing(*paged, "b/1"), "b/10:1");
  EXPECT_EQ(listing(*paged, "c/"), "");
}

TEST_P(Contract, AUrlMayNameTheWholeBucketOrOneObject) {
  ASSERT_EQ(outcome(put(store, "snapshot.db", "x")), "ok");
  const std::string key = url.substr(url.rfind('/') + 1) + "/snapshot.db";
  const auto bucket = must_open(target.root + kBucket, target.settings);
  EXPECT_THAT(listing(*bucket), testing::HasSubstr(key + ":1"));
  EXPECT_TRUE(holds(*bucket, key, "x"));
  EXPECT_EQ(listing(*must_open(url + "/snapshot.db", target.settings)), "");
}

TEST_P(Contract, AMissingObjectIsNotFoundAndMayBeRemoved) {
  ASSERT_EQ(outcome(put(store, "folder/a", "x")), "ok");
  EXPECT_THAT(outcome(store.open("absent")), StartsWith("NotFound read "));
  EXPECT_THAT(outcome(store.open("folder")), StartsWith("NotFound"));
  EXPECT_EQ(outcome(store.remove("absent")), "ok");
  EXPECT_EQ(outcome(store.remove("folder")), "ok");
  EXPECT_EQ(listing(store), "folder/a:1");
}

TEST_P(Contract, AMissingBucketIsNotAnEmptyOne) {
  const auto missing = must_open(target.root + "absent/prefix", target.settings);
  EXPECT_THAT(listing(*missing), StartsWith("StoreMissing"));
  EXPECT_THAT(outcome(missing->open("a")), StartsWith("StoreMissing"));
}

TEST_P(Contract, AnUploadShowsNothingUntilItIsFinished) {
  ASSERT_EQ(outcome(put(store, "old", "before")), "ok");
  for (const char* key : {"old", "new"}) {
    const auto sink = *store.create(key);
    ASSERT_EQ(outcome(sink->write(noise(kPart + 1))), "ok");
    EXPECT_EQ(listing(store), "old:6");
    EXPECT_THAT(outcome(store.open("new")), StartsWith("NotFound"));
  }
  EXPECT_EQ(listing(store), "old:6");
  EXPECT_TRUE(holds(store, "old", "before"));
}

TEST_P(Contract, ASweepSparesObjectsAndUploadsThatAreYoungOrElsewhere) {
  const std::string bytes = noise(kPart + 1);
  const auto sink = *store.create("a/large");
  ASSERT_EQ(outcome(sink->write(bytes)), "ok");
  EXPECT_EQ(outcome(store.sweep("", wall_clock() - 1h)), "ok");
  EXPECT_EQ(outcome(store.sweep("b/", wall_clock() + 1h)), "ok");
  ASSERT_EQ(outcome(sink->finish()), "ok");
  EXPECT_EQ(outcome(store.sweep("", wall_clock() + 1h)), "ok");
  EXPECT_TRUE(holds(store, "a/large", bytes));
}

TEST_P(Contract, ThreadsShareAStore) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      for (int round = 0; round < 3; ++round) {
        const std::string key = format("shared/{}-{}", seed, round);
        EXPECT_EQ(outcome(put(store, key, noise(1000, seed))), "ok");
        EXPECT_TRUE(holds(store, key, noise(1000, seed)));
        EXPECT_EQ(outcome(store.remove(key)), "ok");
      }
    });
  }
  threads.clear();
  EXPECT_EQ(listing(store), "");
}

TEST_P(Contract, AStopEndsEveryCall) {
  ASSERT_EQ(outcome(put(store, "a", "x")), "ok");
  const std::stop_source stopping;
  const auto stopped = must_open(url, target.settings, stopping.get_token());
  const auto sink = *stopped->create("b");
  stopping.request_stop();
  EXPECT_THAT(outcome(sink->finish()), StartsWith("Cancelled"));
  EXPECT_THAT(listing(*stopped), StartsWith("Cancelled"));
  EXPECT_THAT(outcome(stopped->open("a")), StartsWith("Cancelled"));
  EXPECT_THAT(outcome(stopped->remove("a")), StartsWith("Cancelled"));
  EXPECT_EQ(listing(store), "a:1");
}

INSTANTIATE_TEST_SUITE_P(Stores, Contract,
                         testing::Values("Directory", "Minio", "Azurite", "Swift", "FakeGcsServer", "GcsMock"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace quorate::stores::test
