#include "lib/kube/work_queue.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "lib/net/deadline.h"
#include "lib/net/thread_pool.h"

namespace quorate::kube {
namespace {

constexpr Duration kPauseAfterException = 10s;
// Keeps the clock's nanoseconds from overflowing.
constexpr Duration kLongestDelay = 24h * 365 * 50;

}  // namespace

class WorkQueue::State {
 public:
  State(Work work, WorkQueueOptions options)
      : work_(std::move(work)),
        log_(std::move(options.log)),
        pool_(options.max_workers, options.idle_timeout),
        timekeeper_([this](const std::stop_token& stop) { keep_time(stop); }) {}

  void add(const std::string& key) {
    const std::lock_guard lock(mutex_);
    enqueue(key);
  }

  void add_after(const std::string& key, Duration delay) {
    const Instant due = net::Clock::now() + std::clamp(delay, 0ms, kLongestDelay);
    const std::lock_guard lock(mutex_);
    const auto [timer, is_new] = timers_.try_emplace(key, due);
    if (!is_new && timer->second <= due) return;
    schedule_.erase({timer->second, key});
    timer->second = due;
    schedule_.emplace(due, key);
    rescheduled_.notify_one();
  }

  void shut_down() {
    stop_.request_stop();
    timekeeper_.request_stop();
    pool_.shut_down();
    const std::lock_guard lock(mutex_);
    phases_.clear();
  }

  size_t waiting() {
    const std::lock_guard lock(mutex_);
    return std::ranges::count_if(phases_, [](const auto& entry) { return entry.second != Phase::Running; });
  }

  [[nodiscard]] size_t workers() const { return pool_.threads(); }

 private:
  using Instant = net::Clock::time_point;
  enum class Phase { Waiting, Running, RunningAndWaiting };

  void enqueue(const std::string& key) {
    if (stop_.stop_requested()) return;
    const auto [entry, is_new] = phases_.try_emplace(key, Phase::Waiting);
    if (is_new) pool_.post([this, key] { run(key); });
    if (entry->second == Phase::Running) entry->second = Phase::RunningAndWaiting;
  }

  void run(const std::string& key) {
    if (stop_.stop_requested()) return;
    std::unique_lock lock(mutex_);
    phases_[key] = Phase::Running;
    lock.unlock();
    try {
      work_(key, stop_.get_token());
    } catch (const std::exception& failure) {
      log_.with("key", key).with("error", failure.what()).error("work failed unexpectedly");
      add_after(key, kPauseAfterException);
    }
    lock.lock();
    if (phases_.extract(key).mapped() == Phase::RunningAndWaiting) enqueue(key);
  }

  void keep_time(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (rescheduled_.wait(lock, stop, [this] { return !schedule_.empty(); }) && !stop.stop_requested()) {
      const Instant due = schedule_.begin()->first;
      if (net::Clock::now() < due) {
        rescheduled_.wait_until(lock, stop, due, [&] { return schedule_.begin()->first < due; });
        continue;
      }
      const std::string key = schedule_.begin()->second;
      schedule_.erase(schedule_.begin());
      timers_.erase(key);
      enqueue(key);
    }
  }

  const Work work_;
  const Log log_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any rescheduled_;
  std::map<std::string, Phase> phases_;
  std::map<std::string, Instant> timers_;
  std::set<std::pair<Instant, std::string>> schedule_;  // the timers, soonest first

  net::ThreadPool pool_;
  std::jthread timekeeper_;
};

WorkQueue::WorkQueue(Work work, WorkQueueOptions options)
    : state_(std::make_unique<State>(std::move(work), std::move(options))) {}

WorkQueue::~WorkQueue() { shut_down(); }

void WorkQueue::add(const std::string& key) { state_->add(key); }
void WorkQueue::add_after(const std::string& key, Duration delay) { state_->add_after(key, delay); }
void WorkQueue::shut_down() { state_->shut_down(); }
size_t WorkQueue::waiting() const { return state_->waiting(); }
size_t WorkQueue::workers() const { return state_->workers(); }

}  // namespace quorate::kube
