#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <thread>

#include "agent/protocol/fencing_tokens.h"

namespace quorate::protocol {
namespace {

TEST(FencingTokens, ALookWaitsForTheEffectOfACallThatWasLetIn) {
  FencingTokens looks;
  const uint64_t first = looks.begin(0s);
  std::promise<void> has_entered;
  std::atomic<bool> has_effect = false;
  const std::jthread caller([&] {
    EXPECT_TRUE(looks.admit(first, [&] {
      has_entered.set_value();
      while (looks.admit(first, [] { return Status(); })) std::this_thread::yield();
      has_effect = true;
      return Status();
    }));
  });
  has_entered.get_future().wait();
  looks.begin(1h);
  EXPECT_TRUE(has_effect);
}

TEST(FencingTokens, ALongCallDoesNotKeepAnyoneFromLooking) {
  FencingTokens looks;
  uint64_t look = 0;
  EXPECT_TRUE(looks.admit(std::nullopt, [&] {
    look = looks.begin(1ms);
    return Status();
  }));
  EXPECT_TRUE(looks.admit(look, [] { return Status(); }));
}

}  // namespace
}  // namespace quorate::protocol
