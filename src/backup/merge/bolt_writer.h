#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backup/merge/bolt_layout.h"
#include "backup/merge/bolt_reader.h"

namespace quorate::merge {

// Writes a fresh bbolt file from front to back, one bucket after another, holding a page for each level of the tree.
class BoltWriter {
 public:
  // The file must be empty.
  static Result<BoltWriter> begin(File& file);
  // Goes on at the end of `file`, which holds `database`, with the last rows of `bucket` under way. Other buckets stay
  // unless they are written again. Until finish(), bbolt finds the database as it was.
  static Result<BoltWriter> resume(File& file, const BoltReader& database, const std::string& bucket);

  // Adds a row to the bucket under way. Keys must rise.
  Status put(std::string_view key, std::string_view value) { return add_row(key, value, false); }
  // Names the bucket of the rows put since the last call. Buckets may come in any order.
  Status end_bucket(const std::string& name);
  void drop_bucket(const std::string& name) { buckets_.erase(name); }
  Status finish();

 private:
  using Child = BoltReader::Child;

  explicit BoltWriter(File& file) : file_(&file) {}

  Status add_row(std::string_view key, std::string_view value, bool is_bucket);
  Status write_leaf();
  Status add_child(size_t level, Child child);
  Status write_branch(size_t level, size_t count);
  Result<uint64_t> write_node(bolt::PageKind kind, std::string_view elements, std::string_view content);
  Result<uint64_t> end_tree();

  File* file_;
  std::vector<bolt::LeafElement> rows_;  // of the leaf under way, with positions in content_
  std::string content_;
  std::deque<std::vector<Child>> levels_;       // the nodes that have no parent yet, leaves first
  std::map<std::string, std::string> buckets_;  // the rows of the root tree
  bool is_resumed_ = false;
};

}  // namespace quorate::merge
