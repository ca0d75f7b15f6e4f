#include "operator/intake.h"

#include <gmock/gmock.h>

namespace quorate::operate {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Time kStart{1000h};
constexpr Time kLate = kStart + Intake::kLongestStep;

json::value healthy() { return json::object{{"status", json::object{{"lastKnownGood", json::object{}}}}}; }

// Both places are taken, by a and b. c and d wait.
class FullIntake : public testing::Test {
 public:
  void SetUp() override {
    for (const char* key : {"a", "b", "c", "d"}) intake.note(key, json::object{});
    ASSERT_TRUE(intake.enter("a", kStart));
    ASSERT_TRUE(intake.enter("b", kStart));
    ASSERT_FALSE(intake.enter("c", kStart));
    ASSERT_FALSE(intake.enter("d", kStart));
  }

  Intake intake{2};
};

TEST_F(FullIntake, AnEstablishedClusterNeverWaits) {
  intake.note("old", healthy());
  EXPECT_TRUE(intake.enter("old", kStart));
  intake.leave("old", kStart);
  EXPECT_THAT(intake.call_next(kStart), IsEmpty());
}

TEST_F(FullIntake, PlacesGoInOrderOfArrivalAndOnceToEach) {
  EXPECT_FALSE(intake.enter("c", kStart));
  intake.leave("a", kStart);
  EXPECT_FALSE(intake.enter("a", kStart));
  EXPECT_THAT(intake.call_next(kStart), ElementsAre("c"));
  EXPECT_TRUE(intake.enter("c", kStart));
  intake.leave("b", kStart);
  intake.leave("c", kStart);
  EXPECT_THAT(intake.call_next(kStart), ElementsAre("d", "a"));
}

TEST_F(FullIntake, OneThatIsGoneOrHasBecomeHealthyLeavesTheLine) {
  intake.note("c", nullptr);
  intake.note("d", healthy());
  EXPECT_TRUE(intake.enter("c", kStart));
  EXPECT_TRUE(intake.enter("d", kStart));
  intake.leave("a", kStart);
  EXPECT_THAT(intake.call_next(kStart), IsEmpty());
}

TEST_F(FullIntake, AStuckClusterHoldsUpTheLineOnlyOnce) {
  EXPECT_THAT(intake.call_next(kLate - 1ms), IsEmpty());
  EXPECT_THAT(intake.call_next(kLate), ElementsAre("c", "d"));
  intake.leave("a", kLate);
  EXPECT_TRUE(intake.enter("a", kLate));
  intake.leave("a", kLate + 1s);
  EXPECT_FALSE(intake.enter("a", kLate + 1s));
}

TEST_F(FullIntake, ALongTurnOfShortStepsKeepsItsPlace) {
  intake.end_step("a", kLate - 1s);
  EXPECT_THAT(intake.call_next(kLate), ElementsAre("c"));
  intake.leave("a", kLate + 1s);
  EXPECT_FALSE(intake.enter("a", kLate + 1s));
}

TEST_F(FullIntake, AClockThatIsSetBackDoesNotStopTheLine) {
  EXPECT_THAT(intake.call_next(kStart - 1h), ElementsAre("c", "d"));
}

}  // namespace
}  // namespace quorate::operate
