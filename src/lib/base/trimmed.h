#pragma once

#include <string>
#include <string_view>

namespace quorate {

// Without a byte order mark before it or line ends after it, which editors and `echo` add.
inline std::string trimmed(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
  return std::string(text);
}

}  // namespace quorate
