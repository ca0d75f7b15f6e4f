#include "agent/events.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

namespace quorate::agent {

Result<Events> Events::open() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGCHLD, SIGPIPE}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  Events events;
  events.signals_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  events.nudges_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!events.signals_ || !events.nudges_) {
    return Error{Code::StartFailed, "listen for signals", std::generic_category().message(errno)};
  }
  return events;
}

void Events::wait(Duration limit) {
  std::array<pollfd, 2> sources{{{signals_.number(), POLLIN, 0}, {nudges_.number(), POLLIN, 0}}};
  poll(sources.data(), sources.size(), static_cast<int>(std::max(limit, 0ms).count()));
  eventfd_t count = 0;
  eventfd_read(nudges_.number(), &count);
  signalfd_siginfo signal{};
  while (read(signals_.number(), &signal, sizeof(signal)) > 0) {
    if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) told_to_stop_ = true;
  }
}

void Events::nudge() const { eventfd_write(nudges_.number(), 1); }

}  // namespace quorate::agent
