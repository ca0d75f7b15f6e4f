#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "lib/base/time.h"

namespace quorate::test {

// Carries what happened on other threads to the test, in order.
class Mailbox {
 public:
  void post(std::string message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    arrived_.notify_all();
  }

  // The limit only turns a hang into a failure.
  std::string next() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, 2min, [this] { return !messages_.empty(); })) return "nothing arrived";
    std::string message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::string> messages_;
};

}  // namespace quorate::test
