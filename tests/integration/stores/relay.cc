#include "relay.h"

#include "backup/stores/endpoint.h"
#include "lib/base/format.h"
#include "lib/net/http_client.h"
#include "lib/net/url.h"
#include "lib/net/wire.h"

namespace quorate::stores::test {
namespace {

constexpr Duration kPatience = 2min;

Result<net::Request> read_request(net::Socket& client, const net::Deadline& deadline) {
  net::Parser parser(net::Parser::Expect::Request, 16 << 20);
  std::vector<char> buffer(64 << 10);
  while (!parser.message().complete) {
    const auto count = client.read(buffer, deadline);
    QUORATE_TRY(count);
    QUORATE_TRY(*count == 0 ? parser.feed_end_of_stream() : parser.feed({buffer.data(), *count}));
  }
  net::Message& message = parser.message();
  return net::Request{message.method, message.target, message.headers, std::move(message.body)};
}

Status tunnel(net::Socket& client, const std::string& authority, const net::Deadline& deadline) {
  auto server =
      net::Socket::connect(*net::ip_address("127.0.0.1", net::parse_url("http://" + authority)->port), deadline);
  QUORATE_TRY(server);
  QUORATE_TRY(client.write("HTTP/1.1 200 Connection established\r\n\r\n", deadline));
  std::vector<char> buffer(64 << 10);
  while (true) {
    std::vector<pollfd> ends{{client.descriptor(), POLLIN, 0}, {server->descriptor(), POLLIN, 0}};
    QUORATE_TRY(deadline.wait(ends));
    const bool is_outward = ends.front().revents != 0;
    const auto count = (is_outward ? client : *server).read(buffer, deadline);
    if (!count || *count == 0) return count;
    QUORATE_TRY((is_outward ? *server : client).write({buffer.data(), *count}, deadline));
  }
}

Result<net::Response> forward(net::Request request, const net::Deadline& deadline) {
  const auto [origin, target] = split_origin(request.target);
  request.target = target;
  request.headers.erase("proxy-authorization");
  const auto client = net::HttpClient::create({.url = format("http://127.0.0.1:{}", net::parse_url(origin)->port)});
  auto response = client->send(request, kPatience, deadline.stop());
  if (response) response->headers.erase("connection");
  return response;
}

}  // namespace

Relay::Relay() {
  EXPECT_EQ(listen(listener_.descriptor(), 64), 0);
  thread_ = std::jthread([this](const std::stop_token& stop) { accept_all(stop); });
}

Settings Relay::settings(const std::string& user) const {
  const std::string url = format("http://{}127.0.0.1:{}", user, listener_.port());
  return {{"HTTP_PROXY", url}, {"HTTPS_PROXY", url}, {"NO_PROXY", "example.test"}};
}

void Relay::follow(Rule rule) {
  const std::lock_guard lock(mutex_);
  rule_ = std::move(rule);
  seen_.clear();
}

std::vector<std::string> Relay::seen() const {
  const std::lock_guard lock(mutex_);
  return seen_;
}

void Relay::accept_all(const std::stop_token& stop) {
  std::vector<std::jthread> connections;
  while (net::Deadline(1h, stop).wait(listener_.descriptor(), POLLIN)) {
    const int accepted = accept4(listener_.descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    connections.emplace_back([this, accepted, stop] {
      net::Socket client{Descriptor(accepted)};
      static_cast<void>(serve(client, net::Deadline(kPatience, stop)));  // the client sees a failure as a close
    });
  }
}

Status Relay::serve(net::Socket& client, const net::Deadline& deadline) {
  auto request = read_request(client, deadline);
  QUORATE_TRY(request);
  Fault fault;
  {
    const std::lock_guard lock(mutex_);
    seen_.push_back(request->method + " " + request->target);
    if (rule_) fault = rule_(*request);
  }
  if (fault.hangs) return deadline.wait(client.descriptor(), POLLIN);
  if (!fault.answer && request->method == "CONNECT") return tunnel(client, request->target, deadline);
  const auto response = fault.answer ? *fault.answer : forward(std::move(*request), deadline);
  if (!response || fault.loses_answer) return response;
  QUORATE_TRY(client.write(*net::serialize_head(*response, false), deadline));
  QUORATE_TRY(client.write(std::string_view(response->body).substr(0, fault.reset_after.value_or(std::string::npos)),
                           deadline));
  if (fault.reset_after && *fault.reset_after < response->body.size()) {
    const linger abrupt{.l_onoff = 1, .l_linger = 0};
    setsockopt(client.descriptor(), SOL_SOCKET, SO_LINGER, &abrupt, sizeof(abrupt));
  }
  return {};
}

}  // namespace quorate::stores::test
