#include "integration/cli/program.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "lib/base/format.h"
#include "support/lab_programs.h"

namespace quorate::cli {
namespace {

// Only a failing test ever waits this long.
constexpr int kPatienceMilliseconds = 180'000;

void check(bool succeeded, const char* what) {
  if (!succeeded) throw std::runtime_error(format("cannot {}", what));
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  return pointers;
}

std::vector<std::string> environment_of(const Launch& launch) {
  std::map<std::string, std::string> variables = launch.environment;
  variables.insert({{"PATH", test::etcd_folder().string() + ":/usr/bin"},
                    {"HOME", "/nonexistent"},
                    {"KUBECONFIG", "/nonexistent"},
                    {"LANG", "C.UTF-8"},
                    {"TERM", "xterm"}});
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) variables.emplace(name, value);
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

// Returns the end to write to.
Descriptor open_pipe(Descriptor& reading) {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  reading = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

}  // namespace

Program::Program(std::vector<std::string> words, const Launch& launch) {
  std::array<Descriptor, 3> streams;
  if (launch.columns > 0) {
    const winsize size{.ws_row = 50, .ws_col = static_cast<unsigned short>(launch.columns)};
    int near = -1;
    int far = -1;
    check(openpty(&near, &far, nullptr, nullptr, &size) == 0, "open a terminal");
    out_ = Descriptor(near);
    streams = {Descriptor(far), Descriptor(dup(far)), Descriptor(dup(far))};
    check(write(near, launch.input.data(), launch.input.size()) >= 0, "type");
  } else {
    streams = {Descriptor(memfd_create("input", MFD_CLOEXEC)), open_pipe(out_), open_pipe(err_)};
    check(pwrite(streams[0].number(), launch.input.data(), launch.input.size(), 0) >= 0, "write the input");
  }
  words.insert(words.begin(), launch.executable);
  std::vector<std::string> variables = environment_of(launch);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  id_ = _Fork();
  check(id_ >= 0, "fork");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A shell has its background jobs ignore it.
  std::signal(SIGINT, SIG_DFL);
  for (int number = 0; number < 3; ++number) dup2(streams[number].number(), number);
  if (chdir(launch.directory.c_str()) == 0) execve(arguments.front(), arguments.data(), environment.data());
  _exit(127);
}

Program::~Program() {
  if (id_ <= 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Program::read_more() {
  if (!out_ && !err_) return false;
  std::array<pollfd, 2> events{{{out_.number(), POLLIN}, {err_.number(), POLLIN}}};
  if (poll(events.data(), events.size(), kPatienceMilliseconds) == 0) {
    throw std::runtime_error("it is silent after: " + ending_.out + ending_.err);
  }
  const bool is_out = events[0].revents != 0;
  Descriptor& stream = is_out ? out_ : err_;
  std::array<char, 4096> buffer{};
  const ssize_t count = read(stream.number(), buffer.data(), buffer.size());
  if (count > 0) (is_out ? ending_.out : ending_.err).append(buffer.data(), count);
  if (count <= 0) stream = Descriptor();
  return true;
}

void Program::await(const std::string& text) {
  while ((ending_.out + ending_.err).find(text) == std::string::npos) {
    if (!read_more()) throw std::runtime_error(format("it never said '{}': {}{}", text, ending_.out, ending_.err));
  }
}

void Program::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

Ending Program::finish() {
  while (read_more()) {
  }
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  ending_.code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return ending_;
}

}  // namespace quorate::cli
