#include "lib/net/server_connection.h"

#include <array>

namespace quorate::net {
namespace {

// So that a client that never pauses cannot hold the loop.
constexpr int kStepsPerTurn = 64;

}  // namespace

ServerConnection::ServerConnection(Socket socket, const HttpServerOptions& options)
    : socket_(std::move(socket)), options_(options), parser_(Parser::Expect::Request, options.max_body) {
  enter(Phase::Reading);
}

void ServerConnection::enter(Phase phase) {
  phase_ = phase;
  phase_start_ = Clock::now();
  expiry_ = phase_start_ + (phase == Phase::Idle ? options_.idle_timeout : options_.io_timeout);
  if (phase == Phase::Handling) expiry_ = Clock::time_point::max();
  blocked_on_ = 0;
}

pollfd ServerConnection::interest() const {
  if (phase_ == Phase::Handling) return {.fd = -1};
  // With work left over, a socket that can be written to brings the next turn at once.
  return {.fd = socket_.descriptor(), .events = blocked_on_ != 0 ? blocked_on_ : static_cast<short>(POLLIN | POLLOUT)};
}

std::optional<Request> ServerConnection::advance() {
  blocked_on_ = 0;
  for (int step = 0; step < kStepsPerTurn && blocked_on_ == 0 && phase_ != Phase::Closed; ++step) {
    if (phase_ == Phase::Writing) {
      write();
    } else {
      read();
    }
    if (phase_ == Phase::Handling) {
      Message& message = parser_.message();
      return Request{std::move(message.method), std::move(message.target), std::move(message.headers),
                     std::move(message.body)};
    }
  }
  return std::nullopt;
}

void ServerConnection::read() {
  std::array<char, kReadBytes> buffer{};
  const auto progress = socket_.try_read(buffer);
  if (!progress || progress->at_end()) {
    enter(Phase::Closed);
    return;
  }
  blocked_on_ = progress->blocked_on;
  if (progress->bytes > 0 && phase_ != Phase::Draining) parse({buffer.data(), progress->bytes});
}

void ServerConnection::parse(std::string_view bytes) {
  if (phase_ == Phase::Idle) enter(Phase::Reading);
  const Status parsed = parser_.feed(bytes);
  const Message& message = parser_.message();
  keep_alive_ = parsed && message.keep_alive;
  head_only_ = message.method == "HEAD";
  held_ = message.body.size();
  if (!parsed) {
    answer({.status = parsed.failed_with(Code::TooLarge) ? 413 : 400, .body = parsed.error().cause + "\n"});
  } else if (message.complete) {
    enter(Phase::Handling);
  }
}

void ServerConnection::answer(const Response& response) {
  // On a new connection, a Service may lead the client to a replica that can answer.
  if (response.status == 503) keep_alive_ = false;
  const auto head = serialize_head(response, keep_alive_);
  output_ = head ? *head : *serialize_head(Response{.status = 500}, keep_alive_);
  if (head && !head_only_) output_ += response.body;
  written_ = 0;
  enter(Phase::Writing);
}

void ServerConnection::turn_away() {
  keep_alive_ = false;
  parser_ = Parser(Parser::Expect::Request, options_.max_body);
  answer({.status = 503, .body = "too many large requests at once\n"});
}

void ServerConnection::write() {
  const auto progress = socket_.try_write(std::string_view(output_).substr(written_));
  if (!progress) {
    enter(Phase::Closed);
    return;
  }
  blocked_on_ = progress->blocked_on;
  written_ += progress->bytes;
  if (written_ < output_.size()) return;

  output_.clear();
  output_.shrink_to_fit();
  const std::string pipelined = parser_.surplus();
  parser_ = Parser(Parser::Expect::Request, options_.max_body);
  if (!keep_alive_) {
    // Closing over unread bytes would reset the connection, and the client might lose the answer.
    socket_.finish_writing();
    enter(Phase::Draining);
    return;
  }
  enter(Phase::Idle);
  if (!pipelined.empty()) parse(pipelined);
}

}  // namespace quorate::net
