#pragma once

#include <charconv>
#include <optional>
#include <string>

#include "lib/base/format.h"
#include "lib/base/time.h"

// The request of a command with --local tells when it was made, so that the operator knows how long to stand back.
namespace quorate::plan {

inline constexpr std::string_view kLocalPrefix = "local-";

inline std::string local_request(Time now) { return format("{}{}", kLocalPrefix, now.time_since_epoch().count()); }

inline std::optional<Time> local_request_time(const std::string& request) {
  if (!request.starts_with(kLocalPrefix)) return std::nullopt;
  int64_t milliseconds = 0;
  std::from_chars(request.data() + kLocalPrefix.size(), request.data() + request.size(), milliseconds);
  return Time(Duration(milliseconds));
}

}  // namespace quorate::plan
