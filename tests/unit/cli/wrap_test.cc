#include "cli/wrap.h"

#include <gtest/gtest.h>

namespace quorate::cli {
namespace {

TEST(Wrap, BreaksBetweenWordsUnderTheIndent) {
  EXPECT_EQ(wrap("Ready  one two three", 14, 7), "Ready  one two\n       three");
  EXPECT_EQ(wrap("one two\nthree four", 7), "one two\nthree\nfour");
}

TEST(Wrap, LeavesLongWordsAndPipesAlone) {
  EXPECT_EQ(wrap("see s3://a-long/url", 8), "see\ns3://a-long/url");
  EXPECT_EQ(wrap("one  two three", std::string::npos), "one  two three");
}

}  // namespace
}  // namespace quorate::cli
