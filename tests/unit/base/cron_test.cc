#include "lib/base/cron.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

namespace quorate {
namespace {

// A Saturday.
constexpr const char* kNow = "2026-01-31T12:34:56Z";

std::string next(const char* line, const char* after = kNow) {
  const auto schedule = Schedule::parse(line);
  return schedule ? format_time(schedule->next_after(*parse_time(after))) : schedule.error().message();
}

TEST(Schedule, ReadsValuesNamesRangesStepsAndLists) {
  EXPECT_EQ(next("* * * * *"), "2026-01-31T12:35:00Z");
  EXPECT_EQ(next(" */20\t* * * * "), "2026-01-31T12:40:00Z");
  EXPECT_EQ(next("7/30 * * * *"), "2026-01-31T12:37:00Z");
  EXPECT_EQ(next("5,10 1-11/5,22 * * *"), "2026-01-31T22:05:00Z");
  EXPECT_EQ(next("0 9 * Mar TUE-fri"), "2026-03-03T09:00:00Z");
  EXPECT_EQ(next("0 0 * * 7"), "2026-02-01T00:00:00Z");
  EXPECT_EQ(next("0 0 29 2 *"), "2028-02-29T00:00:00Z");
}

TEST(Schedule, ReadsShorthands) {
  EXPECT_EQ(next("@hourly"), "2026-01-31T13:00:00Z");
  EXPECT_EQ(next("@daily", "2026-02-03T00:00:00Z"), "2026-02-04T00:00:00Z");
  EXPECT_EQ(next("@weekly", "2026-02-03T00:00:00Z"), "2026-02-08T00:00:00Z");
  EXPECT_EQ(next("@monthly", "2026-02-03T00:00:00Z"), "2026-03-01T00:00:00Z");
  EXPECT_EQ(next("@yearly"), "2027-01-01T00:00:00Z");
  EXPECT_EQ(next("@every 1h30m"), "2026-01-31T13:30:00Z");
}

TEST(Schedule, ADayMatchesEitherFieldUnlessOneBeginsWithAStar) {
  EXPECT_EQ(next("0 0 13 * fri"), "2026-02-06T00:00:00Z");
  EXPECT_EQ(next("0 0 2 * fri"), "2026-02-02T00:00:00Z");
  EXPECT_EQ(next("0 0 */2 * fri"), "2026-02-13T00:00:00Z");
}

TEST(Schedule, RefusesWhatIsMalformedOrNeverComes) {
  for (const char* line : {"", "often", "* * * *", "* * * * * *", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *",
                           "* * * * 8", "5-1 * * * *", "*/0 * * * *", "1,,2 * * * *", "1-2-3 * * * *", "-1 * * * *",
                           "0 0 30 feb *", "@every", "@every 10ms", "@every 1h 1h", "@daily 1"}) {
    EXPECT_TRUE(Schedule::parse(line).failed_with(Code::InvalidSchedule)) << line;
  }
}

TEST(Schedule, TheLatestAndTheNextAreNeighbours) {
  for (const char* line : {"*/7 3 * * *", "0 0 31 * *", "@every 90s"}) {
    const Schedule schedule = Schedule::parse(line)->jittered("seed");
    Time last = schedule.latest_at_or_before(*parse_time(kNow));
    for (int count = 0; count < 20; ++count) {
      const Time following = schedule.next_after(last);
      EXPECT_GT(following, last) << line;
      EXPECT_EQ(schedule.latest_at_or_before(following), following) << line;
      EXPECT_EQ(schedule.latest_at_or_before(following - 1ms), last) << line;
      last = following;
    }
  }
}

TEST(Schedule, JitterSpreadsClustersOverAShortStretch) {
  const Time midnight = *parse_time("2026-02-01T00:00:00Z");
  for (const auto& [line, limit] : {std::pair("@daily", 300s), {"0,58 * * * *", 12s}, {"@every 10s", 1s}}) {
    std::set<Duration> delays;
    for (int seed = 0; seed < 50; ++seed) {
      delays.insert(Schedule::parse(line)->jittered(std::to_string(seed)).next_after(midnight - 1ms) - midnight);
    }
    EXPECT_GT(delays.size(), 25) << line;
    EXPECT_GE(*delays.begin(), 0ms) << line;
    EXPECT_LT(*delays.rbegin(), limit) << line;
  }
}

}  // namespace
}  // namespace quorate
