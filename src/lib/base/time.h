#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;
using namespace std::chrono_literals;

Time wall_clock();

// RFC 3339 in UTC, to the second.
std::string format_time(Time time);
// The same, with its milliseconds if it has any.
std::string format_exact_time(Time time);
// RFC 3339 with a zone; fractions are kept to the millisecond.
Result<Time> parse_time(std::string_view text);

// Such as "1h30m" or "250ms".
std::string format_duration(Duration duration);
// Go's durations, from ms up, and also d and w.
Result<Duration> parse_duration(std::string_view text);

}  // namespace quorate
