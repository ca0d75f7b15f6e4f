#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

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

  struct Child {
    std::string first_key;
    uint64_t page = 0;
  };
  // The way to a bucket's last row: the children of each branch on it, but for the one that is taken, from the root
  // down.
  using Edge = std::vector<std::vector<Child>>;

  static constexpr size_t kHeadSize = 80;
  // The size of the database that begins with these kHeadSize bytes.
  static Result<int64_t> declared_size(std::string_view head);

  static Result<BoltReader> open(File file);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::map<std::string, Bucket>& buckets() const { return buckets_; }
  // In the order of the keys. A bucket that is absent has no rows.
  Status visit(const std::string& bucket, const RowVisitor& visitor) const;
  // Visits the rows of the bucket's last leaf.
  Result<Edge> visit_last_leaf(const std::string& bucket, const RowVisitor& visitor) const;
  [[nodiscard]] uint64_t page_size() const { return page_size_; }
  // Without what the file has beyond its last page.
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(pages_ * page_size_); }

 private:
  class Walk;

  BoltReader(File file, uint64_t page_size, uint64_t pages)
      : file_(std::move(file)), page_size_(page_size), pages_(pages) {}

  File file_;
  uint64_t page_size_;
  uint64_t pages_;
  std::map<std::string, Bucket> buckets_;
};

// For a bucket that is small.
Result<std::map<std::string, std::string>> read_bucket(const BoltReader& database, const std::string& name);

}  // namespace quorate::merge
