#include "operator/creation_limiter.h"

#include <gmock/gmock.h>

namespace quorate::operate {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Time kStart{1000h};
constexpr Time kLate = kStart + CreationLimiter::kLongestStep;

json::value healthy() { return json::object{{"status", json::object{{"appliedGeneration", 1}}}}; }

// Both places are taken, by a and b. c and d wait.
class FullCreationLimiter : public testing::Test {
 public:
  void SetUp() override {
    for (const char* key : {"a", "b", "c", "d"}) limiter.note(key, json::object{});
    ASSERT_TRUE(limiter.enter("a", kStart));
    ASSERT_TRUE(limiter.enter("b", kStart));
    ASSERT_FALSE(limiter.enter("c", kStart));
    ASSERT_FALSE(limiter.enter("d", kStart));
  }

  CreationLimiter limiter{2};
};

TEST_F(FullCreationLimiter, AnEstablishedClusterNeverWaits) {
  limiter.note("old", healthy());
  EXPECT_TRUE(limiter.enter("old", kStart));
  limiter.leave("old", kStart);
  EXPECT_THAT(limiter.call_next(kStart), IsEmpty());
}

TEST_F(FullCreationLimiter, PlacesGoInOrderOfArrivalAndOnceToEach) {
  EXPECT_FALSE(limiter.enter("c", kStart));
  limiter.leave("a", kStart);
  EXPECT_FALSE(limiter.enter("a", kStart));
  EXPECT_THAT(limiter.call_next(kStart), ElementsAre("c"));
  EXPECT_TRUE(limiter.enter("c", kStart));
  limiter.leave("b", kStart);
  limiter.leave("c", kStart);
  EXPECT_THAT(limiter.call_next(kStart), ElementsAre("d", "a"));
}

TEST_F(FullCreationLimiter, OneThatIsGoneOrHasBecomeHealthyLeavesTheLine) {
  limiter.note("c", nullptr);
  limiter.note("d", healthy());
  EXPECT_TRUE(limiter.enter("c", kStart));
  EXPECT_TRUE(limiter.enter("d", kStart));
  limiter.leave("a", kStart);
  EXPECT_THAT(limiter.call_next(kStart), IsEmpty());
}

TEST_F(FullCreationLimiter, AStuckClusterHoldsUpTheLineOnlyOnce) {
  EXPECT_THAT(limiter.call_next(kLate - 1ms), IsEmpty());
  EXPECT_THAT(limiter.call_next(kLate), ElementsAre("c", "d"));
  limiter.leave("a", kLate);
  EXPECT_TRUE(limiter.enter("a", kLate));
  limiter.leave("a", kLate + 1s);
  EXPECT_FALSE(limiter.enter("a", kLate + 1s));
}

TEST_F(FullCreationLimiter, ALongTurnOfShortStepsKeepsItsPlace) {
  limiter.end_step("a", kLate - 1s);
  EXPECT_THAT(limiter.call_next(kLate), ElementsAre("c"));
  limiter.leave("a", kLate + 1s);
  EXPECT_FALSE(limiter.enter("a", kLate + 1s));
}

TEST_F(FullCreationLimiter, AClockThatIsSetBackDoesNotStopTheLine) {
  EXPECT_THAT(limiter.call_next(kStart - 1h), ElementsAre("c", "d"));
}

}  // namespace
}  // namespace quorate::operate
