#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "backup/merge/file.h"

namespace quorate::merge {

// Reads a bbolt file and trusts nothing in it. Fails with Damaged, UnknownFormat or FileError.
class BoltReader {
 public:
  struct Row {
    std::string_view key;
    std::string_view value;
    int64_t offset = 0;  // of the value in the file
    bool is_bucket = false;
  };
  using RowVisitor = std::function<Status(const Row&)>;

  struct Bucket {
    uint64_t root = 0;
    std::string inline_leaf;  // if there is no root
    int64_t inline_offset = 0;
  };

  static constexpr size_t kHeadSize = 80;
  // The size of the database that begins with these kHeadSize bytes.
  static Result<int64_t> declared_size(std::string_view head);

  static Result<BoltReader> open(File file);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::map<std::string, Bucket>& buckets() const { return buckets_; }
  // In the order of the keys. A bucket that is absent has no rows.
  Status visit(const std::string& bucket, const RowVisitor& visitor) const;

 private:
  class Walk;

  BoltReader(File file, uint64_t page_size, uint64_t pages)
      : file_(std::move(file)), page_size_(page_size), pages_(pages) {}

  File file_;
  uint64_t page_size_;
  uint64_t pages_;
  std::map<std::string, Bucket> buckets_;
};

}  // namespace quorate::merge
