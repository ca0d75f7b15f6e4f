#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quorate::api {

// A release of etcd 3. The zero value is "not known".
struct Version {
  int minor = 0;
  int patch = 0;

  [[nodiscard]] bool known() const { return minor != 0; }
  [[nodiscard]] std::string text() const;    // "3.5.30"
  [[nodiscard]] std::string series() const;  // "3.5"
  auto operator<=>(const Version&) const = default;
};

inline constexpr int kOldestMinor = 4;
inline constexpr int kNewestMinor = 7;
// As in the chart.
inline constexpr Version kDefaultVersion{6, 18};

// Reads "3.5.30", "v3.5.30" or "3.5". Anything else is not known.
Version parse_version(std::string_view text);
[[nodiscard]] bool is_supported(Version version);

// What spec.version says: a release, a minor version, or nothing.
struct VersionChoice {
  Version release;
  bool newest_patch = false;  // only the minor version was given

  [[nodiscard]] bool known() const { return release.known(); }
  [[nodiscard]] std::string text() const { return newest_patch ? release.series() : release.text(); }
  bool operator==(const VersionChoice&) const = default;
};

VersionChoice parse_choice(std::string_view text);

// The newest patch of each supported minor version. It begins as the chart's.
class NewestReleases {
 public:
  // Not known for a minor version that is not supported.
  [[nodiscard]] Version of(int minor) const;
  [[nodiscard]] Version of(const VersionChoice& choice) const;
  void set(Version supported);

 private:
  std::array<int, kNewestMinor - kOldestMinor + 1> patches_{45, 37, 18, 5};
};

// The releases that a cluster runs in turn on its way, the last of which is `to`.
std::vector<Version> route(Version from, Version to, const NewestReleases& newest);
// Why no route leads from one release to the other, and the way forward.
std::optional<std::string> refuse_change(Version from, Version to);
// Whether etcd's last words say that its data is of a later minor version than its own.
[[nodiscard]] bool tells_of_newer_data(std::string_view last_error);

}  // namespace quorate::api
