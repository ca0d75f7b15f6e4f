#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quorate {

// Writes one JSON object a line to standard error. A value: copy it to add context.
class Log {
 public:
  [[nodiscard]] Log with(std::string key, std::string value) const;

  void info(std::string_view message) const { write("info", message); }
  void warn(std::string_view message) const { write("warn", message); }
  void error(std::string_view message) const { write("error", message); }

 private:
  void write(std::string_view level, std::string_view message) const;

  std::vector<std::pair<std::string, std::string>> context_;
};

}  // namespace quorate
