#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/base/files.h"

namespace quorate::cli {

// A program from PATH that is written to and read from. It is killed when this is destroyed.
class Child {
 public:
  // Fails with NotFound.
  static Result<std::unique_ptr<Child>> start(std::vector<std::string> command);
  Child(pid_t id, Descriptor line, Descriptor errors);
  Child(const Child&) = delete;
  ~Child();

  [[nodiscard]] bool write(std::string_view bytes) const;
  void end_input() const;
  // Without its end. Nothing once the output has ended.
  std::optional<std::string> read_line();
  // Fills the buffer, unless the output ends.
  size_t read(std::span<char> buffer);
  // Ends the reads that wait. Safe from any thread.
  void hang_up() const;
  // Waits for its end. Fails with what it wrote to standard error.
  Status finish();

 private:
  pid_t id_;
  Descriptor line_;
  Descriptor errors_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts);

}  // namespace quorate::cli
