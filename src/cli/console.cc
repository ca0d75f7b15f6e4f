#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "backup/maintenance/work.h"
#include "cli/wrap.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/net/deadline.h"

namespace quorate::cli {
namespace {

constexpr int64_t kBarCells = 30;
constexpr std::string_view kEraseLine = "\r\x1b[K";

void write_to(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t terminal_width(std::FILE* stream = stderr) {
  if (isatty(fileno(stream)) == 0) return std::string::npos;
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string bar(std::string_view stage, int64_t done, int64_t total) {
  if (total <= 0) return format("{}...", stage);
  const int64_t percent = std::clamp<int64_t>(100 * done / total, 0, 100);
  return format("[{:-<{}}] {:3}% {}", std::string(percent * kBarCells / 100, '#'), kBarCells, percent, stage);
}

// In lower case and without spaces; empty if the input ends first.
Result<std::string> read_answer(const std::stop_token& stop) {
  const net::Deadline deadline(24h, stop);
  std::string answer;
  while (true) {
    QUORATE_TRY(deadline.wait(STDIN_FILENO, POLLIN));
    unsigned char letter = 0;
    if (read(STDIN_FILENO, &letter, 1) != 1) return Error{Code::NotConfirmed, "", ""};
    if (letter == '\n') return answer;
    if (std::isspace(letter) == 0) answer += static_cast<char>(std::tolower(letter));
  }
}

}  // namespace

void print(std::string_view line) { write_to(stdout, format("{}\n", line)); }

void print_prose(std::string_view text, size_t indent) { print(wrap(text, terminal_width(stdout), indent)); }

void remark(std::string_view line) {
  std::fflush(stdout);
  write_to(stderr, wrap(line, terminal_width(stderr)) + '\n');
}

void remark_command(std::string_view line) {
  std::fflush(stdout);
  write_to(stderr, format("  {}\n", line));
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) line += format("{:{}}", row[column], widths[column] + 2);
    const size_t last_column = line.size() - (row.empty() ? 0 : widths[row.size() - 1] + 2);
    line.erase(line.find_last_not_of(' ') + 1);
    print_prose(line, last_column <= terminal_width(stdout) / 2 ? last_column : 4);
  }
}

size_t screen_width() { return terminal_width(stdout); }

void print_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  constexpr size_t kGap = 2;
  const size_t screen = screen_width();
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), width_of(row[column]));
  }
  size_t others = 0;
  for (const size_t width : std::span(widths).subspan(1)) others += width + kGap;
  if (alignment.front() == '<' && others < screen) widths.front() = std::min(widths.front(), screen - others);

  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      std::string cell = row[column];
      if (column == 0 && width_of(cell) > widths.front()) print(fit(std::exchange(cell, ""), screen));
      if (column + 1 == widths.size()) cell = fit(cell, screen - std::min(screen, width_of(line)));
      const std::string padding(widths[column] - std::min(widths[column], width_of(cell)), ' ');
      line.append(alignment[column] == '>' ? padding + cell : cell + padding).append(kGap, ' ');
    }
    print(fit(line.erase(line.find_last_not_of(' ') + 1), screen));
  }
}

Status confirm(std::string_view consequence, bool yes, const std::stop_token& stop) {
  remark(consequence);
  if (yes) return {};
  if (isatty(STDIN_FILENO) == 0) {
    return Error{Code::NotConfirmed, "",
                 "nothing was changed: there is no terminal to ask on, so give --yes to go ahead"};
  }
  write_to(stderr, "Go ahead? [y/N] ");
  const auto answer = read_answer(stop);
  if (answer && (*answer == "y" || *answer == "yes")) return {};
  if (!answer) remark("");
  return Error{stop.stop_requested() ? Code::Cancelled : Code::NotConfirmed, "", "nothing was changed"};
}

Meter::Meter() : on_terminal_(can_redraw()) {}

void Meter::show(std::string_view stage, int64_t done, int64_t total) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (stage == stage_ && now - shown_at_ < (on_terminal_ ? 100ms : 5s)) return;
  std::string line = on_terminal_ ? bar(stage, done, total) : maintenance::describe_progress(stage, done, total);
  if (line == line_) return;
  // A line that wraps cannot be erased.
  write_to(stderr, on_terminal_ ? format("{}{}", kEraseLine, shorten(line, terminal_width() - 1)) : line + '\n');
  drawn_ = on_terminal_;
  stage_ = stage;
  line_ = std::move(line);
  shown_at_ = now;
}

void Meter::say(std::string_view line) {
  const size_t colon = line.rfind(": ");
  if (on_terminal_ && colon != std::string_view::npos) {
    int percent = 0;
    const auto [end, error] = std::from_chars(line.begin() + colon + 2, line.end(), percent);
    if (error == std::errc() && std::string_view(end, line.end()) == "%") {
      show(line.substr(0, colon), percent, 100);
      return;
    }
  }
  erase();
  remark(line);
}

void Meter::erase() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(drawn_, false)) write_to(stderr, kEraseLine);
  stage_.clear();
  line_.clear();
}

}  // namespace quorate::cli
