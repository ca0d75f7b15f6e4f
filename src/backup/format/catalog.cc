#include "backup/format/catalog.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "backup/format/envelope.h"
#include "lib/base/calendar.h"
#include "lib/base/format.h"

namespace quorate::backup {
namespace {

constexpr std::string_view kAnyRoot = "quorate-v";
constexpr std::string_view kDigits = "0123456789";

int64_t milliseconds(Time time) { return time.time_since_epoch().count(); }
Time time_at(int64_t count) { return Time(Duration(count)); }

std::string name_of(const History& history) { return format("{:06}-{}", history.sequence, history.cluster_id); }

std::string numbers_of(const FullObject& full) {
  return format("{:012}-{:012}-{}", full.revision, full.highest_revision, milliseconds(full.time));
}

std::optional<int64_t> parse_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool valid = error == std::errc() && end == text.end() && number >= 0 && number < kLargestNumber;
  return valid ? std::optional(number) : std::nullopt;
}

// Those of a name such as "kind-1-2-3", or none.
std::vector<int64_t> numbers_in(std::string_view name) {
  std::vector<int64_t> numbers;
  for (size_t dash = name.find('-'); dash != std::string_view::npos;) {
    name.remove_prefix(dash + 1);
    dash = name.find('-');
    const auto number = parse_number(name.substr(0, dash));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<History> parse_history(std::string_view name) {
  const size_t dash = name.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto sequence = parse_number(name.substr(0, dash));
  const std::string_view id = name.substr(dash + 1);
  if (!sequence || id.empty() || id.size() > 16 || id.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  return History{*sequence, std::string(id)};
}

// Whatever a name seems to say, it counts only if saying that again gives the same key.
template <typename Object>
void admit(const History& history, std::vector<Object>& objects, Object object, stores::Entry& entry) {
  if (key_of(history, object) != entry.key) return;
  object.key = std::move(entry.key);
  objects.push_back(std::move(object));
}

void add_object(History& history, stores::Entry& entry) {
  const std::vector<int64_t> n = numbers_in(std::string_view(entry.key).substr(entry.key.rfind('/') + 1));
  const auto is_time = [&](size_t index) { return is_in_calendar(time_at(n[index])); };
  if (entry.key == heartbeat_key(history)) {
    history.heartbeat_modified = entry.modified;
  } else if (n.size() == 3 && n[0] <= n[1] && is_time(2)) {
    admit(history, history.fulls, {n[0], n[1], time_at(n[2]), "", entry.size}, entry);
  } else if (n.size() == 4 && n[0] <= n[1] && is_time(2) && is_time(3)) {
    admit(history, history.deltas, {n[0], n[1], time_at(n[2]), time_at(n[3]), "", entry.size, entry.modified}, entry);
  } else if (n.size() == 6 && is_time(0) && is_time(3)) {
    FullObject full{n[1], n[2], time_at(n[3])};
    full.key = key_of(history, full);
    admit(history, history.verifications, {time_at(n[0]), full, n[4], Duration(n[5])}, entry);
  }
}

void sort_objects(History& history) {
  std::ranges::sort(history.fulls, {}, [](const FullObject& full) { return std::tie(full.revision, full.time); });
  std::ranges::sort(history.deltas, {},
                    [](const DeltaObject& delta) { return std::tie(delta.first_revision, delta.last_revision); });
  std::ranges::sort(history.verifications, {}, &Verification::time);
}

bool is_in_another_layout(std::string_view key) {
  if (!key.starts_with(kAnyRoot) || key.starts_with(kRoot)) return false;
  const size_t end = key.find_first_not_of(kDigits, kAnyRoot.size());
  return end != std::string_view::npos && end > kAnyRoot.size() && key[end] == '/';
}

Error unknown_layout(const std::string& key) {
  return {Code::UnknownFormat, "read " + key, format("this release knows only the layout {}", kRoot)};
}

using Histories = std::map<std::pair<int64_t, std::string>, History>;

// Returns the history that the key names, if it names one.
History* add_entry(Histories& histories, stores::Entry& entry) {
  if (!entry.key.starts_with(kRoot)) return nullptr;
  const std::string heartbeats = heartbeat_prefix();
  const std::string_view path =
      std::string_view(entry.key).substr(entry.key.starts_with(heartbeats) ? heartbeats.size() : kRoot.size());
  const auto named = parse_history(path.substr(0, path.find('/')));
  if (!named) return nullptr;
  History& history = histories.try_emplace({named->sequence, named->cluster_id}, *named).first->second;
  add_object(history, entry);
  return &history;
}

Catalog catalog_of(Histories histories) {
  Catalog catalog;
  for (auto& [name, history] : histories) {
    if (history.fulls.empty() && history.deltas.empty() && history.verifications.empty() &&
        !history.heartbeat_modified) {
      continue;
    }
    sort_objects(history);
    catalog.histories.push_back(std::move(history));
  }
  return catalog;
}

void join_deltas(std::vector<DeltaObject>& deltas) {
  std::ranges::sort(deltas, {}, &DeltaObject::first_revision);
  size_t kept = 0;
  for (size_t index = 0; index < deltas.size(); ++index) {
    const DeltaObject next = deltas[index];
    if (kept == 0 || next.first_revision > deltas[kept - 1].last_revision + 1) {
      deltas[kept++] = next;
    } else if (DeltaObject& last = deltas[kept - 1]; next.last_revision > last.last_revision) {
      last.last_revision = next.last_revision;
      last.last_time = next.last_time;
    }
  }
  deltas.resize(kept);
}

}  // namespace

std::string History::folder() const { return format("{}{}/", kRoot, name_of(*this)); }

int64_t History::last_revision() const {
  int64_t last = fulls.empty() ? 0 : fulls.back().revision;
  for (const DeltaObject& delta : deltas) last = std::max(last, delta.last_revision);
  return last;
}

std::string key_of(const History& history, const FullObject& full) {
  return format("{}full-{}", history.folder(), numbers_of(full));
}

std::string key_of(const History& history, const DeltaObject& delta) {
  return format("{}delta-{:012}-{:012}-{}-{}", history.folder(), delta.first_revision, delta.last_revision,
                milliseconds(delta.first_time), milliseconds(delta.last_time));
}

std::string key_of(const History& history, const Verification& verification) {
  return format("{}verified-{}-{}-{:012}-{}", history.folder(), milliseconds(verification.time),
                numbers_of(verification.full), verification.revision, verification.took.count());
}

std::string heartbeat_prefix() { return format("{}heartbeats/", kRoot); }
std::string heartbeat_key(const History& history) { return heartbeat_prefix() + name_of(history); }

Catalog parse_catalog(std::vector<stores::Entry> listing) {
  Histories histories;
  for (stores::Entry& entry : listing) add_entry(histories, entry);
  return catalog_of(std::move(histories));
}

Result<Catalog> read_catalog(stores::Store& store) {
  auto listing = store.list(std::string(kAnyRoot));
  QUORATE_TRY(listing);
  if (const auto other = std::ranges::find_if(*listing, is_in_another_layout, &stores::Entry::key);
      other != listing->end()) {
    return unknown_layout(other->key);
  }
  return parse_catalog(*std::move(listing));
}

Result<Catalog> read_outline(stores::Store& store) {
  constexpr int kDeltasBetweenJoins = 4096;
  Histories histories;
  int unjoined = 0;
  const auto join_all = [&] {
    for (auto& [name, history] : histories) join_deltas(history.deltas);
  };
  QUORATE_TRY(store.visit(std::string(kAnyRoot), [&](stores::Entry& entry) -> Status {
    if (is_in_another_layout(entry.key)) return unknown_layout(entry.key);
    History* history = add_entry(histories, entry);
    if (history != nullptr && !history->deltas.empty()) std::string().swap(history->deltas.back().key);
    if (++unjoined % kDeltasBetweenJoins == 0) join_all();
    return {};
  }));
  join_all();
  return catalog_of(std::move(histories));
}

// A delta's name begins with its first revision, so the leading digits select a stretch in any store.
Result<History> read_recent(stores::Store& store, const History& history, Time since, int64_t last_revision) {
  constexpr size_t kRevisionDigits = 12;
  History found{history.sequence, history.cluster_id};
  const auto list = [&](const std::string& stem) {
    return store.visit(history.folder() + stem, [&](stores::Entry& entry) {
      add_object(found, entry);
      return Status();
    });
  };
  QUORATE_TRY(list("full-"));
  int64_t before = 0;
  for (const FullObject& full : found.fulls) {
    if (full.time < since) before = std::max(before, full.revision);
  }
  const size_t open_digits = std::to_string(std::max<int64_t>(last_revision - before, 1) / 2).size();
  int64_t stretch = 1;
  for (size_t digit = 0; digit < std::min(open_digits, kRevisionDigits); ++digit) stretch *= 10;
  const auto list_stretch = [&](int64_t start) {
    return list("delta-" + format("{:012}", start).substr(0, kRevisionDigits - open_digits));
  };
  const auto holds_the_start = [&] {
    return std::ranges::any_of(found.deltas, [&](const DeltaObject& it) { return it.first_revision <= before + 1; });
  };

  if (before > 0 && std::to_string(last_revision + stretch).size() <= kRevisionDigits) {
    const int64_t first = (before + 1) / stretch * stretch;
    for (int64_t start = first; start <= std::max(last_revision, found.last_revision()) + 1; start += stretch)
      QUORATE_TRY(list_stretch(start));
    if (!holds_the_start() && first > 0) QUORATE_TRY(list_stretch(first - stretch));
  }
  if (before == 0 || (!holds_the_start() && last_revision > before)) {
    found.deltas.clear();
    QUORATE_TRY(list("delta-"));
  }
  sort_objects(found);
  return found;
}

Status visit_deltas(stores::Store& store, const History& history,
                    const std::function<Status(const DeltaObject&)>& visit) {
  return store.visit(history.folder() + "delta-", [&](stores::Entry& entry) {
    History found{history.sequence, history.cluster_id};
    add_object(found, entry);
    return found.deltas.empty() ? Status() : visit(found.deltas.front());
  });
}

Status record_verification(stores::Store& store, const History& history, const Verification& verification) {
  return write_object(store, key_of(history, verification), {}, "");
}

std::vector<const DeltaObject*> deltas_after(const History& history, int64_t revision) {
  std::vector<const DeltaObject*> chain;
  for (auto next = history.deltas.begin();;) {
    const DeltaObject* furthest = nullptr;
    for (; next != history.deltas.end() && next->first_revision <= revision + 1; ++next) {
      if (next->last_revision > (furthest != nullptr ? furthest->last_revision : revision)) furthest = &*next;
    }
    if (furthest == nullptr) return chain;
    chain.push_back(furthest);
    revision = furthest->last_revision;
  }
}

std::vector<Window> windows(const History& history) {
  std::vector<Window> found;
  for (const FullObject& full : history.fulls) {
    if (!found.empty() && full.revision <= found.back().to.revision) {
      api::Point& end = found.back().to;
      if (full.highest_revision == end.revision) end.time = std::max<Time>(end.time, full.time);
      continue;
    }
    const auto chain = deltas_after(history, full.revision);
    api::Point end{full.revision, full.time};
    if (!chain.empty()) end = {chain.back()->last_revision, std::max(chain.back()->last_time, full.time)};
    found.push_back({{std::min(full.highest_revision, end.revision), full.time}, end});
  }
  return found;
}

}  // namespace quorate::backup
