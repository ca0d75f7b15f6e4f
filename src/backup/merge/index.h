#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

namespace quorate::merge {

// Where the newest version of each key is, in about 50 bytes a key however long the key is.
class Index {
 public:
  // 128 bits of a salted SHA-256 stand for the key.
  using Fingerprint = std::array<uint64_t, 2>;

  struct Entry {
    Fingerprint key{};
    int64_t revision = 0;
    int64_t offset = 0;
    uint32_t sub = 0;
    uint32_t size = 0;  // 0 for a deletion

    [[nodiscard]] bool is_before(const Entry& other) const {
      return revision != other.revision ? revision < other.revision : sub < other.sub;
    }
  };

  // Keeps the entry unless the same or a later version of its key is known, and tells which.
  bool offer(const Entry& entry);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool has_later(const Entry& entry) const;
  // The numbers of the entries that are no deletions, by revision.
  [[nodiscard]] std::vector<uint32_t> live() const;
  [[nodiscard]] const Entry& operator[](uint32_t number) const { return entries_[number]; }

 private:
  [[nodiscard]] size_t slot_of(const Fingerprint& key) const;

  // A deque grows without a copy, which would double the peak.
  std::deque<Entry> entries_;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(1024);  // open addressing: an entry's number from 1, or 0
};

}  // namespace quorate::merge
