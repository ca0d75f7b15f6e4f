#include "api/flags.h"

#include <gtest/gtest.h>

namespace quorate::api {
namespace {

TEST(Flags, AnySpellingBecomesThatOfTheRunningSeries) {
  const Flags in34{{"experimental-backend-bbolt-freelist-type", "map"},
                   {"experimental-compaction-batch-limit", "9"},
                   {"experimental-initial-corrupt-check", "true"}};
  const Flags in35{{"backend-bbolt-freelist-type", "map"},
                   {"experimental-compaction-batch-limit", "9"},
                   {"experimental-initial-corrupt-check", "true"}};
  const Flags in36{{"backend-bbolt-freelist-type", "map"},
                   {"compaction-batch-limit", "9"},
                   {"feature-gates", "InitialCorruptCheck=true"}};
  for (const Flags& given : {in34, in35, in36}) {
    EXPECT_EQ(translate_flags(given, 4), in34);
    EXPECT_EQ(translate_flags(given, 5), in35);
    EXPECT_EQ(translate_flags(given, 6), in36);
    EXPECT_EQ(translate_flags(given, 7), in36);
  }
}

TEST(Flags, TheNativeSpellingWins) {
  const Flags both{{"corrupt-check-time", "1h"},
                   {"experimental-corrupt-check-time", "2h"},
                   {"experimental-enable-lease-checkpoint", "false"},
                   {"feature-gates", "LeaseCheckpoint=true"}};
  EXPECT_EQ(translate_flags(both, 5),
            (Flags{{"experimental-corrupt-check-time", "2h"}, {"experimental-enable-lease-checkpoint", "false"}}));
  EXPECT_EQ(translate_flags(both, 7), (Flags{{"corrupt-check-time", "1h"}, {"feature-gates", "LeaseCheckpoint=true"}}));
}

TEST(Flags, WhatHasNoCounterpartIsLeftForEtcdToRefuse) {
  const Flags unknown{{"enable-v2", "true"}, {"experimental-novelty", "1"}, {"feature-gates", "Novelty=true"}};
  for (const int minor : {4, 5, 6, 7}) EXPECT_EQ(translate_flags(unknown, minor), unknown);
}

TEST(Flags, RetiredOnesAreReplacedOrDropped) {
  const Flags old{{"debug", "true"}, {"enable-v2", "false"}};
  EXPECT_EQ(translate_flags(old, 4), old);
  EXPECT_EQ(translate_flags(old, 5), (Flags{{"enable-v2", "false"}, {"log-level", "debug"}}));
  EXPECT_EQ(translate_flags(old, 6), (Flags{{"log-level", "debug"}}));
}

TEST(Flags, ASettingIsFoundInAnySpelling) {
  const Flags old{{"experimental-initial-corrupt-check", "true"},
                  {"experimental-watch-progress-notify-interval", "5s"}};
  EXPECT_TRUE(has_settings_of(old, {"feature-gates", "InitialCorruptCheck=true"}));
  EXPECT_TRUE(has_settings_of(old, {"watch-progress-notify-interval", "9s"}));
  EXPECT_FALSE(has_settings_of(old, {"feature-gates", "InitialCorruptCheck=true,Novelty=true"}));
  EXPECT_FALSE(has_settings_of(old, {"snapshot-count", "1"}));
  const Flags gates{{"feature-gates", "Novelty=true, InitialCorruptCheck=false"}};
  EXPECT_TRUE(has_settings_of(gates, {"experimental-initial-corrupt-check", "true"}));
  EXPECT_FALSE(has_settings_of(gates, {"feature-gates", "LeaseCheckpoint=true"}));
}

}  // namespace
}  // namespace quorate::api
