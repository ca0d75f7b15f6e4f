#include "backup/merge/bolt_writer.h"

#include <array>

namespace quorate::merge {
namespace {

using bolt::bytes_of;
using bolt::kElementSize;
using bolt::PageHeader;
using bolt::PageKind;

constexpr size_t kPageSize = 4096;
constexpr std::array<char, kPageSize> kBlankPage{};
constexpr uint64_t kFreelistPage = 2;
// With this many revisions as keys, and one more, a branch fills a page.
constexpr size_t kChildrenPerBranch = 120;
// bbolt panics when it rebalances under a branch that has fewer.
constexpr size_t kFewestElements = 2;

size_t pages_for(size_t bytes) { return (bytes + kPageSize - 1) / kPageSize; }

}  // namespace

Result<BoltWriter> BoltWriter::begin(File& file) {
  for (uint64_t page = 0; page < kFreelistPage; ++page) QUORATE_TRY(file.append({kBlankPage.data(), kPageSize}));
  BoltWriter writer(file);
  QUORATE_TRY(writer.write_node(PageKind::Freelist, "", ""));
  return writer;
}

Result<BoltWriter> BoltWriter::resume(File& file, const BoltReader& database, const std::string& bucket) {
  if (database.page_size() != kPageSize)
    return Error{Code::UnknownFormat, "", "its database has another page size than Quorate writes"};
  BoltWriter writer(file);
  writer.is_resumed_ = true;
  for (const auto& [name, tree] : database.buckets())
    writer.buckets_[name] = std::string(bytes_of(bolt::BucketHeader{tree.root, 0})) + tree.inline_leaf;
  std::vector<std::pair<std::string, std::string>> last_rows;
  auto edge = database.visit_last_leaf(bucket, [&](const BoltReader::Row& row) {
    last_rows.emplace_back(row.key, row.value);
    return Status();
  });
  QUORATE_TRY(edge);
  writer.levels_.assign(edge->rbegin(), edge->rend());
  for (const auto& [key, value] : last_rows) QUORATE_TRY(writer.put(key, value));
  return writer;
}

Status BoltWriter::add_row(std::string_view key, std::string_view value, bool is_bucket) {
  const size_t used = sizeof(PageHeader) + rows_.size() * kElementSize + content_.size();
  const bool fits = pages_for(used + kElementSize + key.size() + value.size()) == pages_for(used);
  if (!fits && rows_.size() >= kFewestElements) QUORATE_TRY(write_leaf());
  rows_.push_back({.is_bucket = is_bucket ? 1U : 0U,
                   .position = static_cast<uint32_t>(content_.size()),
                   .key_size = static_cast<uint32_t>(key.size()),
                   .value_size = static_cast<uint32_t>(value.size())});
  content_.append(key).append(value);
  return {};
}

Status BoltWriter::write_leaf() {
  for (size_t index = 0; index < rows_.size(); ++index) rows_[index].position += (rows_.size() - index) * kElementSize;
  const auto page =
      write_node(PageKind::Leaf, {reinterpret_cast<const char*>(rows_.data()), rows_.size() * kElementSize}, content_);
  QUORATE_TRY(page);
  Child leaf{content_.substr(0, rows_.empty() ? 0 : rows_.front().key_size), *page};
  rows_.clear();
  content_.clear();
  return add_child(0, std::move(leaf));
}

Status BoltWriter::add_child(size_t level, Child child) {
  if (level == levels_.size()) levels_.emplace_back();
  levels_[level].push_back(std::move(child));
  // Some stay behind, so that the level's last branch has enough.
  if (levels_[level].size() < kChildrenPerBranch + kFewestElements) return {};
  return write_branch(level, kChildrenPerBranch);
}

Status BoltWriter::write_branch(size_t level, size_t count) {
  std::vector<Child>& children = levels_[level];
  std::string elements;
  std::string keys;
  for (size_t index = 0; index < count; ++index) {
    const Child& child = children[index];
    elements += bytes_of(bolt::BranchElement{static_cast<uint32_t>((count - index) * kElementSize + keys.size()),
                                             static_cast<uint32_t>(child.first_key.size()), child.page});
    keys += child.first_key;
  }
  const auto page = write_node(PageKind::Branch, elements, keys);
  QUORATE_TRY(page);
  Child branch{std::move(children.front().first_key), *page};
  children.erase(children.begin(), children.begin() + static_cast<ptrdiff_t>(count));
  return add_child(level + 1, std::move(branch));
}

Result<uint64_t> BoltWriter::write_node(PageKind kind, std::string_view elements, std::string_view content) {
  const size_t size = sizeof(PageHeader) + elements.size() + content.size();
  const PageHeader header{.id = file_->size() / kPageSize,
                          .kind = kind,
                          .count = static_cast<uint16_t>(elements.size() / kElementSize),
                          .overflow = static_cast<uint32_t>(pages_for(size) - 1)};
  const std::string_view padding(kBlankPage.data(), pages_for(size) * kPageSize - size);
  for (const std::string_view part : {bytes_of(header), elements, content, padding}) QUORATE_TRY(file_->append(part));
  return header.id;
}

Result<uint64_t> BoltWriter::end_tree() {
  QUORATE_TRY(write_leaf());
  size_t level = 0;
  for (; level + 1 < levels_.size() || levels_[level].size() > 1; ++level)
    QUORATE_TRY(write_branch(level, levels_[level].size()));
  const uint64_t root = levels_[level].front().page;
  levels_.clear();
  return root;
}

Status BoltWriter::end_bucket(const std::string& name) {
  const auto root = end_tree();
  QUORATE_TRY(root);
  buckets_[name] = bytes_of(bolt::BucketHeader{*root, 0});
  return {};
}

Status BoltWriter::finish() {
  for (const auto& [name, bucket] : buckets_) QUORATE_TRY(add_row(name, bucket, true));
  const auto root = end_tree();
  QUORATE_TRY(root);
  QUORATE_TRY(file_->flush());
  // No meta page may lead to pages that a power cut loses.
  if (is_resumed_) QUORATE_TRY(file_->sync());
  for (uint64_t page = 0; page < kFreelistPage; ++page) {
    bolt::Meta meta{.magic = bolt::kMagic,
                    .version = bolt::kVersion,
                    .page_size = kPageSize,
                    .buckets = {*root, 0},
                    .freelist = is_resumed_ ? bolt::kNoFreelist : kFreelistPage,
                    .pages = file_->size() / kPageSize,
                    .transaction = page};
    meta.checksum = bolt::checksum_of(meta);
    const std::string head = std::string(bytes_of(PageHeader{page, PageKind::Meta, 0, 0})).append(bytes_of(meta));
    QUORATE_TRY(file_->overwrite(static_cast<int64_t>(page * kPageSize), head));
  }
  return is_resumed_ ? file_->sync() : Status();
}

}  // namespace quorate::merge
