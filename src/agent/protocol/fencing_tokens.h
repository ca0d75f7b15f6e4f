#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate::protocol {

// A call that timed out may still arrive, when another member is being disrupted. But whoever disrupts that one has
// looked at this one first. So each call names the fencing token that it rests on, and a later fencing token voids it.
// Safe to use from any thread.
class FencingTokens {
 public:
  // Voids the earlier fencing tokens, and gives the calls that they let in up to `patience` to show their effect.
  uint64_t begin(Duration patience);
  // Does the work unless its fencing token is void. A call that names none is always let in.
  Status admit(std::optional<uint64_t> fencing_token, const std::function<Status()>& work);

 private:
  std::mutex mutex_;
  std::condition_variable has_left_;
  uint64_t latest_ = 0;
  int at_work_ = 0;
};

}  // namespace quorate::protocol
