#include "backup/query/keys.h"

#include <algorithm>
#include <set>

#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::query {
namespace {

Status apply(const merge::Change& change, Values& values, std::initializer_list<Keys*> states) {
  const auto version = values.keep(change.entry);
  QUORATE_TRY(version);
  for (Keys* keys : states) {
    if (change.deleted) {
      keys->erase(std::string(change.entry.key));
    } else {
      keys->insert_or_assign(std::string(change.entry.key), *version);
    }
  }
  return {};
}

Result<bool> are_alike(const Version& one, const Version& other, Values& values) {
  if (one.size != other.size || one.lease != other.lease) return false;
  if (one.offset == other.offset) return true;
  const auto first = values.read(one);
  QUORATE_TRY(first);
  const auto second = values.read(other);
  QUORATE_TRY(second);
  return *first == *second;
}

struct Sides {
  Keys before;
  Keys after;
  bool has_matched = false;
};

// Only the keys that were written in between can differ, so only those are held.
Status read_changed(Reader& reader, const Place& from, const Place& to, const Selector& selector, Values& values,
                    Nearest& nearest, Sides& sides) {
  std::set<std::string, std::less<>> changed;
  const restore::Span between{.history = to.chain != nullptr ? to.chain->objects.cluster_id : "",
                              .from = {.to_revision = from.revision + 1},
                              .to = {.to_revision = to.revision}};
  QUORATE_TRY(reader.visit_changes(between, [&](const merge::Change& change) {
    if (selector.matches(change.entry.key)) changed.emplace(change.entry.key);
    return Status();
  }));
  return reader.replay(from, to, [&](const merge::Change& change) {
    sides.has_matched = sides.has_matched || selector.matches(change.entry.key);
    if (!sides.has_matched) nearest.offer(change.entry.key);
    if (!changed.contains(change.entry.key)) return Status();
    return change.entry.mod_revision <= from.revision ? apply(change, values, {&sides.before, &sides.after})
                                                      : apply(change, values, {&sides.after});
  });
}

Status read_both(Reader& reader, const Place& from, const Place& to, const Selector& selector, Values& values,
                 Nearest& nearest, Sides& sides) {
  const auto read = [&](const Place& place, Keys& keys) {
    return reader.replay(place, place, [&](const merge::Change& change) {
      if (!sides.has_matched) nearest.offer(change.entry.key);
      if (!selector.matches(change.entry.key)) return Status();
      sides.has_matched = true;
      return apply(change, values, {&keys});
    });
  };
  QUORATE_TRY(read(from, sides.before));
  return read(to, sides.after);
}

}  // namespace

Result<Values> Values::create(const std::string& scratch) {
  auto file = merge::File::scratch(scratch);
  QUORATE_TRY(file);
  return Values(*std::move(file));
}

Result<Version> Values::keep(const merge::KeyValue& entry) {
  const Version version{entry.create_revision, entry.mod_revision,      entry.version,
                        entry.lease,           std::ssize(entry.value), file_.size()};
  QUORATE_TRY(file_.append(entry.value));
  return version;
}

Result<std::string> Values::read(const Version& version) {
  QUORATE_TRY(file_.flush());
  std::string value(version.size, '\0');
  QUORATE_TRY(file_.read(version.offset, value));
  return value;
}

Result<Keys> read_keys(Reader& reader, const Place& place, const Selector& selector, Values& values) {
  Keys keys;
  Nearest nearest(selector);
  int64_t deleted_at = 0;
  QUORATE_TRY(reader.replay(place, place, [&](const merge::Change& change) {
    if (!selector.matches(change.entry.key)) {
      if (keys.empty() && deleted_at == 0) nearest.offer(change.entry.key);
      return Status();
    }
    if (change.deleted) deleted_at = change.entry.mod_revision;
    return apply(change, values, {&keys});
  }));
  if (!keys.empty() || selector.text.empty()) return keys;
  if (deleted_at == 0) return Error{Code::NotFound, "", nearest.complaint(format("revision {}", place.revision))};
  return Error{
      Code::NotFound, "",
      format("{}{} was deleted at revision {}; the nearest that has it is revision {}",
             selector.is_prefix ? "the last key under " : "", printable(selector.text), deleted_at, deleted_at - 1)};
}

Result<std::vector<Difference>> compare(Reader& reader, const Place& from, const Place& to, const Selector& selector,
                                        Values& values) {
  Sides sides;
  Nearest nearest(selector);
  const bool is_backwards = !Reader::leads_to(from, to) && Reader::leads_to(to, from);
  const Place& first = is_backwards ? to : from;
  const Place& last = is_backwards ? from : to;
  QUORATE_TRY((Reader::leads_to(first, last) ? read_changed : read_both)(reader, first, last, selector, values, nearest,
                                                                         sides));
  if (!sides.has_matched && !selector.text.empty())
    return Error{Code::NotFound, "", nearest.complaint("either moment")};
  if (is_backwards) sides.before.swap(sides.after);

  std::vector<Difference> differences;
  for (const auto& [key, before] : sides.before) {
    const auto after = sides.after.extract(key);
    const auto same = after ? are_alike(before, after.mapped(), values) : false;
    QUORATE_TRY(same);
    if (!*same) differences.push_back({key, before, after ? std::optional(after.mapped()) : std::nullopt});
  }
  for (const auto& [key, after] : sides.after) differences.push_back({key, std::nullopt, after});
  std::ranges::sort(differences, {}, &Difference::key);
  return differences;
}

}  // namespace quorate::query
