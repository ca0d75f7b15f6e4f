#include <gtest/gtest.h>

#include "agent/protocol/protocol.h"
#include "agent/protocol/report_publisher.h"

namespace quorate::protocol {
namespace {

TEST(ReportPublisher, CountersAreAnnouncedRarelyAndAllElseAtOnce) {
  const ReportPublisher::Instant start(1h);
  ReportPublisher publisher;
  publisher.post({.volume_id = "a"}, start);
  EXPECT_TRUE(publisher.await(0, 0ms));

  publisher.post({.volume_id = "a", .revision = 2}, start + 1s);
  EXPECT_FALSE(publisher.await(1, 0ms));
  EXPECT_EQ(publisher.read().report.revision, 2);
  publisher.post({.volume_id = "a", .revision = 2}, start + ReportPublisher::kCounterInterval);
  EXPECT_TRUE(publisher.await(1, 0ms));

  publisher.post({.volume_id = "a", .term = 2, .revision = 2}, start + ReportPublisher::kCounterInterval);
  EXPECT_TRUE(publisher.await(2, 0ms));
  publisher.post({.volume_id = "a", .term = 2, .revision = 2}, start + 1h);
  EXPECT_FALSE(publisher.await(3, 0ms));
}

TEST(Proof, CoversTheTokenTheNonceAndTheCertificate) {
  const std::string proof = prove("token", "nonce", "certificate");
  EXPECT_EQ(proof, prove("token\n", "nonce", "certificate"));
  EXPECT_NE(proof, prove("other", "nonce", "certificate"));
  EXPECT_NE(proof, prove("token", "other", "certificate"));
  EXPECT_NE(proof, prove("token", "nonce", "other"));
}

}  // namespace
}  // namespace quorate::protocol
