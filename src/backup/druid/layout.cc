#include "backup/druid/layout.h"

#include <charconv>
#include <map>

#include "backup/merge/rows.h"
#include "lib/base/calendar.h"
#include "lib/base/format.h"

namespace quorate::druid {
namespace {

constexpr int64_t kLatestSecond = int64_t{1} << 40;

bool drop_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_number(std::string_view& text, int64_t limit, int64_t& number) {
  if (!drop_prefix(text, "-")) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc() && number >= 0 && number <= limit;
}

// Cuts the last part off a path, and returns it.
std::string_view take_last_part(std::string_view& path) {
  const size_t slash = path.rfind('/');
  const std::string_view last = path.substr(slash + 1);
  path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
  return last;
}

// Objects lie in PREFIX/v2/ or in PREFIX/v1/Backup-SECONDS/, and the listing may begin anywhere along either.
std::optional<std::string_view> prefix_of(std::string_view key) {
  take_last_part(key);
  std::string_view folder = take_last_part(key);
  const bool is_legacy = folder.starts_with("Backup-");
  if (is_legacy) folder = take_last_part(key);
  if (folder.empty() || folder == (is_legacy ? "v1" : "v2")) return key;
  return std::nullopt;
}

}  // namespace

std::optional<Object> parse_key(const std::string& key) {
  std::string_view folder = key;
  std::string_view name = take_last_part(folder);
  Object object{.key = key, .full = drop_prefix(name, "Full")};
  int64_t second = 0;
  if ((!object.full && !drop_prefix(name, "Incr")) ||
      !take_number(name, merge::kHighestRevision, object.first_revision) ||
      !take_number(name, merge::kHighestRevision, object.last_revision) || !take_number(name, kLatestSecond, second)) {
    return std::nullopt;
  }
  object.time = Time(std::chrono::seconds(second)) + 999ms;
  if (drop_prefix(name, ".gz")) {
    object.compression = Compression::Gzip;
  } else if (drop_prefix(name, ".zlib")) {
    object.compression = Compression::Zlib;
  } else if (drop_prefix(name, ".Z")) {
    object.compression = Compression::Lzw;
  }
  drop_prefix(name, ".final");
  if (!name.empty() || object.first_revision > object.last_revision || !is_in_calendar(object.time))
    return std::nullopt;
  return object;
}

Result<std::vector<Object>> find_objects(const std::vector<stores::Entry>& listing) {
  std::map<std::string, std::vector<Object>> by_prefix;
  std::map<std::string, int64_t> chunk_bytes;
  for (const stores::Entry& entry : listing) {
    std::string_view parent = entry.key;
    if (take_last_part(parent).find_first_not_of("0123456789") == std::string_view::npos) {
      chunk_bytes[std::string(parent)] += entry.size;
    }
  }
  for (const stores::Entry& entry : listing) {
    auto object = parse_key(entry.key);
    const auto prefix = prefix_of(entry.key);
    if (!object || !prefix) continue;
    // Swift lists an object that is made of chunks as empty.
    object->size = entry.size > 0 ? entry.size : chunk_bytes[entry.key];
    by_prefix[std::string(*prefix)].push_back(std::move(*object));
  }
  if (by_prefix.empty()) return std::vector<Object>();
  // The URL's own prefix, if it is one, sorts first.
  if (by_prefix.size() == 1 || by_prefix.contains("")) return std::move(by_prefix.begin()->second);
  std::vector<std::string> names;
  names.reserve(by_prefix.size());
  for (const auto& [prefix, objects] : by_prefix) names.push_back(prefix);
  return Error{Code::InvalidStore, "find etcd-druid's backups",
               "the URL holds those of several clusters; add one of these to it: " + shorten(join(names), 500)};
}

}  // namespace quorate::druid
