#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/base/time.h"

// Small values that the resources share.
namespace quorate::api {

// A number of bytes, as Kubernetes writes it: "24Gi", "1.5G" or "1048576".
struct Quantity {
  int64_t bytes = 0;

  auto operator<=>(const Quantity&) const = default;
};

inline constexpr int64_t kMebibyte = int64_t{1} << 20;
inline constexpr int64_t kGibibyte = int64_t{1} << 30;

Result<Quantity> parse_quantity(std::string_view text);
// Exact, with the largest binary suffix that divides it.
std::string format_quantity(Quantity quantity);
// Rounded, for people.
std::string approximate_size(int64_t bytes);

// A JSON object that only a host reads, as text with sorted keys. Empty when absent.
struct Opaque {
  std::string text;

  bool operator==(const Opaque&) const = default;
};

// A string that YAML may have turned into a number, or `off` into false.
struct Scalar {
  std::string text;

  bool operator==(const Scalar&) const = default;
};

// An object with no fields: only its presence speaks.
struct Nothing {
  bool operator==(const Nothing&) const = default;
};

struct SecretRef {
  std::string name;

  bool operator==(const SecretRef&) const = default;
};

// A time that is written with its milliseconds.
struct ExactTime : Time {
  ExactTime(Time time = {}) : Time(time) {}
};

struct Metadata {
  std::string name;
  std::string namespace_name;
  std::string uid;
  std::string resource_version;
  int64_t generation = 0;
  bool deleting = false;

  bool operator==(const Metadata&) const = default;
};

// As etcd prints its IDs.
std::string hex_id(uint64_t id);

}  // namespace quorate::api
