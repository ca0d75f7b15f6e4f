#include "fuzz/target.h"
#include "lib/base/cron.h"

// A schedule, after two bytes for the moment at which it is asked.
namespace quorate::fuzz {

std::vector<std::string> seeds() {
  return {"..*/20 1-11/5,22 * Mar TUE-fri", "..0 0 29 2 */7", "..0 0 13 * 5", "..@weekly", "..@every 1h30m"};
}

void check(std::string_view input) {
  // Up to past 2100, which is no leap year.
  const int seasons = take_byte(input);
  const Time now = Time(1798192515437ms) + seasons * std::chrono::days(113) + take_byte(input) * 7min;
  const auto parsed = Schedule::parse(input);
  require_refusal_among(parsed, {Code::InvalidSchedule});
  if (!parsed) return;
  const Schedule schedule = parsed->jittered(input);
  const Time latest = schedule.latest_at_or_before(now);
  const Time next = schedule.next_after(now);
  require(latest <= now && now < next, "the moment lies between the latest and the next");
  require(schedule.latest_at_or_before(next - 1ms) == latest, "nothing else lies between them");
  require(schedule.latest_at_or_before(next) == next, "the next is on the schedule");
}

}  // namespace quorate::fuzz
