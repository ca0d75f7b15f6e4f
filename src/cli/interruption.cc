#include "cli/interruption.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "cli/exit_code.h"
#include "lib/base/files.h"
#include "lib/net/deadline.h"

namespace quorate::cli {

Interruption::Interruption() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What the caller has had ignored, as nohup does, stays so.
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  Descriptor arrivals(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!arrivals) return;
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this, arrivals = std::move(arrivals)](const std::stop_token& done) {
    while (!done.stop_requested()) {
      signalfd_siginfo signal{};
      if (!net::Deadline(1h, done).wait(arrivals.number(), POLLIN)) continue;
      if (read(arrivals.number(), &signal, sizeof signal) <= 0) continue;
      if (!source_.request_stop()) _exit(static_cast<int>(ExitCode::Interrupted));
    }
  });
}

}  // namespace quorate::cli
