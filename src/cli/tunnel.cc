#include "cli/tunnel.h"

#include <cstdlib>

#include "lib/base/format.h"

namespace quorate::cli {

constexpr Duration kPatienceWithKubectl = 30s;

// NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment
bool runs_in_a_pod() { return std::getenv("KUBERNETES_SERVICE_HOST") != nullptr; }

Result<std::string> Tunnel::open(const KubectlFlags& flags, const kube::Ref& pod, int port) {
  std::vector<std::string> command = flags.command(
      {"port-forward", "--address=127.0.0.1", "--namespace=" + pod.ns, "pod/" + pod.name, format(":{}", port)});
  command.insert(command.begin(), "/usr/bin/env");
  auto started = Process::start(std::move(command), ".", [this](std::string_view line) { hear(line); });
  QUORATE_TRY(started);
  process_ = *std::move(started);
  for (Duration waited{}; waited < kPatienceWithKubectl && !process_->ending(); waited += 100ms) {
    std::unique_lock lock(mutex_);
    if (heard_.wait_for(lock, 100ms, [&] { return !address_.empty(); })) return address_;
  }
  const std::scoped_lock lock(mutex_);
  return Error{Code::ApiUnreachable, "kubectl port-forward", last_line_.empty() ? "it does not answer" : last_line_};
}

void Tunnel::hear(std::string_view line) {
  constexpr std::string_view kAnnouncement = "Forwarding from ";
  const std::scoped_lock lock(mutex_);
  last_line_ = line.substr(0, line.find('\n'));
  if (!line.starts_with(kAnnouncement)) return;
  line.remove_prefix(kAnnouncement.size());
  address_ = line.substr(0, line.find(' '));
  heard_.notify_all();
}

}  // namespace quorate::cli
