#pragma once

// Only fmt's small header: the rest is compiled once, in format.cc.
#include <fmt/core.h>

#include <string>
#include <string_view>

namespace quorate {

// An object, so that argument-dependent lookup cannot also find std::format.
inline constexpr struct {
  template <typename... Args>
  std::string operator()(fmt::format_string<Args...> pattern, Args&&... args) const {
    return fmt::vformat(pattern, fmt::make_format_args(args...));
  }
} format{};

template <typename Strings>
std::string join(const Strings& parts, std::string_view separator = ", ") {
  std::string text;
  std::string_view gap;
  for (const auto& part : parts) {
    text.append(gap).append(part);
    gap = separator;
  }
  return text;
}

// Cuts text to at most `limit` bytes, never inside a UTF-8 sequence.
std::string shorten(std::string_view text, size_t limit);

}  // namespace quorate
