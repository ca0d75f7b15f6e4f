#include "cli/line_diff.h"

#include <gtest/gtest.h>

namespace quorate::cli {
namespace {

TEST(LineDiff, EqualTextsHaveNoHunk) { EXPECT_EQ(unified_diff("a\nb\n", "a\nb\n"), ""); }

TEST(LineDiff, ANewOrDeletedTextIsShownWhole) {
  EXPECT_EQ(unified_diff("", "a\nb\n"), "@@ -0,0 +1,2 @@\n+a\n+b\n");
  EXPECT_EQ(unified_diff("a\nb\n", ""), "@@ -1,2 +0,0 @@\n-a\n-b\n");
}

TEST(LineDiff, ChangesFarApartGetAHunkEach) {
  EXPECT_EQ(unified_diff("x\n1\n2\n3\n4\n5\n6\n7\n", "y\n1\n2\n3\n4\n5\n6\n7\nz\n"),
            "@@ -1,4 +1,4 @@\n-x\n+y\n 1\n 2\n 3\n@@ -6,3 +6,4 @@\n 5\n 6\n 7\n+z\n");
}

}  // namespace
}  // namespace quorate::cli
