#include "lib/kube/store.h"

namespace quorate::kube {

std::optional<Store::Entry> Store::erase(const Ref& ref) {
  auto node = entries_.extract(ref);
  if (!node) return std::nullopt;
  index_.erase({node.mapped().index_key, ref});
  return std::move(node.mapped());
}

std::optional<Store::Entry> Store::put(const Ref& ref, Entry entry) {
  std::optional<Entry> before = erase(ref);
  entry.listing = listing_;
  if (!entry.index_key.empty()) index_.emplace(entry.index_key, ref);
  entries_.emplace(ref, std::move(entry));
  return before;
}

std::vector<Store::Entry> Store::end_list() {
  std::vector<Entry> gone;
  for (const Ref& ref : refs()) {
    if (entries_.at(ref).listing != listing_) gone.push_back(*erase(ref));
  }
  return gone;
}

const Store::Entry* Store::get(const Ref& ref) const {
  const auto found = entries_.find(ref);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<const Store::Entry*> Store::find(std::string_view index_key) const {
  std::vector<const Entry*> found;
  for (auto at = index_.lower_bound({std::string(index_key), {}}); at != index_.end() && at->first == index_key; ++at) {
    found.push_back(get(at->second));
  }
  return found;
}

std::vector<Ref> Store::refs() const {
  std::vector<Ref> all;
  all.reserve(entries_.size());
  for (const auto& [ref, entry] : entries_) all.push_back(ref);
  return all;
}

}  // namespace quorate::kube
