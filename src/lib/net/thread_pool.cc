#include "lib/net/thread_pool.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace quorate::net {

void ThreadPool::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  tasks_.push_back(std::move(task));
  if (!idle_.empty()) {
    idle_.back()->wake.notify_one();
    idle_.pop_back();
  } else if (workers_.size() < max_threads_) {
    start_worker();
  }
}

void ThreadPool::start_worker() {
  const auto worker = workers_.emplace(workers_.end());
  try {
    worker->thread = std::thread([this, worker] { work(worker); });
  } catch (const std::system_error&) {
    // At a limit on processes, the threads that exist take the task.
    workers_.erase(worker);
    if (workers_.empty()) throw;
  }
}

void ThreadPool::work(Workers::iterator self) {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    if (tasks_.empty()) {
      idle_.push_back(&*self);
      const auto is_needed = [&] { return closed_ || std::ranges::find(idle_, &*self) == idle_.end(); };
      if (self->wake.wait_for(lock, idle_timeout_, is_needed)) continue;
      retire(self, lock);
      return;
    }
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
}

void ThreadPool::retire(Workers::iterator self, std::unique_lock<std::mutex>& lock) {
  std::thread previous = std::exchange(retired_, std::move(self->thread));
  idle_.remove(&*self);
  workers_.erase(self);
  lock.unlock();
  if (previous.joinable()) previous.join();
}

void ThreadPool::shut_down() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  tasks_.clear();
  idle_.clear();
  Workers leaving = std::exchange(workers_, {});
  std::thread retired = std::move(retired_);
  for (Worker& worker : leaving) worker.wake.notify_one();
  lock.unlock();

  for (Worker& worker : leaving) worker.thread.join();
  if (retired.joinable()) retired.join();
}

size_t ThreadPool::threads() const {
  const std::lock_guard lock(mutex_);
  return workers_.size();
}

}  // namespace quorate::net
