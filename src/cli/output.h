#pragma once

#include <string>

#include "cli/commands.h"
#include "lib/base/json.h"

namespace quorate::cli {

// kubectl's -o.
struct Output {
  std::string kind;  // empty is text for people

  Parameters parameters();
  [[nodiscard]] Status check() const;
  [[nodiscard]] bool is_text() const { return kind.empty(); }
  void print(const json::value& document) const;
};

// Prints a list, in JSON or YAML, that may be too long to hold.
class ListPrinter {
 public:
  explicit ListPrinter(const Output& output) : yaml_(output.kind == "yaml") {}

  void add(json::value item);
  void finish() const;

 private:
  bool yaml_;
  bool empty_ = true;
};

}  // namespace quorate::cli
