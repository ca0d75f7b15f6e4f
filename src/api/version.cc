#include "api/version.h"

#include <array>
#include <charconv>

#include "base/format.h"

namespace quorate::api {
namespace {

constexpr int kOldestMinor = 4;
constexpr int kNewestMinor = 7;

// The least patch from which etcd's guides allow an upgrade to the next minor.
constexpr std::array<Version, 2> kUpgradeFloors{{{5, 32}, {6, 11}}};
constexpr Version kOldestThatReadsNewerData{4, 32};

struct Fault {
  Version fixed_in;
  std::string_view effect;
};

// The gravest first.
constexpr std::array<Fault, 7> kFaults{{
    {{5, 3}, "can lose committed writes when it is killed"},
    {{4, 36}, "can drop watch events around a compaction"},
    {{5, 18}, "can drop watch events around a compaction"},
    {{4, 38}, "can corrupt a member that is defragmented while it receives a snapshot"},
    {{5, 23}, "can corrupt a member that is defragmented while it receives a snapshot"},
    {{6, 5}, "can corrupt a member that is defragmented while it receives a snapshot"},
    {{5, 26}, "can bring removed members back in an upgrade to 3.6"},
}};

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

std::optional<std::string> refuse_change(Version from, Version to) {
  if (to.minor > from.minor + 1 || to.minor < from.minor - 1) {
    return format("etcd changes one minor version at a time: go from {} to 3.{} first", from.text(),
                  from.minor + (to > from ? 1 : -1));
  }
  for (const Version floor : kUpgradeFloors) {
    if (to.minor > from.minor && from.minor == floor.minor && from < floor) {
      return format("an upgrade to {} is safe only from {} or later, and the cluster runs {}: go to {} first",
                    to.series(), floor.text(), from.text(), floor.text());
    }
  }
  if (to.minor < from.minor && to < kOldestThatReadsNewerData) {
    return format("etcd {} cannot read the data of {}: choose {} or later, or stay on {}", to.text(), from.series(),
                  kOldestThatReadsNewerData.text(), from.text());
  }
  return std::nullopt;
}

std::optional<std::string> known_fault(Version version) {
  for (const Fault& fault : kFaults) {
    if (version.minor == fault.fixed_in.minor && version < fault.fixed_in) {
      return format("etcd {} {}; {} fixes that", version.text(), fault.effect, fault.fixed_in.text());
    }
  }
  return std::nullopt;
}

}  // namespace quorate::api
