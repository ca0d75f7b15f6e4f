#include <gtest/gtest.h>

#include "etcd/answers.h"
#include "etcd/flags.h"

namespace quorate::etcd {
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
    EXPECT_EQ(translate_flags(given, {3, 4}), in34);
    EXPECT_EQ(translate_flags(given, {3, 5}), in35);
    EXPECT_EQ(translate_flags(given, {3, 6}), in36);
    EXPECT_EQ(translate_flags(given, {3, 7}), in36);
  }
}

TEST(Flags, TheNativeSpellingWins) {
  const Flags both{{"corrupt-check-time", "1h"},
                   {"experimental-corrupt-check-time", "2h"},
                   {"experimental-enable-lease-checkpoint", "false"},
                   {"feature-gates", "LeaseCheckpoint=true"}};
  EXPECT_EQ(translate_flags(both, {3, 5}),
            (Flags{{"experimental-corrupt-check-time", "2h"}, {"experimental-enable-lease-checkpoint", "false"}}));
  EXPECT_EQ(translate_flags(both, {3, 7}),
            (Flags{{"corrupt-check-time", "1h"}, {"feature-gates", "LeaseCheckpoint=true"}}));
}

TEST(Flags, WhatHasNoCounterpartIsLeftForEtcdToRefuse) {
  const Flags unknown{{"enable-v2", "true"}, {"experimental-novelty", "1"}, {"feature-gates", "Novelty=true"}};
  for (const int minor : {4, 5, 6, 7}) EXPECT_EQ(translate_flags(unknown, {3, minor}), unknown);
}

TEST(Flags, RetiredOnesAreReplacedOrDropped) {
  const Flags old{{"debug", "true"}, {"enable-v2", "false"}};
  EXPECT_EQ(translate_flags(old, {3, 4}), old);
  EXPECT_EQ(translate_flags(old, {3, 5}), (Flags{{"enable-v2", "false"}, {"log-level", "debug"}}));
  EXPECT_EQ(translate_flags(old, {3, 6}), (Flags{{"log-level", "debug"}}));
}

TEST(Version, IsFoundInTheBanner) {
  EXPECT_EQ(version_in_banner("etcd Version: 3.7.0-rc.1\nGit SHA: 1\n"), "3.7.0-rc.1");
  EXPECT_EQ(version_in_banner("etcd Version: unknown\n"), std::nullopt);
  EXPECT_LT(parse_series("3.9").value(), parse_series("3.10.1").value());
  EXPECT_FALSE(parse_series("3"));
}

TEST(Answers, AlarmsAreReadFromAStatus) {
  EXPECT_EQ(parse_alarm("memberID:18446744073709551615 alarm:NOSPACE "), (Alarm{~0ULL, Alarm::Kind::NoSpace}));
  EXPECT_EQ(parse_alarm("alarm:CORRUPT "), (Alarm{0, Alarm::Kind::Corrupt}));
  EXPECT_FALSE(parse_alarm("etcdserver: no leader"));
}

TEST(Answers, ConnectedPeersAreReadFromMetrics) {
  EXPECT_EQ(parse_connected_peers("# TYPE etcd_network_active_peers gauge\n"
                                  "etcd_network_active_peers{Local=\"a\",Remote=\"1f\"} 1\n"
                                  "etcd_network_active_peers{Local=\"a\",Remote=\"c\"} 0\n"),
            std::set<uint64_t>{0x1f});
}

}  // namespace
}  // namespace quorate::etcd
