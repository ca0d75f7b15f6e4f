#include <gtest/gtest.h>

#include "agent/latency_monitor.h"
#include "lib/base/format.h"

namespace quorate::agent {
namespace {

std::string page_of_syncs(int quick, int slow) {
  return format(
      "etcd_disk_wal_fsync_duration_seconds_bucket{{le=\"0.002\"}} {0}\n"
      "etcd_disk_wal_fsync_duration_seconds_bucket{{le=\"0.256\"}} {1}\n"
      "etcd_disk_wal_fsync_duration_seconds_bucket{{le=\"+Inf\"}} {1}\n"
      "etcd_disk_wal_fsync_duration_seconds_count {1}\n",
      quick, quick + slow);
}

TEST(Latency, FourPausesInNineSamplesDoNotCountAndFiveDo) {
  RecentLatency latency;
  for (int count = 0; count < 8; ++count) latency.add(300us);
  EXPECT_EQ(latency.median(), 0ms);
  for (int count = 0; count < 4; ++count) latency.add(400ms);
  EXPECT_EQ(latency.median(), 4ms);
  latency.add(400ms);
  EXPECT_EQ(latency.median(), 512ms);
}

TEST(Latency, ADiskIsSlowOnlyTwiceInARowAndWithEnoughSyncs) {
  const auto start = net::Clock::now();
  DiskLatency disk;
  disk.note(start, page_of_syncs(100, 0));
  disk.note(start + 3s, page_of_syncs(200, 0));
  disk.note(start + 6s, page_of_syncs(200, 10));
  EXPECT_EQ(disk.median(start + 6s), 4ms);
  disk.note(start + 9s, page_of_syncs(200, 12));
  EXPECT_EQ(disk.median(start + 9s), 4ms);
  disk.note(start + 12s, page_of_syncs(200, 20));
  EXPECT_EQ(disk.median(start + 12s), 256ms);
  // With no writes, nothing says that it still is.
  EXPECT_EQ(disk.median(start + 1min), 0ms);
}

}  // namespace
}  // namespace quorate::agent
