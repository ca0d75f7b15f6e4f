#pragma once

#include <span>
#include <string_view>

#include "lib/base/result.h"

// Bytes that are too many to hold at once.
namespace quorate {

class Source {
 public:
  virtual ~Source() = default;
  // Gives at least one byte, or 0 at the end. A source that checks its content fails rather than end on a flaw.
  virtual Result<size_t> read(std::span<char> buffer) = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;
  virtual Status write(std::string_view bytes) = 0;
  // Makes the whole visible. A sink that is destroyed before this has succeeded leaves nothing.
  virtual Status finish() = 0;
};

}  // namespace quorate
