#pragma once

#include "lib/base/files.h"
#include "lib/base/time.h"

namespace quorate::agent {

// What the main thread sleeps on: a signal, the end of a child, or another thread's nudge.
class Events {
 public:
  // Blocks the signals in this thread, and so in all that it starts later.
  static Result<Events> open();

  // Returns at the first event, or after `limit`.
  void wait(Duration limit);
  // Safe to call from any thread.
  void nudge() const;
  [[nodiscard]] bool told_to_stop() const { return told_to_stop_; }

 private:
  Descriptor signals_;
  Descriptor nudges_;
  bool told_to_stop_ = false;
};

}  // namespace quorate::agent
