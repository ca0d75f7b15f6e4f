#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/base/stream.h"
#include "lib/base/time.h"
#include "lib/net/http.h"

namespace quorate::net {

// Certificates and keys are PEM text.
struct ClientTls {
  std::string ca;  // empty trusts the system's roots
  std::string certificate;
  std::string key;
  std::string server_name;  // checked in place of the URL's host
  bool insecure = false;
  bool also_system_roots = false;  // beside `ca`
};

struct HttpClientOptions {
  std::string url;  // http[s]://host[:port][/prefix], or unix:///path/to/socket
  ClientTls tls;
  size_t max_body = 32 << 20;  // of a response
  size_t max_line = 8 << 20;   // of a stream
  size_t max_idle_connections = 4;
  Duration max_idle_time = 60s;
  Duration connect_timeout = 10s;  // for the name, TCP and TLS together
  std::string proxy;               // [http://][user:password@]host[:port]; TLS goes through it by CONNECT
};

struct Download {
  Response response;             // holds the body only if its status is not 2xx
  std::unique_ptr<Source> body;  // null in that case
};

// HTTP/1.1 to one server, over connections that are kept alive. Calls block, and are thread-safe.
// Any answer is a Response, whatever its status. The errors are:
//   Unreachable     nothing was sent, so any request may be tried again
//   TlsError        the server could not be verified, or refused the client
//   ProxyRefused    the proxy would not open a tunnel
//   ConnectionLost, Timeout, Cancelled   the server may have acted on the request
//   TooLarge (headers may take 64 KiB), InvalidRequest, InvalidResponse
// Only GET and HEAD are ever sent twice; a pooled connection is checked before any request is written to it.
class HttpClient {
 public:
  // Fails with InvalidURL or InvalidTLS. Makes no connection.
  static Result<HttpClient> create(HttpClientOptions options);

  Result<Response> send(const Request& request, Duration timeout, const std::stop_token& stop = {}) const;

  // Passes each line of a 2xx response to `on_line`, until the body ends or `on_line` returns false. Any other
  // response is returned with its body. Fails with Timeout after `timeout` in all, or `idle_timeout` of silence.
  Result<Response> stream(const Request& request, Duration timeout, Duration idle_timeout, const std::stop_token& stop,
                          const std::function<bool(std::string_view line)>& on_line) const;

  // For large bodies. Sends `payload` in place of the request's body, and returns at the head of a 2xx response, whose
  // body may have any length. Every step ends after `idle_timeout` of silence. Nothing is sent twice, and any pooled
  // connection may be used, so the caller must be ready to try again.
  Result<Download> open(const Request& request, std::string_view payload, Duration idle_timeout,
                        const std::stop_token& stop = {}) const;

 private:
  class Pool;
  explicit HttpClient(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}

  std::shared_ptr<Pool> pool_;  // copies share it
};

}  // namespace quorate::net
