#pragma once

#include <algorithm>
#include <random>

#include "lib/base/time.h"

namespace quorate::kube {

// From `duration` to half as much again, so that many clients do not act in step.
inline Duration jitter(Duration duration) {
  std::random_device entropy;
  return duration + Duration(std::uniform_int_distribution<Duration::rep>(0, duration.count() / 2)(entropy));
}

// Pauses that double up to a limit.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next() {
    const Duration pause = next_;
    next_ = std::min(2 * next_, longest_);
    return jitter(pause);
  }
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace quorate::kube
