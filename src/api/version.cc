#include "api/version.h"

#include <algorithm>
#include <charconv>

#include "lib/base/format.h"

namespace quorate::api {
namespace {

// The least patch from which etcd's guides allow an upgrade to the next minor.
constexpr std::array<Version, 2> kUpgradeFloors{{{5, 32}, {6, 11}}};
constexpr Version kOldestThatReadsNewerData{4, 32};

bool take_number(std::string_view& text, int& number) {
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), number);
  text = {rest, text.end()};
  return failure == std::errc() && number >= 0;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

std::string Version::text() const { return known() ? format("3.{}.{}", minor, patch) : ""; }
std::string Version::series() const { return known() ? format("3.{}", minor) : ""; }

Version parse_version(std::string_view text) {
  Version version;
  take(text, "v");
  if (!take(text, "3.") || !take_number(text, version.minor)) return {};
  if (take(text, ".") && !take_number(text, version.patch)) return {};
  return text.empty() ? version : Version{};
}

bool is_supported(Version version) { return version.minor >= kOldestMinor && version.minor <= kNewestMinor; }

VersionChoice parse_choice(std::string_view text) {
  const Version release = parse_version(text);
  return {release, release.known() && std::ranges::count(text, '.') == 1};
}

Version NewestReleases::of(int minor) const {
  return is_supported({minor}) ? Version{minor, patches_.at(minor - kOldestMinor)} : Version{};
}

Version NewestReleases::of(const VersionChoice& choice) const {
  return choice.newest_patch ? of(choice.release.minor) : choice.release;
}

void NewestReleases::set(Version supported) { patches_.at(supported.minor - kOldestMinor) = supported.patch; }

std::vector<Version> route(Version from, Version to, const NewestReleases& newest) {
  std::vector<Version> stops;
  for (int minor = std::max(from.minor, kOldestMinor); minor < to.minor; ++minor) {
    const auto* floor = std::ranges::find(kUpgradeFloors, minor, &Version::minor);
    const Version least = floor != kUpgradeFloors.end() ? *floor : Version{minor};
    if (from < least) stops.push_back(std::max(newest.of(minor), least));
  }
  stops.push_back(to);
  return stops;
}

std::optional<std::string> refuse_change(Version from, Version to) {
  if (to.minor < from.minor - 1) {
    return format("etcd goes down one minor version at a time: go from {} to 3.{} first", from.text(), from.minor - 1);
  }
  if (to.minor < from.minor && to < kOldestThatReadsNewerData) {
    return format("etcd {} cannot read the data of {}: choose {} or later, or stay on {}", to.text(), from.series(),
                  kOldestThatReadsNewerData.text(), from.text());
  }
  return std::nullopt;
}

bool tells_of_newer_data(std::string_view last_error) {
  // From 3.6 on, etcd looks first at the storage version.
  return last_error.find("lower than determined cluster version") != std::string_view::npos ||
         (last_error.find("version \"3.") != std::string_view::npos && last_error.ends_with("\" is not supported"));
}

}  // namespace quorate::api
