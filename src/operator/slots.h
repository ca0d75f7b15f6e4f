#pragma once

#include <map>
#include <string>

#include "lib/base/time.h"

namespace quorate::operate {

// A limited number of places, each held by one key. One that is not renewed lapses, so a holder that is stuck, or whose
// end went unseen, cannot keep it. Not thread-safe.
class Slots {
 public:
  Slots(size_t count, Duration lasts) : count_(count), lasts_(lasts) {}

  // The clock may also have been set back.
  void lapse(Time now) {
    std::erase_if(held_since_, [&](const auto& slot) { return std::chrono::abs(now - slot.second) >= lasts_; });
  }
  // `elsewhere` counts holders that are known in some other way.
  [[nodiscard]] bool has_room(size_t elsewhere = 0) const { return held_since_.size() + elsewhere < count_; }
  [[nodiscard]] bool holds(const std::string& key) const { return held_since_.contains(key); }
  void hold(const std::string& key, Time now) { held_since_[key] = now; }
  void release(const std::string& key) { held_since_.erase(key); }

 private:
  size_t count_;
  Duration lasts_;
  std::map<std::string, Time> held_since_;
};

}  // namespace quorate::operate
