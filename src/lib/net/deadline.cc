#include "lib/net/deadline.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "lib/base/files.h"

namespace quorate::net {
namespace {

// Keeps the clock's nanoseconds from overflowing.
constexpr Duration kForever = 24h * 365 * 50;
constexpr Duration kLongestPoll = 1h;

// Not Unreachable, which would promise that nothing was sent.
Error system_failure() { return {Code::ConnectionLost, "", std::generic_category().message(errno)}; }

}  // namespace

Deadline::Deadline(Duration timeout, std::stop_token stop)
    : end_(Clock::now() + std::min(timeout, kForever)), stop_(std::move(stop)) {}

Deadline Deadline::within(Duration timeout) const {
  Deadline sooner(timeout, stop_);
  sooner.end_ = std::min(sooner.end_, end_);
  return sooner;
}

Duration Deadline::remaining() const { return std::max(0ms, std::chrono::ceil<Duration>(end_ - Clock::now())); }

Status Deadline::check() const {
  if (stop_.stop_requested()) return Error{Code::Cancelled, "", "cancelled"};
  if (Clock::now() >= end_) return Error{Code::Timeout, "", "timed out"};
  return {};
}

Status Deadline::wait(std::vector<pollfd>& descriptors) const {
  const bool stoppable = stop_.stop_possible();
  const Descriptor bell(stoppable ? eventfd(0, EFD_CLOEXEC) : -1);
  if (stoppable && !bell) return system_failure();
  const std::stop_callback ring(stop_, [&] { eventfd_write(bell.number(), 1); });

  descriptors.push_back({.fd = bell.number(), .events = POLLIN});
  Status status = check();
  while (status) {
    const auto timeout = static_cast<int>(std::min(remaining(), kLongestPoll).count());
    const int ready = poll(descriptors.data(), descriptors.size(), timeout);
    if (ready > 0 && descriptors.back().revents == 0) break;
    status = ready < 0 && errno != EINTR ? system_failure() : check();
  }
  descriptors.pop_back();
  return status;
}

Status Deadline::wait(int descriptor, short events) const {
  std::vector<pollfd> descriptors{{.fd = descriptor, .events = events}};
  return wait(descriptors);
}

bool sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::min(duration, kForever), [] { return false; });
  return !stop.stop_requested();
}

}  // namespace quorate::net
