#pragma once

#include <string>
#include <string_view>

namespace quorate::cli {

// Breaks lines at spaces so that they fit, and indents what follows a break. A longer word, such as a URL, stays whole.
inline std::string wrap(std::string_view text, size_t width, size_t indent = 0) {
  std::string wrapped;
  size_t column = 0;
  while (!text.empty()) {
    const size_t gap = std::min(text.find_first_not_of(' '), text.size());
    const size_t end = std::min(text.find_first_of(" \n", gap), text.size());
    const bool breaks = gap > 0 && column > indent && column + end > width;
    if (breaks) wrapped.append("\n").append(indent, ' ');
    wrapped += text.substr(breaks ? gap : 0, breaks ? end - gap : end);
    column = breaks ? indent + end - gap : column + end;
    text.remove_prefix(end);
    if (!text.starts_with('\n')) continue;
    wrapped += '\n';
    column = 0;
    text.remove_prefix(1);
  }
  return wrapped;
}

}  // namespace quorate::cli
