#include <gtest/gtest.h>

#include "lib/etcd/answers.h"
#include "lib/etcd/version.h"

namespace quorate::etcd {
namespace {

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
