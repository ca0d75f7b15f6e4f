#pragma once

#include <chrono>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/result.h"

// Results go to standard output; progress, questions and warnings go to standard error.
namespace quorate::cli {

// These add the line's end. On a terminal, print_prose() and remark() also break lines between words.
void print(std::string_view line);
void print_prose(std::string_view text, size_t indent = 0);
void remark(std::string_view line);
// Indented, and never broken, so that it can be copied.
void remark_command(std::string_view line);

// In columns as wide as their widest cells.
void print_table(const std::vector<std::vector<std::string>>& rows);

// That of standard output. A file or a pipe has no limit, so that scripts get whole lines.
size_t screen_width();

// One row each, never wrapped between words. `alignment` has `<` or `>` for each column. A first cell that leaves the
// others no room gets a line of its own, and a last one loses its middle.
void print_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

// Says what will be lost, and asks unless `yes`. Fails with NotConfirmed, as it does with no terminal to ask on.
Status confirm(std::string_view consequence, bool yes, const std::stop_token& stop);

// Shows long work: on a terminal as a bar that is redrawn and in the end erased, and elsewhere as a line now and then.
class Meter {
 public:
  Meter();
  ~Meter() { erase(); }

  // `total` is 0 if it is not known. Safe from any thread.
  void show(std::string_view stage, int64_t done, int64_t total);
  // A line that stays, unless it ends like ": 45%", and so can be a bar.
  void say(std::string_view line);
  void erase();

 private:
  const bool on_terminal_;
  std::mutex mutex_;
  bool drawn_ = false;
  std::string stage_;
  std::string line_;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace quorate::cli
