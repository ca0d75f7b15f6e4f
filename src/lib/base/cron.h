#pragma once

#include <cstdint>
#include <string_view>

#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate {

// When something recurs, in UTC.
class Schedule {
 public:
  // Takes cron's five fields, with names, ranges, steps and lists; @hourly, @daily, @midnight, @weekly, @monthly,
  // @yearly and @annually; or "@every DURATION", which counts from 1970. As in cron, a day matches either of its two
  // fields if neither begins with `*`. Fails with InvalidSchedule, also for a date that never comes.
  static Result<Schedule> parse(std::string_view text);

  // The same, but always later by an amount that `seed` decides: under a tenth of the period, and under five minutes.
  [[nodiscard]] Schedule jittered(std::string_view seed) const;

  [[nodiscard]] Time next_after(Time time) const;
  [[nodiscard]] Time latest_at_or_before(Time time) const;

 private:
  Schedule() = default;

  [[nodiscard]] bool matches(std::chrono::sys_days day) const;
  // The first matching minute from `from` on, forwards if `direction` is 1 and backwards if it is -1.
  [[nodiscard]] Time search(Time from, int direction) const;

  // A bit for each value.
  uint64_t minutes_ = 0;
  uint64_t hours_ = 0;
  uint64_t days_ = 0;
  uint64_t months_ = 0;
  uint64_t weekdays_ = 0;
  bool either_day_ = false;
  Duration every_{};  // instead of all the above
  Duration jitter_{};
};

}  // namespace quorate
