#pragma once

#include <future>
#include <vector>

namespace quorate::operate {

// Calls work(index) for each index below `count`, side by side, and returns when all have.
template <typename Work>
void concurrently(size_t count, const Work& work) {
  std::vector<std::future<void>> others;
  for (size_t index = 1; index < count; ++index) others.push_back(std::async(std::launch::async, work, index));
  if (count > 0) work(size_t{0});
  for (std::future<void>& other : others) other.get();
}

}  // namespace quorate::operate
