#include "lib/kube/packer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "lib/kube/arena.h"
#include "lib/pki/digest.h"

namespace quorate::kube {
namespace {

TEST(Packer, KeepsLittleOfAnObjectThatIsLikeTheFirst) {
  Packer packer;
  const std::string common = pki::random_hex(2000);
  const json::value first = json::object{{"name", "first"}, {"spec", common}};
  const json::value second = json::object{{"name", "second"}, {"spec", common}};
  const std::string packed_first = packer.pack(first);
  const std::string packed_second = packer.pack(second);
  EXPECT_LT(packed_second.size(), 100);
  EXPECT_EQ(packer.unpack(packed_first), first);
  EXPECT_EQ(packer.unpack(packed_second), second);
}

TEST(Packer, GivesBackWhatIsLargeDeepOrNotUtf8) {
  Packer packer;
  const json::value large = json::object{{"data", pki::random_hex(1 << 20)}};
  const json::value deep = *json::parse(std::string(200, '[') + std::string(200, ']'));
  for (const json::value& object : {large, deep, json::value("\xff"), json::value()}) {
    EXPECT_TRUE(packer.unpack(packer.pack(object), make_arena()) == object);
  }
}

TEST(Arena, ServesCopiesOnManyThreadsAndLastsAsLongAsTheLast) {
  auto original = std::make_unique<json::value>(json::object{{"name", pki::random_hex(50)}}, make_arena());
  const json::value expected(*original, boost::json::storage_ptr());
  std::vector<std::vector<json::value>> copies(4);
  std::vector<std::jthread> threads;
  threads.reserve(copies.size());
  for (auto& own : copies) threads.emplace_back([&] { own.assign(1000, *original); });
  threads.clear();
  original.reset();
  for (const auto& own : copies) EXPECT_EQ(std::ranges::count(own, expected), 1000);
}

}  // namespace
}  // namespace quorate::kube
