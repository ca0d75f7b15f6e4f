#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/base/time.h"
#include "lib/net/http.h"

namespace quorate::net {

struct HttpServerOptions {
  std::string address;  // an IP address; empty is every address, IPv4 and IPv6
  uint16_t port = 0;    // 0 is any free port
  bool tls = false;     // connections are refused until set_certificate()
  size_t max_body = 4 << 20;
  size_t max_connections = 128;  // at the limit, the one that has waited longest for a request gives way
  size_t max_handlers = 8;       // threads, started as needed
  Duration io_timeout = 10s;     // for a handshake, a whole request, or a whole response
  Duration idle_timeout = 120s;  // between requests; above Go's 90 s, so that its clients close first
};

// A small HTTP/1.1 server. The destructor closes every connection and waits for running handlers.
class HttpServer {
 public:
  // Runs on several threads at once. An exception becomes a 500.
  using Handler = std::function<Response(const Request&)>;

  // Fails with ListenFailed.
  static Result<std::unique_ptr<HttpServer>> start(const HttpServerOptions& options, Handler handler);

  class State;
  explicit HttpServer(std::unique_ptr<State> state);
  ~HttpServer();

  [[nodiscard]] uint16_t port() const;
  // PEM text, for connections from now on. Fails with InvalidTLS, and then keeps the old one.
  Status set_certificate(std::string_view certificate, std::string_view key);

 private:
  std::unique_ptr<State> state_;
};

}  // namespace quorate::net
