#include "backup/merge/index.h"

#include <algorithm>

namespace quorate::merge {

size_t Index::slot_of(const Fingerprint& key) const {
  const size_t mask = slots_.size() - 1;
  size_t place = key[0] & mask;
  while (slots_[place] != 0 && entries_[slots_[place] - 1].key != key) place = (place + 1) & mask;
  return place;
}

bool Index::offer(const Entry& entry) {
  uint32_t& slot = slots_[slot_of(entry.key)];
  if (slot != 0) {
    Entry& known = entries_[slot - 1];
    if (!known.is_before(entry)) return false;
    known = entry;
    return true;
  }
  entries_.push_back(entry);
  slot = entries_.size();
  if (entries_.size() * 2 > slots_.size()) {
    slots_ = std::vector<uint32_t>(slots_.size() * 2);
    uint32_t number = 0;
    for (const Entry& known : entries_) slots_[slot_of(known.key)] = ++number;
  }
  return true;
}

bool Index::has_later(const Entry& entry) const {
  const uint32_t slot = slots_[slot_of(entry.key)];
  return slot != 0 && entry.is_before(entries_[slot - 1]);
}

std::vector<uint32_t> Index::live() const {
  std::vector<uint32_t> numbers;
  numbers.reserve(entries_.size());
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    if (entries_[number].size != 0) numbers.push_back(number);
  }
  std::ranges::sort(numbers, [&](uint32_t left, uint32_t right) { return entries_[left].is_before(entries_[right]); });
  return numbers;
}

}  // namespace quorate::merge
