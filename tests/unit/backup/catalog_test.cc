#include "backup/format/catalog.h"

#include <gmock/gmock.h>

#include "lib/base/format.h"
#include "support/retention.h"

// What is concluded from names alone. Revision N comes at second N.
namespace quorate::backup {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Time at(int64_t second) { return Time(std::chrono::seconds(second)); }

class Listing : public testing::Test {
 protected:
  std::string add(const std::string& key, Time modified = {}) {
    entries_.push_back({key, 1, modified});
    return key;
  }
  std::string full(int64_t revision) { return add(key_of(history_, FullObject{revision, revision, at(revision)})); }
  std::string delta(int64_t first, int64_t last) {
    return add(key_of(history_, DeltaObject{first, last, at(first), at(last)}));
  }
  std::string verified(int64_t from, int64_t to) {
    return add(key_of(history_, Verification{at(to), {from, from, at(from)}, to, 1s}));
  }

  [[nodiscard]] Catalog catalog() const { return parse_catalog(entries_); }
  [[nodiscard]] std::vector<std::string> expired_before(int64_t second) const {
    return test::expired_objects(catalog(), 1000s, at(second + 1000));
  }
  [[nodiscard]] std::string stretches() const {
    std::string text;
    for (const auto& [from, to] : windows(catalog().histories.at(0))) {
      text += format("[{} {}]", from.revision, to.revision);
    }
    return text;
  }

  History history_{1, "a1"};
  std::vector<stores::Entry> entries_;
};
using Retention = Listing;

TEST_F(Retention, KeepsTheFirstFullOfEachDayWeekAndMonthAsTimePassesAndAcrossEpochs) {
  const Time start = *parse_time("2026-01-01T00:00:00Z");
  for (Time now = start; now <= *parse_time("2026-04-15T18:00:00Z"); now += 6h) {
    if (now == *parse_time("2026-03-10T12:00:00Z")) history_ = {2, "b2"};
    if (now == start || now == *parse_time("2026-03-10T12:00:00Z")) add(heartbeat_key(history_), now);
    full(now.time_since_epoch() / 1s);
    for (const std::string& key : test::expired_objects(catalog(), 6h, now, {.daily = 3, .weekly = 2, .monthly = 3}))
      std::erase_if(entries_, [&](const stores::Entry& it) { return it.key == key; });
  }
  std::vector<std::string> left;
  for (const History& history : catalog().histories) {
    EXPECT_TRUE(history.heartbeat_modified);
    for (const FullObject& it : history.fulls) left.push_back(format_time(it.time).substr(5, 8));
  }
  // The 6th and the 13th of April are Mondays.
  EXPECT_THAT(left, ElementsAre("02-01T00", "03-01T00", "04-01T00", "04-06T00", "04-13T00", "04-14T00", "04-15T00",
                                "04-15T12", "04-15T18"));
}

TEST_F(Listing, IsSortedByNumbersOfAnyWidth) {
  history_.sequence = 1'000'000;
  for (const int64_t revision : {1'000'000'000'000, 999'999'999'999}) {
    add(key_of(history_, FullObject{revision, revision, at(5)}), at(5));
  }
  history_.sequence = 999'999;
  add(heartbeat_key(history_), at(5));
  const auto histories = catalog().histories;
  ASSERT_EQ(histories.size(), 2);
  EXPECT_EQ(histories[0].heartbeat_modified, at(5));
  EXPECT_EQ(histories[1].last_revision(), 1'000'000'000'000);
}

TEST_F(Listing, LeavesOutWhatIsNotNamedExactlyAsOurs) {
  const std::string folder = history_.folder();
  const std::string ours = key_of(history_, FullObject{5, 5, at(5)});
  for (const std::string& key :
       {ours + ".bak", "copy/" + ours, folder + "old/" + ours.substr(folder.size()), folder + "notes.txt", folder,
        folder + "full-5-5-5000", key_of(history_, DeltaObject{6, 5}), key_of(History{1, "XY"}, FullObject{}),
        key_of(history_, FullObject{5, INT64_MAX}), heartbeat_prefix() + "1-a1"}) {
    add(key);
    EXPECT_THAT(catalog().histories, IsEmpty()) << key;
  }
}

TEST_F(Listing, AChainTakesTheFewestOfOverlappingDeltas) {
  full(10);
  delta(8, 12);
  const std::string first = delta(11, 20);
  delta(13, 21);
  const std::string second = delta(21, 30);
  delta(32, 40);
  const History history = catalog().histories.at(0);
  const auto is = [](const std::string& key) { return testing::Field(&DeltaObject::key, key); };
  EXPECT_THAT(deltas_after(history, 10), ElementsAre(is(first), is(second)));
}

TEST_F(Listing, AGapEndsAWindowAndOnlyAFullBeginsOne) {
  full(10);
  delta(11, 20);
  full(15);
  delta(22, 30);
  EXPECT_EQ(stretches(), "[10 20]");
  full(25);
  EXPECT_EQ(stretches(), "[10 20][25 30]");
  delta(21, 21);
  EXPECT_EQ(stretches(), "[10 30]");
}

TEST_F(Retention, KeepsTheFullThatTheOldestMomentNeedsAndAlwaysTheNewestChain) {
  const std::string old_full = full(10);
  const std::string old_delta = delta(11, 18);
  delta(19, 25);
  full(20);
  delta(26, 30);
  EXPECT_THAT(expired_before(19), IsEmpty());
  EXPECT_THAT(expired_before(20), ElementsAre(old_full, old_delta));
  EXPECT_THAT(expired_before(9999), ElementsAre(old_full, old_delta));
}

TEST_F(Retention, KeepsTheNewestVerifiedChainUntilAnotherIsVerified) {
  const std::string old_full = full(10);
  const std::string checked = delta(11, 15);
  const std::string mark = verified(10, 15);
  const std::string unchecked = delta(16, 20);
  full(20);
  EXPECT_THAT(expired_before(9999), ElementsAre(unchecked));
  verified(20, 20);
  EXPECT_THAT(expired_before(9999), ElementsAre(mark, old_full, checked, unchecked));
}

TEST_F(Retention, AnEarlierHistoryGoesOnceItIsOldAndALaterOneHasAFull) {
  const std::string old_full = full(10);
  const std::string old_delta = delta(11, 20);
  const std::string heartbeat = add(heartbeat_key(history_), at(50));
  history_ = {2, "b2"};
  add(heartbeat_key(history_), at(60));
  EXPECT_THAT(expired_before(9999), IsEmpty());
  full(60);
  EXPECT_THAT(expired_before(50), IsEmpty());
  EXPECT_THAT(expired_before(51), ElementsAre(old_full, old_delta, heartbeat));
}

TEST_F(Retention, AnEarlierHistoryStaysWhileItHasTheOnlyVerifiedChain) {
  const std::string old_full = full(10);
  const std::string mark = verified(10, 10);
  history_ = {2, "b2"};
  full(60);
  EXPECT_THAT(expired_before(9999), IsEmpty());
  verified(60, 60);
  EXPECT_THAT(expired_before(9999), ElementsAre(mark, old_full));
}

TEST(Names, WithATimeBeyondTheCalendarAreForeign) {
  const History history{.sequence = 1, .cluster_id = "a1"};
  const Time far = *parse_time("9999-12-31T23:59:59.999Z") + 1ms;
  EXPECT_EQ(parse_catalog({{key_of(history, FullObject{1, 1, far - 1ms})}}).histories.size(), 1);
  for (const std::string& key :
       {key_of(history, FullObject{1, 1, far}), key_of(history, DeltaObject{1, 1, far, Time()}),
        key_of(history, DeltaObject{1, 1, Time(), far}), key_of(history, Verification{far}),
        key_of(history, Verification{Time(), {1, 1, far}})}) {
    EXPECT_TRUE(parse_catalog({{key}}).histories.empty()) << key;
  }
}

}  // namespace
}  // namespace quorate::backup
