#include "backup/merge/last_pass.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

namespace quorate::merge {
namespace {

constexpr int64_t kRanges = 400;
constexpr int64_t kRangeSize = 30'001;

std::string content_of_range(int64_t number) { return std::string(kRangeSize, static_cast<char>(1 + number % 250)); }

// Reads every range, in an order that has nothing to do with the file's. Returns how much is freed, in percent.
int64_t read_all_ranges(File& file) {
  std::vector<int64_t> numbers(kRanges);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const int64_t number : numbers) EXPECT_TRUE(file.append(content_of_range(number)));
  EXPECT_TRUE(file.flush());
  std::seed_seq seed{1};
  std::ranges::shuffle(numbers, std::mt19937(seed));
  LastPass pass(file);
  for (const int64_t number : numbers) pass.expect(number * kRangeSize, kRangeSize);
  pass.free_the_rest();
  for (const int64_t number : numbers)
    EXPECT_TRUE(*pass.read(number * kRangeSize, kRangeSize) == content_of_range(number));
  std::string all(file.size(), 'x');
  EXPECT_TRUE(file.read(0, all));
  return std::ranges::count(all, '\0') * 100 / file.size();
}

TEST(LastPass, FreesAScratchFileOnlyWhereItHasBeenRead) {
  auto file = File::scratch(testing::TempDir());
  EXPECT_GT(read_all_ranges(*file), 90);
}

TEST(LastPass, LeavesAUsersFileAsItIs) {
  const std::string path = testing::TempDir() + "/last-pass.db";
  auto file = File::create(path);
  EXPECT_EQ(read_all_ranges(*file), 0);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace quorate::merge
