#pragma once

#include <poll.h>

#include <chrono>
#include <stop_token>
#include <vector>

#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate::net {

using Clock = std::chrono::steady_clock;

// When a blocking call must end: at a time, or as soon as a stop is requested.
class Deadline {
 public:
  explicit Deadline(Duration timeout, std::stop_token stop = {});

  // The sooner of this deadline and `timeout` from now.
  [[nodiscard]] Deadline within(Duration timeout) const;
  [[nodiscard]] Duration remaining() const;
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

  // Fails with Cancelled or Timeout.
  Status check() const;
  // These wait for an event on a descriptor, and fail as check() does.
  Status wait(std::vector<pollfd>& descriptors) const;
  Status wait(int descriptor, short events) const;

 private:
  Clock::time_point end_;
  std::stop_token stop_;
};

// False if it was cut short by `stop`.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace quorate::net
