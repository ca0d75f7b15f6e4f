#pragma once

#include <optional>
#include <string>
#include <string_view>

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

// Reads "3.5.30", "v3.5.30" or "3.5". Anything else is not known.
Version parse_version(std::string_view text);
[[nodiscard]] bool is_supported(Version version);

// Why a cluster cannot go straight from one release to the other, and the way forward.
std::optional<std::string> refuse_change(Version from, Version to);
// A fault of this release that its user should hear of.
std::optional<std::string> known_fault(Version version);

}  // namespace quorate::api
