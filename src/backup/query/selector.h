#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace quorate::query {

// One key, or all that begin with a prefix.
struct Selector {
  std::string text;
  bool is_prefix = false;

  [[nodiscard]] bool matches(std::string_view key) const { return is_prefix ? key.starts_with(text) : key == text; }
};

// Finds what a selector that matches nothing may have meant, among any number of keys and in no memory.
class Nearest {
 public:
  explicit Nearest(Selector selector);

  void offer(std::string_view key);
  // Such as "no key begins with /ap/ at revision 7; the nearest is /app/".
  [[nodiscard]] std::string complaint(std::string_view when) const;

 private:
  void weigh(std::string_view candidate);

  Selector selector_;
  int64_t slashes_;
  std::optional<std::string> best_;
  size_t least_ = 0;
};

}  // namespace quorate::query
