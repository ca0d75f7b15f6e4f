#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// How bbolt lays out a file: two meta pages, then B+ trees. The leaves of the root tree name the buckets' trees.
namespace quorate::merge::bolt {

static_assert(std::endian::native == std::endian::little, "bbolt writes in the byte order of the machine");

inline constexpr uint32_t kMagic = 0xED0CDAED;
inline constexpr uint32_t kVersion = 2;

// In place of the freelist's page. bbolt then finds the free pages itself, as it always does for etcd.
inline constexpr uint64_t kNoFreelist = ~uint64_t{0};

enum class PageKind : uint16_t { Branch = 0x01, Leaf = 0x02, Meta = 0x04, Freelist = 0x10 };

// The page's elements follow it, and then their keys and values.
struct PageHeader {
  uint64_t id;
  PageKind kind;
  uint16_t count;
  uint32_t overflow;  // how many further pages belong to it
};

// Positions count from the element itself.
struct BranchElement {
  uint32_t position;
  uint32_t key_size;
  uint64_t child;
};

struct LeafElement {
  uint32_t is_bucket;
  uint32_t position;
  uint32_t key_size;
  uint32_t value_size;
};

inline constexpr size_t kElementSize = 16;
static_assert(sizeof(BranchElement) == kElementSize && sizeof(LeafElement) == kElementSize);

struct BucketHeader {
  uint64_t root;  // 0 if the bucket's only leaf follows inline
  uint64_t sequence;
};

struct Meta {
  uint32_t magic;
  uint32_t version;
  uint32_t page_size;
  uint32_t flags;
  BucketHeader buckets;
  uint64_t freelist;
  uint64_t pages;
  uint64_t transaction;
  uint64_t checksum;
};

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The caller has checked the bounds.
template <typename T>
T load(std::string_view bytes, size_t offset = 0) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// FNV-1a over the fields before the checksum.
inline uint64_t checksum_of(const Meta& meta) {
  uint64_t sum = 0xcbf29ce484222325;
  for (const char byte : bytes_of(meta).substr(0, offsetof(Meta, checksum))) {
    sum = (sum ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return sum;
}

}  // namespace quorate::merge::bolt
