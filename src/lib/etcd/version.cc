#include "lib/etcd/version.h"

#include <charconv>
#include <memory>

#include "lib/base/format.h"
#include "lib/base/json.h"

namespace quorate::etcd {

std::string Series::text() const { return format("{}.{}", major, minor); }

std::optional<Series> parse_series(std::string_view version) {
  Series series;
  const char* end = std::to_address(version.end());
  const auto [dot, failure] = std::from_chars(std::to_address(version.begin()), end, series.major);
  if (failure != std::errc{} || dot == end || *dot != '.') return std::nullopt;
  if (std::from_chars(dot + 1, end, series.minor).ec != std::errc{}) return std::nullopt;
  return series;
}

std::optional<Series> parse_cluster_version(std::string_view answer) {
  const auto document = json::parse(answer);
  const auto series = document ? parse_series(json::text(*document, "/etcdcluster")) : std::nullopt;
  // A new cluster says 3.0 until it has heard from every member.
  return series > Series{3, 0} ? series : std::nullopt;
}

std::optional<std::string> version_in_banner(std::string_view banner) {
  constexpr std::string_view kLabel = "etcd Version: ";
  const size_t label = banner.find(kLabel);
  if (label == std::string_view::npos) return std::nullopt;
  banner.remove_prefix(label + kLabel.size());
  const std::string_view version = banner.substr(0, banner.find('\n'));
  if (!parse_series(version)) return std::nullopt;
  return std::string(version);
}

}  // namespace quorate::etcd
