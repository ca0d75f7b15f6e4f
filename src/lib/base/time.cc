#include "lib/base/time.h"

#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "lib/base/calendar.h"
#include "lib/base/format.h"

namespace quorate {
namespace {

struct Unit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array<Unit, 6> kUnits{{{"w", 168h}, {"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr double kLongestMilliseconds = 1e15;
constexpr size_t kLongestQuote = 60;

std::string format_as(const char* pattern, Time time) {
  return absl::FormatTime(pattern, absl::FromUnixMillis(time.time_since_epoch().count()), absl::UTCTimeZone());
}

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Time wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string format_time(Time time) { return format_as("%E4Y-%m-%dT%H:%M:%SZ", time); }

std::string format_exact_time(Time time) {
  return time.time_since_epoch() % 1s == 0ms ? format_time(time) : format_as("%E4Y-%m-%dT%H:%M:%E3SZ", time);
}

Result<Time> parse_time(std::string_view text) {
  absl::Time parsed;
  // Abseil would stop at a NUL, and take what came before for the whole.
  if (text.find('\0') == std::string_view::npos &&
      absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &parsed, nullptr)) {
    const Time time{Duration(absl::ToUnixMillis(parsed))};
    if (is_in_calendar(time)) return time;
  }
  return Error{Code::InvalidTime, format("read the time '{}'", shorten(text, kLongestQuote)),
               "expected a date, a time and a zone, such as 2026-01-31T12:00:00Z"};
}

std::string format_duration(Duration duration) {
  if (duration <= 0ms) return "0s";
  std::string text;
  for (const Unit& unit : kUnits) {
    if (unit.suffix == "w" || duration < unit.length) continue;
    text += format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
  }
  return text;
}

Result<Duration> parse_duration(std::string_view text) {
  const Error invalid{Code::InvalidDuration, format("read the duration '{}'", shorten(text, kLongestQuote)),
                      "expected numbers with the units ms, s, m, h, d or w, such as 1h30m"};
  if (text == "0") return 0ms;
  if (text.empty()) return invalid;
  double total = 0;
  while (!text.empty()) {
    const std::string_view digits = take_while(text, "0123456789.");
    const auto* unit = std::ranges::find(kUnits, take_while(text, "dhmsw"), &Unit::suffix);
    double count = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
    if (error != std::errc() || end != digits.end() || unit == kUnits.end()) return invalid;
    total += count * static_cast<double>(unit->length.count());
  }
  if (total > kLongestMilliseconds) return invalid;
  return Duration(std::llround(total));
}

}  // namespace quorate
