#include "lib/etcd/last_error.h"

#include <algorithm>
#include <array>

#include "lib/base/format.h"
#include "lib/base/json.h"

namespace quorate::etcd {
namespace {

constexpr size_t kLongestError = 300;

// How Go's flag package and runtime begin their last words.
constexpr auto kPlainOpenings = std::to_array<std::string_view>({
    "flag provided but not defined",
    "invalid value",
    "invalid boolean",
    "bad flag syntax",
    "panic: ",
    "fatal error: ",
    "cannot execute",
});

// etcd logs these as mere warnings before it exits, or under a heading that misleads. Their `error` says it all.
constexpr auto kHeadings = std::to_array<std::string_view>({
    "failed to verify flags",
    "failed to start",
    "failed to start etcd",
    "discovery failed",
    "server error",
});

// 3.4 writes like this until its flags are accepted.
constexpr auto kOldMarks = std::to_array<std::string_view>({" C | ", " E | etcdmain: "});

std::string in_json(std::string_view line) {
  const auto entry = json::parse(line);
  if (!entry) return {};
  const std::string level = json::text(*entry, "/level");
  std::string message = json::text(*entry, "/msg");
  std::string error = json::text(*entry, "/error");
  if (std::ranges::find(kHeadings, message) != kHeadings.end()) return error;
  if (level != "fatal" && level != "panic") return {};
  return error.empty() ? message : message + ": " + error;
}

std::string in_text(std::string_view line) {
  if (std::ranges::any_of(kPlainOpenings, [&](auto opening) { return line.starts_with(opening); })) {
    return std::string(line);
  }
  for (const std::string_view mark : kOldMarks) {
    const size_t at = line.find(mark);
    if (at != std::string_view::npos) return std::string(line.substr(at + mark.size()));
  }
  return {};
}

}  // namespace

std::string last_error_in(std::string_view line) {
  return shorten(line.starts_with('{') ? in_json(line) : in_text(line), kLongestError);
}

}  // namespace quorate::etcd
