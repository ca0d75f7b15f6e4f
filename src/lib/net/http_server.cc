#include "lib/net/http_server.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "lib/base/log.h"
#include "lib/net/listener.h"
#include "lib/net/server_connection.h"
#include "lib/net/thread_pool.h"

namespace quorate::net {
namespace {

constexpr Duration kHandlerIdleTimeout = 60s;
constexpr Duration kLongestIdlePoll = 1h;
// The largest body on every connection would take more memory than a container is given.
constexpr size_t kLargestBodiesAtOnce = 16;

}  // namespace

class HttpServer::State {
 public:
  State(HttpServerOptions options, Handler handler, Descriptor listener, Descriptor bell)
      : options_(std::move(options)),
        handler_(std::move(handler)),
        listener_(std::move(listener)),
        bell_(std::move(bell)),
        handlers_(options_.max_handlers, kHandlerIdleTimeout),
        loop_([this](const std::stop_token& stop) { run(stop); }) {}

  [[nodiscard]] uint16_t port() const { return port_of(listener_); }

  void set_tls(TlsContext tls) {
    const std::lock_guard lock(mutex_);
    tls_ = std::move(tls);
  }

 private:
  using Id = uint64_t;

  void run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { ring(); });
    while (!stop.stop_requested()) turn();
    connections_.clear();
  }

  void turn() {
    const Clock::time_point now = Clock::now();
    const bool is_accepting = now >= accept_again_;
    Clock::time_point next = is_accepting ? now + kLongestIdlePoll : accept_again_;
    std::vector<pollfd> events{{bell_.number(), POLLIN}, {is_accepting ? listener_.number() : -1, POLLIN}};
    for (const auto& [id, connection] : connections_) {
      events.push_back(connection.interest());
      next = std::min(next, connection.expiry());
    }
    poll(events.data(), events.size(), static_cast<int>(std::max(0ms, ceil<Duration>(next - now)).count()));

    auto event = events.begin() + 2;
    for (auto& [id, connection] : connections_) {
      if ((event++)->revents != 0) advance(id, connection);
    }
    if (events[0].revents != 0) deliver_answers();
    shed_bodies();
    std::erase_if(connections_, [](const auto& entry) { return entry.second.is_over(); });
    if (events[1].revents != 0) accept_one();
  }

  void advance(Id id, ServerConnection& connection) {
    std::optional<Request> received = connection.advance();
    if (!received) return;
    handlers_.post([this, id, request = std::move(*received)] {
      Response response = handle(request);
      const std::lock_guard lock(mutex_);
      answers_.emplace(id, std::move(response));
      ring();
    });
  }

  [[nodiscard]] Response handle(const Request& request) const {
    try {
      return handler_(request);
    } catch (const std::exception& failure) {
      Log().with("path", std::string(request.path())).with("error", failure.what()).error("an HTTP handler failed");
      return {.status = 500, .body = "internal error\n"};
    }
  }

  void deliver_answers() {
    eventfd_t rings = 0;
    eventfd_read(bell_.number(), &rings);
    std::unique_lock lock(mutex_);
    const std::map<Id, Response> answers = std::exchange(answers_, {});
    lock.unlock();
    for (const auto& [id, response] : answers) {
      ServerConnection& connection = connections_.at(id);  // one that awaits its answer is never dropped
      connection.answer(response);
      advance(id, connection);
    }
  }

  // The largest go first, so that ordinary requests get through.
  void shed_bodies() {
    while (true) {
      size_t total = 0;
      ServerConnection* largest = nullptr;
      for (auto& [id, connection] : connections_) {
        total += connection.held();
        if (connection.is_expendable() && connection.held() > (largest != nullptr ? largest->held() : 0)) {
          largest = &connection;
        }
      }
      if (largest == nullptr || total <= kLargestBodiesAtOnce * options_.max_body) return;
      largest->turn_away();
    }
  }

  void accept_one() {
    Descriptor accepted(accept4(listener_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!accepted) {
      if (errno != EAGAIN && errno != ECONNABORTED) accept_again_ = Clock::now() + kAcceptPause;
      return;
    }
    Socket socket(std::move(accepted));
    if (options_.tls) {
      const std::lock_guard lock(mutex_);
      if (!tls_ || !socket.start_server_tls(tls_)) return;
    }
    if (connections_.size() >= options_.max_connections && !make_room()) return;
    connections_.try_emplace(next_id_++, std::move(socket), options_);
  }

  // Silent connections must not be able to keep a probe out.
  bool make_room() {
    auto oldest = connections_.end();
    for (auto entry = connections_.begin(); entry != connections_.end(); ++entry) {
      if (!entry->second.is_expendable()) continue;
      if (oldest == connections_.end() || entry->second.phase_start() < oldest->second.phase_start()) oldest = entry;
    }
    if (oldest == connections_.end()) return false;
    connections_.erase(oldest);
    return true;
  }

  void ring() const { eventfd_write(bell_.number(), 1); }

  const HttpServerOptions options_;
  const Handler handler_;
  const Descriptor listener_;
  const Descriptor bell_;

  // The loop's own.
  std::map<Id, ServerConnection> connections_;
  Id next_id_ = 0;
  Clock::time_point accept_again_;

  std::mutex mutex_;
  TlsContext tls_;
  std::map<Id, Response> answers_;

  // Last, so that the threads end before what they use.
  ThreadPool handlers_;
  std::jthread loop_;
};

Result<std::unique_ptr<HttpServer>> HttpServer::start(const HttpServerOptions& options, Handler handler) {
  auto listener = listen_on(options.address, options.port);
  QUORATE_TRY(listener);
  Descriptor bell(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!bell) return Error{Code::ListenFailed, "start the HTTP server", std::generic_category().message(errno)};
  return std::make_unique<HttpServer>(
      std::make_unique<State>(options, std::move(handler), std::move(*listener), std::move(bell)));
}

HttpServer::HttpServer(std::unique_ptr<State> state) : state_(std::move(state)) {}
HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return state_->port(); }

Status HttpServer::set_certificate(std::string_view certificate, std::string_view key) {
  auto context = make_server_context(certificate, key);
  QUORATE_TRY(context);
  state_->set_tls(std::move(*context));
  return {};
}

}  // namespace quorate::net
