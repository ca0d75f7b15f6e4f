#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/time.h"
#include "operator/slots.h"

namespace quorate::operate {

// Lets clusters that have never been healthy take turns, a few at a time, so that a burst of creations neither floods
// the API server nor holds the threads that established clusters need. Those never wait. Thread-safe.
class CreationLimiter {
 public:
  // A step that lasts longer frees its place, and its cluster takes none until it has had a turn with no such step.
  static constexpr Duration kLongestStep = 10s;

  explicit CreationLimiter(size_t places) : slots_(places, kLongestStep) {}

  // `cluster` is null for one that is gone.
  void note(const std::string& key, const json::value& cluster);
  // A key that is refused waits in line.
  [[nodiscard]] bool enter(const std::string& key, Time now);
  void end_step(const std::string& key, Time now);
  void leave(const std::string& key, Time now);
  // Gives the free places to those that have waited longest, and names them. Each must be made to enter.
  [[nodiscard]] std::vector<std::string> call_next(Time now);

 private:
  struct Newcomer {
    Time step_began;
    bool is_slow = false;
    bool is_in_line = false;
  };

  std::mutex mutex_;
  std::map<std::string, Newcomer> newcomers_;
  Slots slots_;
  std::deque<std::string> line_;
};

}  // namespace quorate::operate
