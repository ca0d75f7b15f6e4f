#include "backup/merge/index.h"

#include <algorithm>
#include <tuple>

namespace quorate::merge {
namespace {

bool is_earlier(const Index::Entry& left, const Index::Entry& right) {
  return std::tie(left.revision, left.sub) < std::tie(right.revision, right.sub);
}

}  // namespace

uint32_t& Index::slot_of(const Fingerprint& key) {
  const size_t mask = slots_.size() - 1;
  size_t place = key[0] & mask;
  while (slots_[place] != 0 && entries_[slots_[place] - 1].key != key) place = (place + 1) & mask;
  return slots_[place];
}

bool Index::offer(const Entry& entry) {
  uint32_t& slot = slot_of(entry.key);
  if (slot != 0) {
    Entry& known = entries_[slot - 1];
    if (!is_earlier(known, entry)) return false;
    known = entry;
    return true;
  }
  entries_.push_back(entry);
  slot = entries_.size();
  if (entries_.size() * 2 > slots_.size()) {
    slots_ = std::vector<uint32_t>(slots_.size() * 2);
    uint32_t number = 0;
    for (const Entry& known : entries_) slot_of(known.key) = ++number;
  }
  return true;
}

std::deque<Index::Entry> Index::take_live() && {
  slots_ = std::vector<uint32_t>();
  std::erase_if(entries_, [](const Entry& entry) { return entry.size == 0; });
  std::sort(entries_.begin(), entries_.end(), is_earlier);
  return std::move(entries_);
}

}  // namespace quorate::merge
