#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "lib/base/time.h"

namespace quorate::net {

// Starts a thread whenever a task finds all the others busy, up to a maximum, and ends those that stay idle.
class ThreadPool {
 public:
  ThreadPool(size_t max_threads, Duration idle_timeout) : max_threads_(max_threads), idle_timeout_(idle_timeout) {}
  ~ThreadPool() { shut_down(); }

  // Tasks start in order, and must not throw.
  void post(std::function<void()> task);
  // Drops the tasks that wait, and waits for those that run. Later tasks are ignored.
  void shut_down();
  [[nodiscard]] size_t threads() const;

 private:
  struct Worker {
    std::condition_variable wake;
    std::thread thread;
  };
  using Workers = std::list<Worker>;

  void start_worker();
  void work(Workers::iterator self);
  void retire(Workers::iterator self, std::unique_lock<std::mutex>& lock);

  const size_t max_threads_;
  const Duration idle_timeout_;

  mutable std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  Workers workers_;
  std::list<Worker*> idle_;  // the last to rest is the first to be woken, so that a trickle keeps only one alive
  std::thread retired_;      // a thread cannot join itself, so the next to end does
  bool closed_ = false;
};

}  // namespace quorate::net
