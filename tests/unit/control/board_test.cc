#include "control/board.h"

#include <gtest/gtest.h>

#include "control/protocol.h"

namespace quorate::control {
namespace {

TEST(Board, CountersAreAnnouncedRarelyAndAllElseAtOnce) {
  const Board::Instant start(1h);
  Board board;
  board.post({.volume_id = "a"}, start);
  EXPECT_TRUE(board.await(0, 0ms));

  board.post({.volume_id = "a", .revision = 2}, start + 1s);
  EXPECT_FALSE(board.await(1, 0ms));
  EXPECT_EQ(board.read().report.revision, 2);
  board.post({.volume_id = "a", .revision = 2}, start + Board::kCounterInterval);
  EXPECT_TRUE(board.await(1, 0ms));

  board.post({.volume_id = "a", .term = 2, .revision = 2}, start + Board::kCounterInterval);
  EXPECT_TRUE(board.await(2, 0ms));
  board.post({.volume_id = "a", .term = 2, .revision = 2}, start + 1h);
  EXPECT_FALSE(board.await(3, 0ms));
}

TEST(Proof, CoversTheTokenTheNonceAndTheCertificate) {
  const std::string proof = prove("token", "nonce", "certificate");
  EXPECT_EQ(proof, prove("token\n", "nonce", "certificate"));
  EXPECT_NE(proof, prove("other", "nonce", "certificate"));
  EXPECT_NE(proof, prove("token", "other", "certificate"));
  EXPECT_NE(proof, prove("token", "nonce", "other"));
}

}  // namespace
}  // namespace quorate::control
