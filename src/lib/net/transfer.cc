#include "lib/net/transfer.h"

#include <limits>
#include <vector>

#include "lib/base/format.h"
#include "lib/net/wire.h"

namespace quorate::net {
namespace {

constexpr size_t kPieceBytes = 64 << 10;

class Transfer final : public Source {
 public:
  Transfer(Socket socket, TransferOptions options)
      : socket_(std::move(socket)), options_(std::move(options)), parser_(make_parser()), piece_(kPieceBytes) {}

  Status send(std::string_view head, std::string_view payload) {
    Status written = socket_.write(head, next_deadline());
    for (size_t sent = 0; written && sent < payload.size(); sent += kPieceBytes) {
      const Deadline deadline = next_deadline();
      QUORATE_TRY(deadline.check());
      written = socket_.write(payload.substr(sent, kPieceBytes), deadline);
    }
    was_sent_whole_ = written.ok();
    // A server may answer and close before it has read everything, so its answer is still looked for.
    return written.failed_with(Code::ConnectionLost) ? Status() : written;
  }

  Result<Response> receive_head() {
    const Deadline deadline = next_deadline();
    while (!parser_.message().has_head) QUORATE_TRY(receive(deadline));
    Message& message = parser_.message();
    Response response{message.status, message.headers};
    if (response.ok()) return response;
    while (!message.complete && message.body.size() <= options_.max_error_body) QUORATE_TRY(receive(deadline));
    if (!message.complete)
      return Error{Code::TooLarge, "", format("the body exceeds {} bytes", options_.max_error_body)};
    response.body = std::move(message.body);
    return response;
  }

  Result<size_t> read(std::span<char> buffer) override {
    Message& message = parser_.message();
    if (taken_ == message.body.size()) {
      message.body.clear();
      taken_ = 0;
      const Deadline deadline = next_deadline();
      while (message.body.empty() && !message.complete) QUORATE_TRY(receive(deadline));
    }
    const size_t count = message.body.copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    return count;
  }

 private:
  [[nodiscard]] Deadline next_deadline() const { return Deadline(options_.idle_timeout, options_.stop); }

  [[nodiscard]] Parser make_parser() const {
    return {options_.bodiless ? Parser::Expect::ResponseToHead : Parser::Expect::Response,
            std::numeric_limits<size_t>::max()};
  }

  Status receive(const Deadline& deadline) {
    const auto count = socket_.read(piece_, deadline);
    QUORATE_TRY(count);
    if (*count == 0) return parser_.feed_end_of_stream();
    QUORATE_TRY(parser_.feed({piece_.data(), *count}));
    while (parser_.message().complete && parser_.message().status / 100 == 1) {  // an interim response
      const std::string next = parser_.surplus();
      parser_ = make_parser();
      QUORATE_TRY(parser_.feed(next));
    }
    const Message& message = parser_.message();
    if (message.complete && message.keep_alive && was_sent_whole_ && parser_.surplus().empty()) {
      options_.reuse(std::move(socket_));
    }
    return {};
  }

  Socket socket_;
  TransferOptions options_;
  Parser parser_;
  std::vector<char> piece_;
  size_t taken_ = 0;
  bool was_sent_whole_ = false;
};

}  // namespace

Result<Download> transfer(Socket socket, std::string_view head, std::string_view payload, TransferOptions options) {
  auto exchange = std::make_unique<Transfer>(std::move(socket), std::move(options));
  QUORATE_TRY(exchange->send(head, payload));
  auto response = exchange->receive_head();
  QUORATE_TRY(response);
  if (!response->ok()) exchange.reset();
  return Download{std::move(*response), std::move(exchange)};
}

}  // namespace quorate::net
