#include "kube/store.h"

#include <charconv>

#include "base/time.h"

namespace quorate::kube {
namespace {

// For an object that the watch does not hold, nothing tells whether its events are past or still to come.
constexpr Duration kLongestLag = 10min;

}  // namespace

uint64_t parse_version(std::string_view resource_version) {
  uint64_t version = 0;
  const auto [end, error] = std::from_chars(resource_version.begin(), resource_version.end(), version);
  return error == std::errc() && end == resource_version.end() ? version : 0;
}

std::optional<Store::Entry> Store::extract(const Ref& ref) {
  auto node = watched_.extract(ref);
  if (!node) return std::nullopt;
  index_.erase({node.mapped().index_key, ref});
  return std::move(node.mapped());
}

std::optional<Store::Entry> Store::put(const Ref& ref, Entry entry) {
  std::optional<Entry> before = extract(ref);
  entry.listing = listing_;
  if (!entry.index_key.empty()) index_.emplace(entry.index_key, ref);
  watched_.emplace(ref, std::move(entry));
  return before;
}

std::optional<Store::Entry> Store::erase(const Ref& ref) {
  std::optional<Entry> before = extract(ref);
  if (!before) return before;
  const auto ours = remembered_.find(ref);
  const bool is_remembered = ours != remembered_.end() && ours->second.uid == before->uid;
  if (!is_remembered) forgotten_.erase(before->uid);
  return before;
}

void Store::advance(uint64_t version, Instant now) {
  version_ = version;
  std::erase_if(remembered_, [&](const auto& item) { return item.second.version <= version; });
  std::erase_if(forgotten_, [&](const auto& item) {
    if (now - item.second.since < kLongestLag) return false;
    const auto held = watched_.find(item.second.ref);
    return held == watched_.end() || held->second.uid != item.first;
  });
}

std::vector<Store::Entry> Store::end_list(uint64_t version, Instant now) {
  std::vector<Entry> gone;
  std::erase_if(remembered_, [&](const auto& item) {
    const auto& [ref, ours] = item;
    // A list has every write from before it began, even if a restore of the API server has turned the versions back.
    const bool is_covered = ours.listing != listing_ || ours.version <= version;
    // What came and went while nothing was watching gets no event, though its writer believes in it.
    const auto held = watched_.find(ref);
    const bool was_seen = held != watched_.end() && held->second.uid == ours.uid;
    if (is_covered && !was_seen && !forgotten_.contains(ours.uid)) gone.push_back(ours);
    return is_covered;
  });
  std::vector<Ref> missing;
  for (const auto& [ref, entry] : watched_) {
    if (entry.listing != listing_) missing.push_back(ref);
  }
  gone.reserve(gone.size() + missing.size());
  for (const Ref& ref : missing) gone.push_back(*erase(ref));
  advance(version, now);
  return gone;
}

void Store::remember(const Ref& ref, Entry entry) {
  if (entry.version <= version_ || forgotten_.contains(entry.uid)) return;
  entry.listing = listing_;
  Entry& ours = remembered_[ref];
  if (entry.version > ours.version) ours = std::move(entry);
}

void Store::forget(const Ref& ref, const std::string& uid, Instant now) { forgotten_[uid] = {ref, now}; }

const Store::Entry* Store::get(const Ref& ref) const {
  const Entry* newest = nullptr;
  for (const auto* layer : {&watched_, &remembered_}) {
    const auto found = layer->find(ref);
    if (found != layer->end() && (newest == nullptr || found->second.version > newest->version))
      newest = &found->second;
  }
  return newest == nullptr || forgotten_.contains(newest->uid) ? nullptr : newest;
}

std::vector<const Store::Entry*> Store::find(std::string_view index_key) const {
  if (index_key.empty()) return {};
  std::set<Ref> candidates;
  for (auto at = index_.lower_bound({std::string(index_key), {}}); at != index_.end() && at->first == index_key; ++at) {
    candidates.insert(at->second);
  }
  for (const auto& [ref, entry] : remembered_) {
    if (entry.index_key == index_key) candidates.insert(ref);
  }
  std::vector<const Entry*> found;
  for (const Ref& ref : candidates) {
    const Entry* entry = get(ref);
    if (entry != nullptr && entry->index_key == index_key) found.push_back(entry);
  }
  return found;
}

std::vector<Ref> Store::refs() const {
  std::set<Ref> visible;
  for (const auto* layer : {&watched_, &remembered_}) {
    for (const auto& [ref, entry] : *layer) {
      if (get(ref) != nullptr) visible.insert(ref);
    }
  }
  return {visible.begin(), visible.end()};
}

}  // namespace quorate::kube
