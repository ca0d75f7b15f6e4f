#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace quorate::etcd {

// A line of releases, such as 3.5.
struct Series {
  int major = 0;
  int minor = 0;

  [[nodiscard]] std::string text() const;
  auto operator<=>(const Series&) const = default;
};

// From "3.5" or "3.5.16", with any suffix.
std::optional<Series> parse_series(std::string_view version);
// From what etcd serves at /version.
std::optional<Series> parse_cluster_version(std::string_view answer);
// Finds "3.5.16" in what `etcd --version` prints.
std::optional<std::string> version_in_banner(std::string_view banner);

}  // namespace quorate::etcd
