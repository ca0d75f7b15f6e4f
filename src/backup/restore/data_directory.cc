#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ranges>

#include "backup/merge/graft.h"
#include "backup/restore/meter.h"
#include "backup/restore/restore.h"
#include "backup/restore/site.h"
#include "lib/base/format.h"
#include "lib/base/process.h"
#include "lib/pki/digest.h"

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> find_program(const char* name, std::string_view folders) {
  for (const auto folder : std::views::split(folders, ':')) {
    std::error_code error;
    const fs::path path = fs::absolute(fs::path(folder.begin(), folder.end()) / name, error);
    if (!folder.empty() && fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) return path.string();
  }
  return std::nullopt;
}

// From 3.6 on, etcdctl cannot, and does not list the command.
bool can_restore(const std::string& etcdctl) {
  bool is_listed = false;
  const auto process = Process::start({etcdctl, "snapshot", "--help"}, "/", [&](std::string_view line) {
    is_listed = is_listed || line.find("\trestore") != std::string_view::npos;
  });
  while (process && !(*process)->ending()) std::this_thread::sleep_for(5ms);
  return is_listed;
}

Status run_tool(const std::vector<std::string>& command, const std::string& directory, const std::stop_token& stop) {
  const std::string operation = "run " + command.front() + " snapshot restore";
  std::string last_error;
  bool is_plain_error = false;
  auto process = Process::start(command, directory, [&](std::string_view line) {
    if (is_plain_error) return;
    is_plain_error = line.starts_with("Error:") || line.starts_with("panic:");
    last_error = shorten(line.substr(0, line.size() - 1), 500);
  });
  if (!process) return Error{Code::RestoreFailed, operation, process.error().cause};
  {
    // The child stays uncollected in here, so its ID cannot pass to another process.
    const pid_t id = (*process)->id();
    const std::stop_callback end_early(stop, [id] { kill(id, SIGKILL); });
    siginfo_t ignored{};
    while (waitid(P_PID, id, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
  }
  (*process)->kill();
  const std::string ending = (*process)->ending().value_or("");
  if (stop.stop_requested()) return Error{Code::Cancelled, operation, "it was stopped"};
  if (ending != "exited with status 0")
    return Error{Code::RestoreFailed, operation, format("it {}: {}", ending, last_error)};
  return {};
}

Status fill(const Site& site, const std::string& tool, const std::string& snapshot, const Identity& identity,
            const std::stop_token& stop) {
  std::error_code ignored;
  const std::string token = identity.cluster_token.empty() ? pki::random_hex(16) : identity.cluster_token;
  const std::string without_keys = site.folder() / "without-keys.db";
  QUORATE_TRY(merge::write_without_keys(snapshot, without_keys));
  QUORATE_TRY(run_tool({tool, "snapshot", "restore", without_keys, "--data-dir=" + site.draft().string(),
                        "--name=" + identity.name, format("--initial-cluster={}={}", identity.name, identity.peer_url),
                        "--initial-advertise-peer-urls=" + identity.peer_url, "--initial-cluster-token=" + token},
                       site.folder(), stop));
  if (!fs::exists(site.draft() / "member/snap/db", ignored)) {
    return Error{Code::RestoreFailed, "run " + tool + " snapshot restore", "it made no data directory"};
  }
  QUORATE_TRY(merge::graft(snapshot, site.draft() / "member/snap/db"));
  return site.publish();
}

}  // namespace

// The tool beside the etcd that will run comes first. 3.4 has only etcdctl.
Result<std::string> find_tool(const Identity& identity) {
  const char* path = std::getenv("PATH");
  for (const char* folders : {identity.tools.c_str(), path != nullptr ? path : ""}) {
    if (auto tool = find_program("etcdutl", folders)) return *tool;
    if (auto tool = find_program("etcdctl", folders); tool && can_restore(*tool)) return *tool;
  }
  return Error{Code::RestoreFailed, "find etcdutl",
               format("neither it nor an etcdctl older than 3.6 is {}on PATH",
                      identity.tools.empty() ? "" : "in " + identity.tools + " or ")};
}

Status make_data_directory(const std::string& snapshot, const Identity& identity, const std::string& directory,
                           const std::stop_token& stop) {
  const auto tool = find_tool(identity);
  QUORATE_TRY(tool);
  const auto site = Site::claim(directory);
  QUORATE_TRY(site);
  return fill(*site, *tool, snapshot, identity, stop);
}

Result<Outcome> restore(const api::StoreAccess& from, const Options& options, const Identity& identity,
                        const std::string& directory) {
  // What would fail at the end fails before the long part.
  const auto tool = find_tool(identity);
  QUORATE_TRY(tool);
  const auto site = Site::claim(directory);
  QUORATE_TRY(site);
  const std::string snapshot = site->folder() / "snapshot.db";
  Options bare = options;
  bare.is_bare = true;
  auto outcome = build_snapshot(from, bare, snapshot);
  QUORATE_TRY(outcome);
  QUORATE_TRY(Meter(options, "making the data directory").report(0, 0));
  QUORATE_TRY(fill(*site, *tool, snapshot, identity, options.stop));
  return outcome;
}

}  // namespace quorate::restore
