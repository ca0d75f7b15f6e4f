#pragma once

#include <vector>

#include "backup/merge/file.h"

namespace quorate::merge {

// Reads ranges of a file, each once. Of a scratch file, what is no longer needed goes back to the file system.
class LastPass {
 public:
  explicit LastPass(const File& file);

  // For every range, before the first is read.
  void expect(int64_t offset, int64_t size);
  // Once all are expected.
  void free_the_rest();
  // The result lasts until the next call.
  Result<std::string_view> read(int64_t offset, int64_t size);

 private:
  void free_spent_chunks();

  const File& file_;
  std::vector<uint32_t> unread_;  // for each chunk of the file, the ranges in it that are yet to be read
  std::vector<int64_t> spent_;    // chunks that are yet to be freed
  int64_t start_ = 0;
  std::string bytes_;
};

}  // namespace quorate::merge
