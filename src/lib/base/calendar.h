#pragma once

#include "lib/base/time.h"

namespace quorate {

// The years 0 to 9999. No other time can be written as RFC 3339, so the API server would refuse a status that held one.
constexpr bool is_in_calendar(Time time) {
  using namespace std::chrono;
  return time >= sys_days(0y / January / 1) && time < sys_days(10000y / January / 1);
}

}  // namespace quorate
