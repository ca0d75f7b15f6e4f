#include "lib/net/line_reader.h"

#include <algorithm>

#include "lib/base/format.h"

namespace quorate::net {

Result<bool> LineReader::deliver(Message& message, const Handler& on_line) {
  std::string& text = message.body;
  if (message.complete && !text.empty() && !text.ends_with('\n')) text += '\n';

  size_t start = 0;
  while (true) {
    const size_t end = text.find('\n', std::max(start, searched_));
    if (std::min(end, text.size()) - start > max_line_) {
      return Error{Code::TooLarge, "", format("a line exceeds {} bytes", max_line_)};
    }
    if (end == std::string::npos) break;
    if (!on_line(std::string_view(text).substr(start, end - start))) {
      text.clear();
      return false;
    }
    start = end + 1;
  }
  text.erase(0, start);
  if (start > 0) text.shrink_to_fit();  // one long line must not stay paid for as long as the stream lasts
  searched_ = text.size();
  return true;
}

}  // namespace quorate::net
