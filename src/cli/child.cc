#include "cli/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/base/trimmed.h"

namespace quorate::cli {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<std::unique_ptr<Child>> Child::start(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return Error{Code::StartFailed, "run " + command.front(), std::generic_category().message(errno)};
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, theirs.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, theirs.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.number(), STDERR_FILENO);
  pid_t id = 0;
  const int refusal =
      posix_spawnp(&id, command.front().c_str(), &streams, nullptr, pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (refusal != 0) return Error{Code::NotFound, "", format("there is no {} on PATH", command.front())};
  return std::make_unique<Child>(id, std::move(ours), std::move(errors));
}

Child::Child(pid_t id, Descriptor line, Descriptor errors)
    : id_(id),
      line_(std::move(line)),
      errors_(std::move(errors)),
      output_(fdopen(fcntl(line_.number(), F_DUPFD_CLOEXEC, 0), "r"), std::fclose) {}

Child::~Child() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Child::write(std::string_view bytes) const {
  return send(line_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void Child::end_input() const { shutdown(line_.number(), SHUT_WR); }
void Child::hang_up() const { shutdown(line_.number(), SHUT_RDWR); }

std::optional<std::string> Child::read_line() {
  std::string line;
  for (int letter = std::fgetc(output_.get()); letter != '\n'; letter = std::fgetc(output_.get())) {
    if (letter == EOF) return line.empty() ? std::nullopt : std::optional(line);
    line += static_cast<char>(letter);
  }
  return line;
}

size_t Child::read(std::span<char> buffer) { return std::fread(buffer.data(), 1, buffer.size(), output_.get()); }

Status Child::finish() {
  int outcome = -1;
  hang_up();
  if (id_ != 0) waitpid(std::exchange(id_, 0), &outcome, 0);
  if (outcome == 0) return {};
  std::string said(500, '\0');
  said.resize(std::max<ssize_t>(pread(errors_.number(), said.data(), said.size(), 0), 0));
  return Error{Code::StartFailed, "", printable_lines(trimmed(said.substr(0, said.find('\n'))))};
}

}  // namespace quorate::cli
