#include "lib/kube/exec_plugin.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate::kube {
namespace {

constexpr size_t kMaxOutput = 1 << 20;
constexpr Duration kExitPoll = 2ms;

Error failure(std::string cause) { return {Code::CredentialsUnavailable, "", std::move(cause)}; }

std::vector<std::string> environment_for(const ExecPlugin& plugin) {
  json::object spec{{"interactive", is_interactive(plugin)}};
  if (!plugin.cluster.is_null()) spec["cluster"] = plugin.cluster;
  std::map<std::string, std::string> added = plugin.env;
  added["KUBERNETES_EXEC_INFO"] =
      json::dump(json::object{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});

  std::vector<std::string> variables;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    std::string variable = *inherited;
    if (!added.contains(variable.substr(0, variable.find('=')))) variables.push_back(std::move(variable));
  }
  for (const auto& [name, value] : added) variables.push_back(format("{}={}", name, value));
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

Result<pid_t> spawn(const ExecPlugin& plugin, const Descriptor& output) {
  std::vector<std::string> arguments = plugin.args;
  arguments.insert(arguments.begin(), plugin.command);
  std::vector<std::string> variables = environment_for(plugin);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.number(), STDOUT_FILENO);
  if (!is_interactive(plugin)) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // Signals that this process blocks, in order to wait for them, must still reach the plugin.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int error = posix_spawnp(&child, plugin.command.c_str(), &files, &attributes, pointers_to(arguments).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  const std::string hint = error == ENOENT && !plugin.install_hint.empty() ? ". " + plugin.install_hint : "";
  return failure(std::generic_category().message(error) + hint);
}

Result<std::string> read_all(const Descriptor& source, const net::Deadline& deadline) {
  std::string output;
  std::array<char, 4096> buffer{};
  while (output.size() <= kMaxOutput) {
    QUORATE_TRY(deadline.wait(source.number(), POLLIN));
    const ssize_t count = read(source.number(), buffer.data(), buffer.size());
    if (count == 0) return output;
    if (count > 0) output.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) return failure(std::generic_category().message(errno));
  }
  return failure("it printed too much");
}

// Its output has closed, so it is about to end; waitpid() itself takes no deadline.
Status reap(pid_t child, const net::Deadline& deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Status in_time = deadline.check(); !in_time) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return in_time;
    }
    net::sleep_for(kExitPoll, deadline.stop());
  }
  if (WIFSIGNALED(status)) return failure(format("it was ended by signal {}", WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return failure(format("it exited with code {}", WEXITSTATUS(status)));
  return {};
}

Result<std::string> capture(const ExecPlugin& plugin, const net::Deadline& deadline) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure(std::generic_category().message(errno));
  const Descriptor source(ends[0]);
  const auto child = spawn(plugin, Descriptor(ends[1]));
  QUORATE_TRY(child);
  auto output = read_all(source, deadline);
  const Status ended = reap(*child, output ? deadline : net::Deadline(0ms));
  if (output) QUORATE_TRY(ended);
  return output;
}

Result<ExecCredential> obtain(const ExecPlugin& plugin, const net::Deadline& deadline) {
  const auto output = capture(plugin, deadline);
  QUORATE_TRY(output);
  const auto printed = json::parse(*output);
  if (!printed || json::text(*printed, "/kind") != "ExecCredential") return failure("it printed no ExecCredential");
  if (json::text(*printed, "/apiVersion") != plugin.api_version) {
    return failure(format("it did not answer with the apiVersion {}", plugin.api_version));
  }
  ExecCredential credential{.token = json::text(*printed, "/status/token"),
                            .certificate = json::text(*printed, "/status/clientCertificateData"),
                            .key = json::text(*printed, "/status/clientKeyData")};
  if (credential.token.empty() && credential.certificate.empty()) return failure("it gave no token or certificate");
  if (const std::string expiry = json::text(*printed, "/status/expirationTimestamp"); !expiry.empty()) {
    const auto time = parse_time(expiry);
    if (!time) return failure("its expirationTimestamp is not a time");
    credential.expiry = *time;
  }
  return credential;
}

}  // namespace

bool is_interactive(const ExecPlugin& plugin) { return plugin.may_use_terminal && isatty(STDIN_FILENO) == 1; }

Result<ExecCredential> run_exec_plugin(const ExecPlugin& plugin, const net::Deadline& deadline) {
  auto credential = obtain(plugin, deadline);
  if (credential || credential.failed_with(Code::Cancelled)) return credential;
  return Error{Code::CredentialsUnavailable, "run the credential plugin " + plugin.command, credential.error().cause};
}

}  // namespace quorate::kube
