#include "backup/maintenance/offline_process.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <bit>
#include <cstddef>
#include <future>
#include <system_error>

#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

constexpr uint32_t kFirstArgument = offsetof(seccomp_data, args) + (std::endian::native == std::endian::big ? 4 : 0);

// For the calling thread and its children.
Status refuse_ip_sockets() {
  auto steps = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, kFirstArgument),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET6, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
  });
  const sock_fprog filter{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    return Error{Code::StartFailed, "cut etcd off from the network with seccomp",
                 std::generic_category().message(errno)};
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<OfflineProcess>> OfflineProcess::start(std::vector<std::string> command,
                                                              const std::string& directory,
                                                              Process::LineHandler on_line) {
  std::packaged_task<Result<std::unique_ptr<Process>>()> launch([&]() -> Result<std::unique_ptr<Process>> {
    QUORATE_TRY(refuse_ip_sockets());
    return Process::start(std::move(command), directory, std::move(on_line));
  });
  auto launched = launch.get_future();
  auto offline = std::make_unique<OfflineProcess>();
  offline->parent_ = std::jthread([launch = std::move(launch)](const std::stop_token& done) mutable {
    launch();
    // A child ends with the thread that started it.
    while (net::sleep_for(1h, done)) {
    }
  });
  auto process = launched.get();
  QUORATE_TRY(process);
  offline->process_ = *std::move(process);
  return offline;
}

}  // namespace quorate::maintenance
