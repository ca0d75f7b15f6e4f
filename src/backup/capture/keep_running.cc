#include "backup/capture/keep_running.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "lib/base/cgroup.h"
#include "lib/base/format.h"
#include "lib/base/log.h"

namespace quorate::capture {
namespace {

constexpr timespec kBetweenLooksAtMemory{0, 50'000'000};
constexpr timespec kBeforeRestart{2, 0};

[[noreturn]] void run_as_child(pid_t parent, const std::function<Status()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  offer_to_the_oom_killer();
  const Status outcome = getppid() == parent ? work() : Status();
  if (!outcome) Log().warn(outcome.error().message());
  _exit(outcome ? 0 : 1);
}

}  // namespace

Status keep_running(const std::function<Status()>& work) {
  sigset_t endings{};
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  for (const pid_t parent = getpid();;) {
    const pid_t child = fork();
    if (child < 0) return Error{Code::StartFailed, "start capture", std::generic_category().message(errno)};
    if (child == 0) run_as_child(parent, work);

    const bool is_limited = container_memory().limit > 0;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
      if (sigtimedwait(&endings, nullptr, is_limited ? &kBetweenLooksAtMemory : &kBeforeRestart) > 0) {
        kill(child, SIGTERM);
        waitpid(child, nullptr, 0);
        return {};
      }
      if (is_limited && container_memory().is_nearly_full()) kill(child, SIGKILL);
    }
    const bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    Log().warn(format("capture has ended, and is started again{}",
                      was_killed && is_limited ? ": raise the memory limit of the container backup" : ""));
    if (sigtimedwait(&endings, nullptr, &kBeforeRestart) > 0) return {};
  }
}

}  // namespace quorate::capture
