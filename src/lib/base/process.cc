#include "lib/base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate {
namespace {

constexpr size_t kLongestLine = 64 << 10;
constexpr int kCannotExecute = 127;

std::vector<char*> environment_without_etcd() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("ETCD_")) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

struct Image {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  const char* directory;
  std::string failure;
  pid_t parent;
  int output;
};

// Other threads' locks are frozen in the child, so this makes nothing but system calls.
[[noreturn]] void become(const Image& image) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  dup2(image.output, STDOUT_FILENO);
  dup2(image.output, STDERR_FILENO);
  if (getppid() == image.parent && chdir(image.directory) == 0) {
    execve(image.arguments.front(), image.arguments.data(), image.environment.data());
  }
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, image.failure.data(), image.failure.size());
  _exit(kCannotExecute);
}

void read_lines(const Descriptor& input, const Process::LineHandler& on_line) {
  std::string line;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t count = read(input.number(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    for (const char letter : std::string_view(buffer.data(), count)) {
      line += letter;
      if (letter == '\n' || line.size() >= kLongestLine) on_line(std::exchange(line, {}));
    }
  }
  if (!line.empty()) on_line(line + '\n');
}

// The ID of an ended child, which stays uncollected; 0 if there is none.
pid_t peek_at_ended(idtype_t kind, pid_t id) {
  siginfo_t child{};
  return waitid(kind, id, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ? child.si_pid : 0;
}

}  // namespace

Result<std::unique_ptr<Process>> Process::start(std::vector<std::string> command, const std::string& directory,
                                                LineHandler on_line) {
  const auto failure = [&] {
    const int number = errno;
    return Error{Code::StartFailed, "start " + command.front(), std::generic_category().message(number)};
  };
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure();
  Descriptor input(ends[0]);
  const Descriptor output(ends[1]);

  Image image{.environment = environment_without_etcd(),
              .directory = directory.c_str(),
              .failure = format("cannot execute {}\n", command.front()),
              .parent = getpid(),
              .output = output.number()};
  for (std::string& word : command) image.arguments.push_back(word.data());
  image.arguments.push_back(nullptr);

  // Unlike fork(), this runs none of gRPC's fork handlers.
  const pid_t id = _Fork();
  if (id < 0) return failure();
  if (id == 0) become(image);
  // Here too, so that the group exists whichever of the two runs first.
  setpgid(id, id);
  return std::make_unique<Process>(id, std::jthread(read_lines, std::move(input), std::move(on_line)));
}

std::optional<std::string> Process::ending() {
  if (!ending_ && peek_at_ended(P_PID, id_) == id_) kill();
  return ending_;
}

void Process::terminate() const {
  if (!ending_) ::kill(id_, SIGTERM);
}

void Process::kill() {
  if (ending_) return;
  // Until it is collected, its ID cannot have passed to another process.
  ::kill(-id_, SIGKILL);
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  reader_.join();
  ending_ = WIFSIGNALED(status) ? format("was killed by signal {}", WTERMSIG(status))
                                : format("exited with status {}", WEXITSTATUS(status));
}

void reap_orphans(const std::vector<pid_t>& spared) {
  for (pid_t id = peek_at_ended(P_ALL, 0); id != 0 && std::ranges::count(spared, id) == 0;
       id = peek_at_ended(P_ALL, 0)) {
    waitpid(id, nullptr, 0);
  }
}

}  // namespace quorate
