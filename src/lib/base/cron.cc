#include "lib/base/cron.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <vector>

#include "lib/base/format.h"

namespace quorate {
namespace {

namespace chrono = std::chrono;

struct Field {
  std::string_view name;
  unsigned lowest;
  unsigned highest;
  std::string_view words;  // for the values from the lowest on
};
constexpr std::array<Field, 5> kFields{{{"minute", 0, 59, ""},
                                        {"hour", 0, 23, ""},
                                        {"day of the month", 1, 31, ""},
                                        {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                        {"day of the week", 0, 7, "sun mon tue wed thu fri sat"}}};

constexpr auto kShorthands = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"@hourly", "0 * * * *"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"},
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
});

// The calendar repeats its weekdays and leap days within this many days.
constexpr int kCalendarDays = 28 * 366;

bool has(uint64_t bits, int64_t value) { return (bits >> value & 1) != 0; }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (true) {
    const size_t end = text.find_first_of(separators);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::optional<unsigned> parse_number(std::string_view text, unsigned lowest, unsigned highest) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool valid = error == std::errc() && end == text.end() && number >= lowest && number <= highest;
  return valid ? std::optional(number) : std::nullopt;
}

std::optional<unsigned> parse_value(std::string_view text, const Field& field) {
  if (const auto number = parse_number(text, field.lowest, field.highest)) return number;
  const auto same_letter = [](unsigned char given, char known) { return std::tolower(given) == known; };
  unsigned value = field.lowest;
  for (const std::string_view word : split(field.words, " ")) {
    if (!word.empty() && std::ranges::equal(text, word, same_letter)) return value;
    ++value;
  }
  return std::nullopt;
}

// One item of a list, such as "5", "mon-fri" or "*/10".
std::optional<uint64_t> parse_item(std::string_view item, const Field& field) {
  const auto parts = split(item, "/");
  const auto ends = split(parts.front(), "-");
  if (parts.size() > 2 || ends.size() > 2) return std::nullopt;
  const bool stepped = parts.size() == 2;
  const bool all = parts.front() == "*";
  const auto step = stepped ? parse_number(parts.back(), 1, field.highest + 1) : 1;
  const auto first = all ? field.lowest : parse_value(ends.front(), field);
  const auto last = all || (stepped && ends.size() == 1) ? field.highest : parse_value(ends.back(), field);
  if (!step || !first || !last || *first > *last) return std::nullopt;
  uint64_t bits = 0;
  for (unsigned value = *first; value <= *last; value += *step) bits |= uint64_t{1} << value;
  return bits;
}

// FNV-1a, which is the same in every build.
uint64_t hash_of(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace

Result<Schedule> Schedule::parse(std::string_view text) {
  const auto invalid = [&](std::string cause) {
    return Error{Code::InvalidSchedule, format("read the schedule '{}'", text), std::move(cause)};
  };
  auto words = split(text, " \t");
  std::erase(words, "");
  Schedule schedule;
  if (!words.empty() && words.front() == "@every") {
    const auto period = parse_duration(words.size() == 2 ? words.back() : "");
    if (!period || *period < 1s) return invalid("@every takes one duration of at least 1s, such as 1h30m");
    schedule.every_ = *period;
    return schedule;
  }
  for (const auto& [shorthand, line] : kShorthands) {
    if (words.size() == 1 && words.front() == shorthand) return parse(line);
  }
  if (words.size() != kFields.size()) {
    return invalid(
        "expected five fields (minute, hour, day of the month, month, day of the week), "
        "@hourly, @daily, @weekly, @monthly, @yearly, or @every and a duration");
  }

  const std::array bits{&schedule.minutes_, &schedule.hours_, &schedule.days_, &schedule.months_, &schedule.weekdays_};
  for (size_t i = 0; i < kFields.size(); ++i) {
    for (const std::string_view item : split(words[i], ",")) {
      const auto values = parse_item(item, kFields[i]);
      if (!values) {
        return invalid(format("the {} '{}' is not a value from {} to {}, a rising range of them, or one with a step",
                              kFields[i].name, item, kFields[i].lowest, kFields[i].highest));
      }
      *bits[i] |= *values;
    }
  }
  if (has(schedule.weekdays_, 7)) schedule.weekdays_ |= 1;
  schedule.either_day_ = !words[2].starts_with('*') && !words[4].starts_with('*');
  for (int day = 0; day < kCalendarDays; ++day) {
    if (schedule.matches(chrono::sys_days(chrono::days(day)))) return schedule;
  }
  return invalid("that day of the month never comes in that month");
}

Schedule Schedule::jittered(std::string_view seed) const {
  // Only the minutes can bring two times closer together than the longest jitter allows for.
  Duration period = every_ > 0ms ? every_ : 1h;
  for (int minute = 0; minute < 60; ++minute) {
    for (int gap = 1; gap < 60 && has(minutes_, minute); ++gap) {
      if (has(minutes_, (minute + gap) % 60)) period = std::min<Duration>(period, chrono::minutes(gap));
    }
  }
  Schedule later = *this;
  later.jitter_ = Duration(hash_of(seed) % std::min<Duration>(period / 10, 5min).count());
  return later;
}

Time Schedule::next_after(Time time) const {
  if (every_ > 0ms) return latest_at_or_before(time) + every_;
  return search(time - jitter_ + 1min, 1) + jitter_;
}

Time Schedule::latest_at_or_before(Time time) const {
  if (every_ > 0ms) return time - ((time - jitter_).time_since_epoch() % every_ + every_) % every_;
  return search(time - jitter_, -1) + jitter_;
}

bool Schedule::matches(chrono::sys_days day) const {
  const chrono::year_month_day date(day);
  const bool by_date = has(days_, static_cast<unsigned>(date.day()));
  const bool by_weekday = has(weekdays_, chrono::weekday(day).c_encoding());
  return has(months_, static_cast<unsigned>(date.month())) &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

Time Schedule::search(Time from, int direction) const {
  for (auto minute = chrono::floor<chrono::minutes>(from);;) {
    const auto day = chrono::floor<chrono::days>(minute);
    const int64_t of_day = (minute - day).count();
    if (!matches(day)) {
      minute = direction > 0 ? day + 24h : day - 1min;
    } else if (has(hours_, of_day / 60) && has(minutes_, of_day % 60)) {
      return minute;
    } else {
      minute += chrono::minutes(direction);
    }
  }
}

}  // namespace quorate
