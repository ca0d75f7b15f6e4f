#pragma once

#include <optional>
#include <string>

#include "lib/net/deadline.h"
#include "lib/net/http_server.h"
#include "lib/net/socket.h"
#include "lib/net/wire.h"

namespace quorate::net {

// One accepted connection: it reads a request, waits for the answer, writes it, and starts over. It never blocks.
class ServerConnection {
 public:
  ServerConnection(Socket socket, const HttpServerOptions& options);

  // Does what the socket allows. A request that it returns must be given its answer().
  std::optional<Request> advance();
  void answer(const Response& response);
  // Ends the request that is still arriving, with a 503.
  void turn_away();

  // What advance() is waiting for.
  [[nodiscard]] pollfd interest() const;
  [[nodiscard]] Clock::time_point expiry() const { return expiry_; }
  [[nodiscard]] bool is_over() const { return phase_ == Phase::Closed || Clock::now() >= expiry_; }
  // Closing it would lose no request that has been received.
  [[nodiscard]] bool is_expendable() const { return phase_ != Phase::Handling && phase_ != Phase::Writing; }
  [[nodiscard]] Clock::time_point phase_start() const { return phase_start_; }
  // The size so far of the body that has not been answered.
  [[nodiscard]] size_t held() const { return phase_ == Phase::Reading || phase_ == Phase::Handling ? held_ : 0; }

 private:
  enum class Phase { Idle, Reading, Handling, Writing, Draining, Closed };

  void enter(Phase phase);
  void read();
  void parse(std::string_view bytes);
  void write();

  Socket socket_;
  const HttpServerOptions& options_;
  Parser parser_;
  Phase phase_ = Phase::Reading;
  Clock::time_point phase_start_;
  Clock::time_point expiry_;
  short blocked_on_ = 0;
  bool keep_alive_ = false;
  bool head_only_ = false;
  std::string output_;
  size_t written_ = 0;
  size_t held_ = 0;
};

}  // namespace quorate::net
