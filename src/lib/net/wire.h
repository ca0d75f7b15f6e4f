#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/net/http.h"

// HTTP/1.1 as bytes. The parser is Beast's.
namespace quorate::net {

inline constexpr size_t kMaxHeaderBytes = 64 << 10;
inline constexpr size_t kReadBytes = 8 << 10;

// The start line and headers. They fail with InvalidRequest or InvalidResponse if a field could split the message.
Result<std::string> serialize_head(const Request& request, std::string_view host, std::string_view path_prefix);
// For a body of `body_size` bytes that is sent apart.
Result<std::string> serialize_head(const Request& request, std::string_view host, std::string_view path_prefix,
                                   size_t body_size);
Result<std::string> serialize_head(const Response& response, bool keep_alive);

struct Message {
  std::string method;
  std::string target;
  int status = 0;
  Headers headers;
  std::string body;  // what has arrived; a reader may take from it as it grows

  bool has_head = false;
  bool complete = false;
  bool keep_alive = false;
};

// Reads one message. Errors are TooLarge, InvalidRequest, InvalidResponse or ConnectionLost.
class Parser {
 public:
  enum class Expect { Request, Response, ResponseToHead };

  Parser(Expect expect, size_t max_body);
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  Status feed(std::string_view bytes);
  Status feed_end_of_stream();

  Message& message();
  [[nodiscard]] bool started() const { return started_; }
  // What was fed beyond the end of a complete message.
  [[nodiscard]] const std::string& surplus() const { return input_; }

  class Engine;

 private:
  std::unique_ptr<Engine> engine_;
  std::string input_;
  bool started_ = false;
};

}  // namespace quorate::net
