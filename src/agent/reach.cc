#include "agent/reach.h"

#include <algorithm>

#include "lib/base/format.h"
#include "lib/net/socket.h"
#include "lib/net/url.h"

namespace quorate::agent {
namespace {

constexpr Duration kReachLimit = 3s;
constexpr int kHandshakes = 3;

// TCP's handshake takes one round trip. The quickest tells of the network, and not of a busy machine.
Result<Duration> round_trip_to(const std::string& text) {
  const net::Deadline deadline(kReachLimit);
  const auto url = net::parse_url(text);
  QUORATE_TRY(url);
  const auto addresses = net::resolve(url->host, url->port, deadline);
  QUORATE_TRY(addresses);
  Duration quickest = kReachLimit;
  for (int handshake = 0; handshake < kHandshakes; ++handshake) {
    const auto began = net::Clock::now();
    QUORATE_TRY(net::Socket::connect(addresses->front(), deadline));
    quickest = std::min(quickest, std::chrono::ceil<Duration>(net::Clock::now() - began));
  }
  return quickest;
}

}  // namespace

Status reach(const api::Reach& command) {
  const auto round_trip = round_trip_to(command.url);
  const std::string operation = "connect to " + command.url;
  if (!round_trip) return Error{Code::AgentRefused, operation, round_trip.error().message()};
  if (*round_trip <= command.longest_round_trip) return {};
  return Error{Code::AgentRefused, operation,
               format("a round trip takes more than {}, a tenth of etcd's election timeout. Raise the flags "
                      "election-timeout and heartbeat-interval of both clusters",
                      format_duration(command.longest_round_trip))};
}

}  // namespace quorate::agent
