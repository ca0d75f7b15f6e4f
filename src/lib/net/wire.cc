#include "lib/net/wire.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>

#include "lib/base/format.h"
#include "lib/net/url.h"

namespace quorate::net {

namespace http = boost::beast::http;
using boost::beast::error_code;

class Parser::Engine {
 public:
  virtual ~Engine() = default;
  // Returns how many bytes it used; none means that it needs more.
  virtual Result<size_t> consume(std::string_view bytes) = 0;
  virtual Status end() = 0;

  Message message;
};

namespace {

using Text = boost::beast::string_view;

Error headers_too_large() { return {Code::TooLarge, "", format("the headers exceed {} bytes", kMaxHeaderBytes)}; }

template <bool kIsRequest>
class BeastEngine final : public Parser::Engine, private http::basic_parser<kIsRequest> {
 public:
  BeastEngine(size_t max_body, bool bodiless) : max_body_(max_body) {
    this->header_limit(kMaxHeaderBytes);
    this->body_limit(std::numeric_limits<uint64_t>::max());  // a stream has no end; only what is held is limited
    this->skip(bodiless);
  }

  Result<size_t> consume(std::string_view bytes) override {
    error_code error;
    const size_t used = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (error == http::error::header_limit) return headers_too_large();
    if (error == http::error::body_limit)
      return Error{Code::TooLarge, "", format("the body exceeds {} bytes", max_body_)};
    if (error && error != http::error::need_more) {
      return Error{kIsRequest ? Code::InvalidRequest : Code::InvalidResponse, "", "not HTTP: " + error.message()};
    }
    message.complete = this->is_done();
    return used;
  }

  Status end() override {
    error_code error;
    if (message.has_head) this->put_eof(error);
    if (!message.has_head || error) return Error{Code::ConnectionLost, "", "the connection was closed too early"};
    message.complete = true;
    message.keep_alive = false;
    return {};
  }

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int /*version*/, error_code& /*error*/) override {
    message.method = method;
    message.target = target;
  }
  void on_response_impl(int status, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
    message.status = status;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
    const auto [entry, is_first] = message.headers.try_emplace(lower_case(name), value);
    if (!is_first) entry->second.append(", ").append(value);
  }
  void on_header_impl(error_code& /*error*/) override {
    message.has_head = true;
    message.keep_alive = this->keep_alive();
  }
  void on_body_init_impl(const boost::optional<uint64_t>& length, error_code& error) override {
    if (length && *length > max_body_) error = http::error::body_limit;
  }
  size_t on_body_impl(Text bytes, error_code& error) override {
    if (message.body.size() + bytes.size() > max_body_) {
      error = http::error::body_limit;
      return 0;
    }
    message.body.append(bytes);
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  size_t max_body_;
};

bool is_one_line(std::string_view text) {
  return std::ranges::none_of(text, [](char letter) { return letter == '\r' || letter == '\n' || letter == '\0'; });
}

bool is_one_word(std::string_view text) {
  return !text.empty() && is_one_line(text) && text.find(' ') == std::string_view::npos;
}

// The framing is ours to state, so a caller's own is left out.
bool append_fields(std::string& head, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_one_word(name) || !is_one_line(value)) return false;
    const std::string lowered = lower_case(name);
    if (lowered != "content-length" && lowered != "transfer-encoding") head += format("{}: {}\r\n", name, value);
  }
  head += "\r\n";
  return true;
}

}  // namespace

Result<std::string> serialize_head(const Request& request, std::string_view host, std::string_view path_prefix) {
  return serialize_head(request, host, path_prefix, request.body.size());
}

Result<std::string> serialize_head(const Request& request, std::string_view host, std::string_view path_prefix,
                                   size_t body_size) {
  std::string head = format("{} {}{} HTTP/1.1\r\n", request.method, path_prefix, request.target);
  if (std::ranges::none_of(request.headers, [](const auto& field) { return lower_case(field.first) == "host"; })) {
    head += format("Host: {}\r\n", host);
  }
  if (body_size > 0 || (request.method != "GET" && request.method != "HEAD")) {
    head += format("Content-Length: {}\r\n", body_size);
  }
  if (!is_one_word(request.method) || !is_one_word(request.target) || !append_fields(head, request.headers)) {
    return Error{Code::InvalidRequest, "", "its method, target or a header holds a character that HTTP forbids"};
  }
  return head;
}

Result<std::string> serialize_head(const Response& response, bool keep_alive) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  std::string head = format("HTTP/1.1 {} {}\r\nContent-Length: {}\r\nConnection: {}\r\n", response.status, reason,
                            response.body.size(), keep_alive ? "keep-alive" : "close");
  if (!append_fields(head, response.headers)) {
    return Error{Code::InvalidResponse, "", "a header holds a character that HTTP forbids"};
  }
  return head;
}

Parser::Parser(Expect expect, size_t max_body) {
  if (expect == Expect::Request) {
    engine_ = std::make_unique<BeastEngine<true>>(max_body, false);
  } else {
    engine_ = std::make_unique<BeastEngine<false>>(max_body, expect == Expect::ResponseToHead);
  }
}

Parser::Parser(Parser&&) noexcept = default;
Parser& Parser::operator=(Parser&&) noexcept = default;
Parser::~Parser() = default;

Message& Parser::message() { return engine_->message; }

Status Parser::feed(std::string_view bytes) {
  started_ = started_ || !bytes.empty();
  input_.append(bytes);
  std::string_view unused = input_;
  while (!unused.empty() && !message().complete) {
    const auto used = engine_->consume(unused);
    QUORATE_TRY(used);
    if (*used == 0) break;
    unused.remove_prefix(*used);
  }
  input_.erase(0, input_.size() - unused.size());
  if (input_.size() > kMaxHeaderBytes) return headers_too_large();
  return {};
}

Status Parser::feed_end_of_stream() { return engine_->end(); }

}  // namespace quorate::net
