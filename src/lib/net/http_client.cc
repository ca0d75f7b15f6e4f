#include "lib/net/http_client.h"

#include <array>
#include <deque>
#include <mutex>
#include <optional>

#include "lib/base/format.h"
#include "lib/net/line_reader.h"
#include "lib/net/proxy.h"
#include "lib/net/socket.h"
#include "lib/net/transfer.h"
#include "lib/net/url.h"
#include "lib/net/wire.h"

namespace quorate::net {
namespace {

constexpr std::string_view kUnixScheme = "unix://";
// A request that cannot be repeated takes only a connection that was alive just now. Servers' idle timers, and
// firewalls that forget, take longer. A Lease's renewals come sooner, and need no handshake each.
constexpr Duration kRecentlyAlive = 4s;

using LineHandler = LineReader::Handler;

bool is_repeatable(const Request& request) { return request.method == "GET" || request.method == "HEAD"; }

// One request and its response, on one connection.
class Exchange {
 public:
  Exchange(Socket& socket, const Request& request, const HttpClientOptions& options, const LineHandler* on_line)
      : socket_(socket), request_(request), options_(options), on_line_(on_line), parser_(make_parser()) {}

  Result<Response> run(const std::string& head, const Deadline& deadline, Duration idle_timeout) {
    // A server may answer and close before it has read everything, so its answer is still looked for.
    const Status written = socket_.write(head + request_.body, deadline);
    if (!written && !written.failed_with(Code::ConnectionLost)) return written.error();

    while (!parser_.message().complete) {
      QUORATE_TRY(read_more(deadline.within(idle_timeout)));
      const auto wanted = deliver_lines();
      QUORATE_TRY(wanted);
      if (!*wanted) break;
    }
    Message& message = parser_.message();
    reusable_ = written && message.complete && message.keep_alive && parser_.surplus().empty();
    return Response{message.status, std::move(message.headers), std::move(message.body)};
  }

  [[nodiscard]] bool was_answered() const { return parser_.started(); }
  [[nodiscard]] bool left_reusable() const { return reusable_; }

 private:
  [[nodiscard]] Parser make_parser() const {
    return {request_.method == "HEAD" ? Parser::Expect::ResponseToHead : Parser::Expect::Response, options_.max_body};
  }

  Status read_more(const Deadline& deadline) {
    std::array<char, kReadBytes> buffer{};
    const auto count = socket_.read(buffer, deadline);
    QUORATE_TRY(count);
    if (*count == 0) return parser_.feed_end_of_stream();
    QUORATE_TRY(parser_.feed({buffer.data(), *count}));
    while (parser_.message().complete && parser_.message().status / 100 == 1) {  // an interim response
      const std::string next = parser_.surplus();
      parser_ = make_parser();
      QUORATE_TRY(parser_.feed(next));
    }
    return {};
  }

  // False once the handler has had enough.
  Result<bool> deliver_lines() {
    Message& message = parser_.message();
    if (on_line_ == nullptr || message.status / 100 != 2) return true;
    return lines_.deliver(message, *on_line_);
  }

  Socket& socket_;
  const Request& request_;
  const HttpClientOptions& options_;
  const LineHandler* on_line_;
  Parser parser_;
  LineReader lines_{options_.max_line};
  bool reusable_ = false;
};

}  // namespace

class HttpClient::Pool : public std::enable_shared_from_this<Pool> {
 public:
  Pool(HttpClientOptions options, Url url, std::optional<Address> socket_file, TlsContext tls,
       std::optional<Proxy> proxy = {})
      : options_(std::move(options)),
        url_(std::move(url)),
        socket_file_(socket_file),
        tls_(std::move(tls)),
        proxy_(std::move(proxy)) {}

  Result<Response> call(const Request& request, const Deadline& deadline, Duration idle_timeout,
                        const LineHandler* on_line) {
    auto response = exchange(request, deadline, idle_timeout, on_line);
    if (response) return response;
    return failure_of(request, response.error());
  }

  Result<Download> open(const Request& request, std::string_view payload, Duration idle_timeout,
                        const std::stop_token& stop) {
    const auto head = head_of(request, payload.size());
    if (!head) return failure_of(request, head.error());
    const Deadline deadline(idle_timeout, stop);
    if (const Status running = deadline.check(); !running) return failure_of(request, running.error());
    std::optional<Socket> pooled = take(options_.max_idle_time);
    Result<Socket> socket = pooled ? Result<Socket>(std::move(*pooled)) : connect(deadline);
    if (!socket) return failure_of(request, socket.error());

    auto download = transfer(std::move(*socket), *head, payload,
                             {.bodiless = request.method == "HEAD",
                              .max_error_body = options_.max_body,
                              .idle_timeout = idle_timeout,
                              .stop = stop,
                              .reuse = [pool = shared_from_this()](Socket free) { pool->give_back(std::move(free)); }});
    if (download) return download;
    close_idle();  // they have probably shared its fate
    return failure_of(request, download.error());
  }

 private:
  struct Idle {
    Socket socket;
    Clock::time_point since;
  };

  [[nodiscard]] Error failure_of(const Request& request, const Error& error) const {
    return {error.code, format("{} {}{}", request.method, options_.url, request.path()), error.cause};
  }

  Result<std::string> head_of(const Request& request, size_t body_size) const {
    const std::string host = socket_file_ ? url_.host : host_and_port(url_.host, url_.port);
    if (!proxy_ || tls_) return serialize_head(request, host, url_.path, body_size);
    // Proxies seldom tunnel to a plain port; they take the whole URL. They also make Host anew from it, and a
    // signature may cover Host.
    Request forwarded{request.method, request.target, request.headers};
    if (!proxy_->authorization.empty()) forwarded.headers["proxy-authorization"] = proxy_->authorization;
    const std::string& named = forwarded.headers.try_emplace("host", host).first->second;
    return serialize_head(forwarded, host, "http://" + named + url_.path, body_size);
  }

  Result<Response> exchange(const Request& request, const Deadline& deadline, Duration idle_timeout,
                            const LineHandler* on_line) {
    const auto head = head_of(request, request.body.size());
    QUORATE_TRY(head);
    QUORATE_TRY(deadline.check());

    std::optional<Socket> pooled = take(is_repeatable(request) ? options_.max_idle_time : kRecentlyAlive);
    while (true) {
      const bool is_reused = pooled.has_value();
      Result<Socket> socket = is_reused ? Result<Socket>(*std::exchange(pooled, std::nullopt)) : connect(deadline);
      QUORATE_TRY(socket);
      Exchange attempt(*socket, request, options_, on_line);
      auto response = attempt.run(*head, deadline, idle_timeout);
      if (attempt.left_reusable()) give_back(std::move(*socket));

      const bool was_lost = response.failed_with(Code::ConnectionLost);
      if (was_lost || response.failed_with(Code::Timeout)) close_idle();  // they have probably shared its fate
      if (!was_lost || !is_reused || attempt.was_answered() || !is_repeatable(request)) return response;
    }
  }

  Result<Socket> connect(const Deadline& call_deadline) const {
    const Deadline deadline = call_deadline.within(options_.connect_timeout);
    auto socket = dial(deadline);
    Status status = socket;
    if (status && tls_ && proxy_) status = open_tunnel(*socket, deadline);
    if (status && tls_) {
      const std::string& name = options_.tls.server_name.empty() ? url_.host : options_.tls.server_name;
      status = socket->start_client_tls(tls_, name, deadline);
    }
    if (status) return socket;
    for (Code code : {Code::TlsError, Code::ProxyRefused, Code::Cancelled}) {
      if (status.failed_with(code)) return status.error();
    }
    const std::string route = proxy_ ? " through the proxy " + host_and_port(proxy_->host, proxy_->port) : "";
    return Error{Code::Unreachable, "", format("cannot connect{}: {}", route, status.error().cause)};
  }

  Status open_tunnel(Socket& socket, const Deadline& deadline) const {
    const std::string server = host_and_port(url_.host, url_.port);
    std::string head = format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", server);
    if (!proxy_->authorization.empty()) head += format("Proxy-Authorization: {}\r\n", proxy_->authorization);
    const Request bodiless{.method = "HEAD"};
    const auto answer =
        Exchange(socket, bodiless, options_, nullptr).run(head + "\r\n", deadline, options_.connect_timeout);
    QUORATE_TRY(answer);
    if (answer->ok()) return {};
    return Error{answer->status >= 500 ? Code::Unreachable : Code::ProxyRefused, "",
                 format("the proxy answered {} to CONNECT {}", answer->status, server)};
  }

  Result<Socket> dial(const Deadline& deadline) const {
    if (socket_file_) return Socket::connect(*socket_file_, deadline);
    const auto addresses =
        proxy_ ? resolve(proxy_->host, proxy_->port, deadline) : resolve(url_.host, url_.port, deadline);
    QUORATE_TRY(addresses);
    // An address that stays silent takes only its share of the time.
    for (size_t i = 0;; ++i) {
      const auto left = static_cast<int>(addresses->size() - i);
      auto socket = Socket::connect((*addresses)[i], deadline.within(deadline.remaining() / left));
      if (socket || left == 1) return socket;
    }
  }

  std::optional<Socket> take(Duration max_age) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    while (!idle_.empty() && now - idle_.front().since > options_.max_idle_time) idle_.pop_front();
    while (!idle_.empty() && now - idle_.back().since <= max_age) {
      Socket socket = std::move(idle_.back().socket);
      idle_.pop_back();
      if (socket.is_quiet()) return socket;
    }
    return std::nullopt;
  }

  void give_back(Socket socket) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(socket), Clock::now()});
    if (idle_.size() > options_.max_idle_connections) idle_.pop_front();
  }

  void close_idle() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

  const HttpClientOptions options_;
  const Url url_;
  const std::optional<Address> socket_file_;
  const TlsContext tls_;
  const std::optional<Proxy> proxy_;

  std::mutex mutex_;
  std::deque<Idle> idle_;  // the oldest first
};

Result<HttpClient> HttpClient::create(HttpClientOptions options) {
  if (options.url.starts_with(kUnixScheme)) {
    const auto file = unix_address(options.url.substr(kUnixScheme.size()));
    if (!file) return Error{Code::InvalidURL, "read the URL", "the socket's path is empty or too long"};
    return HttpClient(std::make_shared<Pool>(std::move(options), Url{.host = "localhost"}, file, nullptr));
  }
  auto url = parse_url(options.url);
  QUORATE_TRY(url);
  auto tls = url->tls ? make_client_context(options.tls) : TlsContext();
  QUORATE_TRY(tls);
  std::optional<Proxy> proxy;
  if (!options.proxy.empty()) {
    auto parsed = parse_proxy(options.proxy);
    QUORATE_TRY(parsed);
    proxy = std::move(*parsed);
  }
  while (options.url.ends_with('/')) options.url.pop_back();
  return HttpClient(
      std::make_shared<Pool>(std::move(options), std::move(*url), std::nullopt, std::move(*tls), std::move(proxy)));
}

Result<Response> HttpClient::send(const Request& request, Duration timeout, const std::stop_token& stop) const {
  return pool_->call(request, Deadline(timeout, stop), timeout, nullptr);
}

Result<Response> HttpClient::stream(const Request& request, Duration timeout, Duration idle_timeout,
                                    const std::stop_token& stop, const LineHandler& on_line) const {
  return pool_->call(request, Deadline(timeout, stop), idle_timeout, &on_line);
}

Result<Download> HttpClient::open(const Request& request, std::string_view payload, Duration idle_timeout,
                                  const std::stop_token& stop) const {
  return pool_->open(request, payload, idle_timeout, stop);
}

}  // namespace quorate::net
