#include "backup/query/prefixes.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "lib/base/printable.h"

namespace quorate::query {
namespace {

constexpr size_t kCells = size_t{1} << 18;
constexpr int kDeepest = 8;
// A prefix with less than this part of both the bytes and the writes is not counted by itself.
constexpr int64_t kSmallestPart = 2000;
constexpr double kSmallestShown = 0.01;

// Shortest first. Each ends with a separator, or is a key's letters before its first digit if it has none.
template <typename Visit>
void for_each_prefix(std::string_view key, Visit visit) {
  const auto is_separator = [](char it) { return it == '/' || it == ':'; };
  int depth = 0;
  for (size_t end = 1; end < key.size() && depth < kDeepest; ++end) {
    if (!is_separator(key[end]) || (key[end] == ':' && key.starts_with(kRegistry))) continue;
    ++depth;
    if (!visit(key.substr(0, end + 1))) return;
  }
  const size_t digit = key.find_first_of("0123456789");
  if (depth == 0 && digit != std::string_view::npos && digit > 0) visit(key.substr(0, digit));
}

Figures figures_of(const Entry& entry) {
  const bool replaces = entry.previous_size > 0;
  Figures figures{.keys = static_cast<int>(entry.size > 0) - static_cast<int>(replaces),
                  .bytes = entry.size - entry.previous_size};
  if (entry.is_after_compaction) {
    figures.dead_revisions = static_cast<int>(replaces) + static_cast<int>(entry.size == 0);
    figures.dead_bytes = entry.previous_size + (entry.size == 0 ? entry.key_size : 0);
  }
  if (entry.slot < 0) return figures;
  figures.writes = figures.writes_by_slot.at(entry.slot) = 1;
  figures.growth = figures.bytes;
  return figures;
}

struct Node {
  Figures figures;
  std::map<std::string, Node, std::less<>> children;
};

// Begins with one group for all, and moves the weightiest prefix within any group into one of its own, again and again.
class Division {
 public:
  explicit Division(const Node& root) : total_(root.figures) { add("", root); }

  std::vector<Group> finish(size_t most) && {
    while (std::cmp_less(std::ranges::count_if(groups_, holds_anything), most) && !candidates_.empty()) {
      const auto best =
          std::ranges::max_element(candidates_, {}, [&](const Candidate& it) { return weight_of(it.node->figures); });
      const Candidate chosen = *best;
      candidates_.erase(best);
      groups_[chosen.group].figures.add(chosen.node->figures, -1);
      groups_[chosen.group].is_rest = true;
      add(*chosen.prefix, *chosen.node);
    }
    std::erase_if(groups_, std::not_fn(holds_anything));
    std::ranges::stable_sort(groups_, std::greater(), [&](const Group& it) { return weight_of(it.figures); });
    return std::move(groups_);
  }

 private:
  struct Candidate {
    const std::string* prefix;
    const Node* node;
    size_t group;  // that holds it now
  };

  static bool holds_anything(const Group& it) {
    return it.figures.keys > 0 || it.figures.dead_revisions > 0 || it.figures.writes > 0;
  }

  [[nodiscard]] double weight_of(const Figures& it) const {
    const auto share = [](int64_t part, int64_t whole) {
      return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
    };
    return std::max(share(it.bytes + it.dead_bytes, total_.bytes + total_.dead_bytes), share(it.writes, total_.writes));
  }

  void add(const std::string& prefix, const Node& node) {
    groups_.push_back({prefix, false, node.figures});
    // A resource's namespaces are worth telling apart. Elsewhere, many equal parts say no more than their sum.
    const bool is_always_divided = prefix.empty() || prefix.starts_with(kRegistry);
    const double least = std::max(kSmallestShown, is_always_divided ? 0 : weight_of(node.figures) / 10);
    for (const auto& [name, child] : node.children) {
      if (weight_of(child.figures) >= least) candidates_.push_back({&name, &child, groups_.size() - 1});
    }
  }

  Figures total_;
  std::vector<Group> groups_;
  std::vector<Candidate> candidates_;
};

}  // namespace

void Figures::add(const Figures& other, int64_t sign) {
  for (const auto field : {&Figures::keys, &Figures::bytes, &Figures::dead_revisions, &Figures::dead_bytes,
                           &Figures::writes, &Figures::growth})
    this->*field += sign * other.*field;
  for (size_t slot = 0; slot < kSlots && other.writes != 0; ++slot)
    writes_by_slot.at(slot) += sign * other.writes_by_slot.at(slot);
}

std::string Group::name() const {
  if (prefix.empty()) return is_rest ? "(other keys)" : "(all keys)";
  return printable(prefix) + (is_rest ? " (rest)" : "");
}

Prefixes::Prefixes(merge::File spool) : spool_(std::move(spool)), sketch_(kCells) {}

Result<Prefixes> Prefixes::create(const std::string& scratch) {
  auto spool = merge::File::scratch(scratch);
  QUORATE_TRY(spool);
  return Prefixes(*std::move(spool));
}

Prefixes::Cell& Prefixes::cell_of(std::string_view prefix) {
  return sketch_[std::hash<std::string_view>()(prefix) % kCells];
}

Status Prefixes::add(std::string_view key, Entry entry) {
  entry.key_size = static_cast<int32_t>(key.size());
  const Figures figures = figures_of(entry);
  total_.add(figures);
  const auto count = [&](Cell& cell) {
    cell.bytes += figures.bytes + figures.dead_bytes;
    cell.writes += figures.writes;
    return true;
  };
  count(all_);
  for_each_prefix(key, [&](std::string_view prefix) { return count(cell_of(prefix)); });
  QUORATE_TRY(spool_.append({reinterpret_cast<const char*>(&entry), sizeof entry}));
  return spool_.append(key);
}

Status Prefixes::visit_spool(const Visitor& visit, const merge::Pulse& pulse) {
  constexpr int64_t kChunk = 1 << 20;
  QUORATE_TRY(spool_.flush());
  std::string held;
  for (int64_t offset = 0; offset < spool_.size(); offset += kChunk) {
    const size_t kept = held.size();
    held.resize(kept + std::min(kChunk, spool_.size() - offset));
    QUORATE_TRY(spool_.read(offset, std::span(held).subspan(kept)));
    std::string_view rest = held;
    for (Entry entry; rest.size() >= sizeof entry; rest.remove_prefix(sizeof entry + entry.key_size)) {
      std::memcpy(&entry, rest.data(), sizeof entry);
      if (rest.size() < sizeof entry + entry.key_size) break;
      visit(rest.substr(sizeof entry, entry.key_size), entry);
    }
    held.erase(0, held.size() - rest.size());
    if (pulse) QUORATE_TRY(pulse(offset, spool_.size()));
  }
  return {};
}

Result<std::vector<Group>> Prefixes::divide(size_t most, const Visitor& visit, const merge::Pulse& pulse) {
  Node root{.figures = total_};
  const auto count = [&](std::string_view key, const Entry& entry) {
    if (visit) visit(key, entry);
    const Figures figures = figures_of(entry);
    Node* node = &root;
    for_each_prefix(key, [&](std::string_view prefix) {
      const Cell& cell = cell_of(prefix);
      if (cell.bytes <= all_.bytes / kSmallestPart && cell.writes <= all_.writes / kSmallestPart) return false;
      auto child = node->children.find(prefix);
      if (child == node->children.end()) child = node->children.emplace(prefix, Node{}).first;
      node = &child->second;
      node->figures.add(figures);
      return true;
    });
  };
  QUORATE_TRY(visit_spool(count, pulse));
  return Division(root).finish(most);
}

}  // namespace quorate::query
