#include "lib/base/printable.h"

#include <gtest/gtest.h>

#include "lib/base/scrape.h"

namespace quorate {
namespace {

TEST(Printable, KeepsTextEscapesTheRestAndCanBeTypedBack) {
  EXPECT_EQ(printable("/日本/é"), "/日本/é");
  // An escape, a C1 control, a turn of the writing's direction, and half a letter.
  EXPECT_EQ(printable("\x1b|\xc2\x9b|\xe2\x80\x8f|\xe6\x97|\\"), R"(\x1b|\xc2\x9b|\xe2\x80\x8f|\xe6\x97|\x5c)");
  EXPECT_EQ(printable_lines("a\\n\n\tb\r"), "a\\n\n\tb\\x0d");
  std::string every = R"(\x41)";
  for (int byte = 0; byte < 256; ++byte) every += static_cast<char>(byte);
  EXPECT_EQ(from_printable(printable(every)), every);
  EXPECT_EQ(from_printable(R"(C:\xyz\x4)"), R"(C:\xyz\x4)");
}

TEST(Fit, LeavesOutTheMiddleAndCountsColumns) {
  EXPECT_EQ(fit("/registry/pods/web", 18), "/registry/pods/web");
  EXPECT_EQ(fit("/registry/pods/web", 11), "/reg.../web");
  EXPECT_EQ(fit("日本語日本語日本語", 12), "日本...本語");
  for (size_t width = 3; width < 18; ++width) EXPECT_LE(width_of(fit("日本語a日本語日本語", width)), width);
}

TEST(Scrape, TellsQuantilesOfWhatHasComeSince) {
  const metrics::Scrape before(
      "# HELP t\nt_bucket{To=\"a\",le=\"0.1\"} 1000\nt_bucket{To=\"a\",le=\"1\"} 1000\nt_count{To=\"a\"} 1000\n");
  const metrics::Scrape after(
      "t_bucket{To=\"a\",le=\"0.1\"} 1000\nt_bucket{To=\"a\",le=\"1\"} 1.005e+03\nt_count{To=\"a\"} 1005\n");
  EXPECT_EQ(after.quantile("t", 0.99), 0.1);
  EXPECT_EQ(after.since(before).quantile("t", 0.99, "To=\"a\""), 1);
  EXPECT_EQ(after.quantile("t", 0.99, "To=\"b\""), std::nullopt);
  EXPECT_EQ(before.since(after).sum("t_count"), 1000);
}

}  // namespace
}  // namespace quorate
