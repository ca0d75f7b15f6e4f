#include "agent/protocol/acceptor.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <vector>

#include "lib/net/listener.h"

namespace quorate::protocol {
namespace {

using Clock = std::chrono::steady_clock;

// Each takes two descriptors, of which a container may have only 1024.
constexpr size_t kMostConnections = 128;
constexpr int kUnacknowledgedMilliseconds = 10'000;

// gRPC sets these only on connections of its own.
void set_options(const Descriptor& connection) {
  const int yes = 1;
  setsockopt(connection.number(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  setsockopt(connection.number(), IPPROTO_TCP, TCP_USER_TIMEOUT, &kUnacknowledgedMilliseconds, sizeof(int));
}

}  // namespace

LimitedAcceptor::LimitedAcceptor(Descriptor listener, std::unique_ptr<Acceptor> acceptor)
    : listener_(std::move(listener)),
      acceptor_(std::move(acceptor)),
      loop_([this](const std::stop_token& stop) { run(stop); }) {}

void LimitedAcceptor::run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { shutdown(listener_.number(), SHUT_RDWR); });
  while (!stop.stop_requested()) {
    std::vector<pollfd> events{{listener_.number(), POLLIN}};
    for (const Connection& connection : connections_) events.push_back({connection.copy.number(), POLLRDHUP});
    poll(events.data(), events.size(), -1);
    auto event = events.begin();
    connections_.remove_if([&](const Connection&) { return (++event)->revents != 0; });
    if (events.front().revents == POLLIN) accept_one();
  }
}

void LimitedAcceptor::accept_one() {
  Descriptor accepted(accept4(listener_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!accepted) {
    if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(net::kAcceptPause);
    return;
  }
  if (connections_.size() >= kMostConnections && !make_room()) return;
  set_options(accepted);
  Acceptor::NewConnectionParameters given{listener_.number(), fcntl(accepted.number(), F_DUPFD_CLOEXEC, 0)};
  if (given.fd < 0) return;
  connections_.push_back({std::move(accepted), Clock::now()});
  acceptor_->HandleNewConnection(&given);
}

// One that has outlasted the time for a handshake has shown a certificate. Of the others, the oldest gives way.
bool LimitedAcceptor::make_room() {
  const auto unproven = std::ranges::find_if(
      connections_, [](const Connection& connection) { return Clock::now() - connection.began < kLongestHandshake; });
  if (unproven == connections_.end()) return false;
  shutdown(unproven->copy.number(), SHUT_RDWR);
  connections_.erase(unproven);
  return true;
}

}  // namespace quorate::protocol
