#include "backup/merge/bolt_reader.h"

#include <algorithm>
#include <array>

#include "backup/merge/bolt_layout.h"
#include "lib/base/format.h"

namespace quorate::merge {
namespace {

using bolt::kElementSize;
using bolt::load;
using bolt::PageHeader;

constexpr int kDeepestTree = 32;
constexpr size_t kMostBuckets = 1000;
constexpr size_t kLongestKey = 32768;  // as in bbolt
constexpr uint64_t kMostPages = uint64_t{1} << 36;
// A leaf holds a few values at most when they are large, and etcd's are at most some megabytes.
constexpr uint64_t kLargestNode = uint64_t{512} << 20;

static_assert(BoltReader::kHeadSize == sizeof(PageHeader) + sizeof(bolt::Meta));

Error damaged(std::string cause) { return {Code::Damaged, "", "its database is damaged: " + std::move(cause)}; }

Result<bolt::Meta> parse_meta(std::string_view head) {
  if (head.size() < BoltReader::kHeadSize) return Error{Code::Damaged, "", "it is truncated: too short for a database"};
  const auto meta = load<bolt::Meta>(head, sizeof(PageHeader));
  if (meta.magic != bolt::kMagic) return Error{Code::UnknownFormat, "", "it is not an etcd database"};
  if (meta.checksum != bolt::checksum_of(meta)) return damaged("a meta page does not match its checksum");
  if (meta.version != bolt::kVersion) {
    return Error{Code::UnknownFormat, "", format("its database has the unknown bbolt version {}", meta.version)};
  }
  const bool sane_page = std::has_single_bit(meta.page_size) && meta.page_size >= 512 && meta.page_size <= 1 << 20;
  if (!sane_page || meta.pages > kMostPages) return damaged("a meta page gives an impossible size");
  return meta;
}

Result<bolt::Meta> read_meta(const File& file, int64_t offset) {
  std::string head(std::clamp<int64_t>(file.size() - offset, 0, BoltReader::kHeadSize), '\0');
  QUORATE_TRY(file.read(offset, head));
  return parse_meta(head);
}

}  // namespace

// One pass over one tree.
class BoltReader::Walk {
 public:
  Walk(const BoltReader& reader, const RowVisitor& visitor)
      : reader_(reader), visitor_(visitor), pages_left_(reader.pages_) {}

  Status node(uint64_t id, int depth = 0) {
    if (depth == kDeepestTree) return damaged(format("the tree loops at page {}", id));
    std::string& bytes = path_.at(depth);
    QUORATE_TRY(read_node(id, bytes));
    const auto header = load<PageHeader>(bytes);
    if (header.kind == bolt::PageKind::Leaf) return leaf(bytes, offset_of(id));
    if (header.kind != bolt::PageKind::Branch || header.count == 0 || !has_room_for_elements(bytes)) {
      return damaged(format("page {} is neither a branch nor a leaf", id));
    }
    for (size_t index = 0; index < header.count; ++index) {
      QUORATE_TRY(node(load<bolt::BranchElement>(bytes, sizeof header + index * kElementSize).child, depth + 1));
    }
    return {};
  }

  Result<Edge> last_leaf(uint64_t id) {
    Edge edge;
    for (std::string& bytes = path_.front(); std::ssize(edge) < kDeepestTree;) {
      QUORATE_TRY(read_node(id, bytes));
      const auto header = load<PageHeader>(bytes);
      if (header.kind == bolt::PageKind::Leaf) {
        QUORATE_TRY(leaf(bytes, offset_of(id)));
        return edge;
      }
      if (header.kind != bolt::PageKind::Branch || header.count == 0 || !has_room_for_elements(bytes)) break;
      std::vector<Child>& children = edge.emplace_back();
      for (size_t place = sizeof header; children.size() < header.count; place += kElementSize) {
        const auto element = load<bolt::BranchElement>(bytes, place);
        if (place + element.position + element.key_size > bytes.size())
          return damaged(format("page {} points outside itself", id));
        children.push_back({bytes.substr(place + element.position, element.key_size), element.child});
      }
      id = children.back().page;
      children.pop_back();
    }
    return damaged(format("page {} leads to no leaf", id));
  }

  Status leaf(std::string_view bytes, int64_t offset) {
    const auto flaw = [&](const char* what) { return damaged(format("the leaf at byte {} {}", offset, what)); };
    if (!has_room_for_elements(bytes)) return flaw("is too short");
    const auto header = load<PageHeader>(bytes);
    if (header.kind != bolt::PageKind::Leaf) return flaw("is not marked as one");
    size_t used = sizeof header + header.count * kElementSize;
    for (size_t index = 0; index < header.count; ++index) {
      const size_t place = sizeof header + index * kElementSize;
      const auto element = load<bolt::LeafElement>(bytes, place);
      const size_t key_start = place + element.position;
      const size_t value_start = key_start + element.key_size;
      if (value_start + element.value_size > bytes.size()) return flaw("points outside itself");
      // Rows that share their bytes would let a small file hold gigabytes.
      if (key_start < used) return flaw("has rows that overlap");
      used = value_start + element.value_size;
      if (element.key_size > kLongestKey) return flaw("has a key that is too long");
      const Row row{.key = bytes.substr(key_start, element.key_size),
                    .value = bytes.substr(value_start, element.value_size),
                    .offset = offset + static_cast<int64_t>(value_start),
                    .is_bucket = element.is_bucket != 0};
      if (row.key <= last_key_) return flaw("has keys out of order");
      last_key_ = row.key;
      QUORATE_TRY(visitor_(row));
    }
    return {};
  }

 private:
  static bool has_room_for_elements(std::string_view bytes) {
    return bytes.size() >= sizeof(PageHeader) &&
           bytes.size() >= sizeof(PageHeader) + load<PageHeader>(bytes).count * kElementSize;
  }

  [[nodiscard]] int64_t offset_of(uint64_t id) const { return static_cast<int64_t>(id * reader_.page_size_); }

  Status read_node(uint64_t id, std::string& bytes) {
    const uint64_t page_size = reader_.page_size_;
    if (id < 2 || id >= reader_.pages_) return damaged(format("page {} is outside the file", id));
    bytes.resize(page_size);
    QUORATE_TRY(reader_.file_.read(offset_of(id), bytes));
    const auto header = load<PageHeader>(bytes);
    const uint64_t pages = uint64_t{header.overflow} + 1;
    if (header.id != id || id + pages > reader_.pages_ || pages * page_size > kLargestNode) {
      return damaged(format("page {} has a wrong header", id));
    }
    // A sound tree has no page twice, so this ends any loop.
    if (pages > pages_left_) return damaged(format("the tree loops at page {}", id));
    pages_left_ -= pages;
    bytes.resize(pages * page_size);
    return reader_.file_.read(offset_of(id + 1), std::span(bytes).subspan(page_size));
  }

  const BoltReader& reader_;
  const RowVisitor& visitor_;
  uint64_t pages_left_;
  std::array<std::string, kDeepestTree> path_;
  std::string last_key_;  // bbolt has no empty key
};

Result<int64_t> BoltReader::declared_size(std::string_view head) {
  const auto meta = parse_meta(head);
  QUORATE_TRY(meta);
  return static_cast<int64_t>(meta->pages * meta->page_size);
}

Result<BoltReader> BoltReader::open(File file) {
  const auto first = read_meta(file, 0);
  QUORATE_TRY(first);
  // bbolt would fall back on the other meta page, and so lose a transaction in silence.
  const auto second = read_meta(file, first->page_size);
  if (second.failed_with(Code::UnknownFormat)) return damaged("its second meta page is unreadable");
  QUORATE_TRY(second);
  const bolt::Meta& meta = second->transaction > first->transaction ? *second : *first;
  if (const auto size = static_cast<int64_t>(meta.pages * meta.page_size); file.size() < size) {
    return Error{Code::Damaged, "",
                 format("it is truncated: {} of its database's {} bytes are there", file.size(), size)};
  }

  BoltReader reader(std::move(file), meta.page_size, meta.pages);
  const RowVisitor note_bucket = [&](const Row& row) -> Status {
    constexpr size_t kHeaderSize = sizeof(bolt::BucketHeader);
    if (!row.is_bucket || row.value.size() < kHeaderSize) return damaged("the list of buckets is unreadable");
    if (reader.buckets_.size() == kMostBuckets) return damaged(format("it has more than {} buckets", kMostBuckets));
    reader.buckets_[std::string(row.key)] = {.root = load<bolt::BucketHeader>(row.value).root,
                                             .inline_leaf = std::string(row.value.substr(kHeaderSize)),
                                             .inline_offset = row.offset + int64_t{kHeaderSize}};
    return {};
  };
  QUORATE_TRY(Walk(reader, note_bucket).node(meta.buckets.root));
  return reader;
}

Status BoltReader::visit(const std::string& bucket, const RowVisitor& visitor) const {
  const auto found = buckets_.find(bucket);
  if (found == buckets_.end()) return {};
  const Bucket& tree = found->second;
  Walk walk(*this, visitor);
  return tree.root == 0 ? walk.leaf(tree.inline_leaf, tree.inline_offset) : walk.node(tree.root);
}

Result<BoltReader::Edge> BoltReader::visit_last_leaf(const std::string& bucket, const RowVisitor& visitor) const {
  const auto found = buckets_.find(bucket);
  if (found != buckets_.end() && found->second.root != 0) return Walk(*this, visitor).last_leaf(found->second.root);
  QUORATE_TRY(visit(bucket, visitor));
  return Edge();
}

Result<std::map<std::string, std::string>> read_bucket(const BoltReader& database, const std::string& name) {
  std::map<std::string, std::string> rows;
  QUORATE_TRY(database.visit(name, [&](const BoltReader::Row& row) -> Status {
    rows.emplace(row.key, row.value);
    return {};
  }));
  return rows;
}

}  // namespace quorate::merge
