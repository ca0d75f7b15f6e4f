#pragma once

#include <functional>
#include <string_view>

#include "lib/base/result.h"
#include "lib/net/wire.h"

namespace quorate::net {

// Takes whole lines from the body of one message, as it grows.
class LineReader {
 public:
  // Returns false when it has had enough.
  using Handler = std::function<bool(std::string_view line)>;

  explicit LineReader(size_t max_line) : max_line_(max_line) {}

  // False once the handler has had enough. Fails with TooLarge.
  Result<bool> deliver(Message& message, const Handler& on_line);

 private:
  size_t max_line_;
  size_t searched_ = 0;
};

}  // namespace quorate::net
