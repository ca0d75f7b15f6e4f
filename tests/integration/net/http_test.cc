#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "lib/base/format.h"
#include "lib/net/http_client.h"
#include "lib/net/http_server.h"
#include "lib/net/socket.h"
#include "lib/pki/pki.h"
#include "support/mailbox.h"

namespace quorate::net {
namespace {

constexpr Duration kPatience = 1min;

Response echo(const Request& request) {
  if (request.target == "/throw") throw std::runtime_error("on purpose");
  return {.status = request.target == "/missing" ? 404 : 200,
          .body = request.body.empty() ? request.target : request.body};
}

std::unique_ptr<HttpServer> serve(HttpServerOptions options = {}, HttpServer::Handler handler = echo) {
  options.address = "127.0.0.1";
  options.io_timeout = kPatience;
  return *HttpServer::start(options, std::move(handler));
}

HttpClient client_of(const HttpServer& server, HttpClientOptions options = {}) {
  options.url = format("http{}://127.0.0.1:{}", options.tls.ca.empty() ? "" : "s", server.port());
  return *HttpClient::create(options);
}

std::string outcome(const HttpClient& client, const Request& request = {}) {
  const auto response = client.send(request, kPatience);
  return response ? format("{} {}", response->status, response->body) : name_of(response.error().code);
}

Socket dial(const HttpServer& server) {
  return *Socket::connect(*ip_address("127.0.0.1", server.port()), Deadline(kPatience));
}

std::string read_to_end(Socket& socket) {
  std::string text;
  std::array<char, 1024> buffer{};
  while (const size_t count = *socket.read(buffer, Deadline(kPatience))) text.append(buffer.data(), count);
  return text;
}

pki::KeyPair make_ca() { return *pki::make_ca("ca", wall_clock() - 1h, wall_clock() + 1h); }

pki::KeyPair make_leaf(const pki::KeyPair& ca) {
  return *pki::issue(ca, {.common_name = "leaf",
                          .names = {"127.0.0.1", "webhook.svc"},
                          .server = true,
                          .not_before = wall_clock() - 1h,
                          .not_after = wall_clock() + 1h});
}

TEST(Http, EveryAnswerIsAResponse) {
  const auto server = serve({.max_body = 8});
  const HttpClient client = client_of(*server);
  EXPECT_EQ(outcome(client, {.target = "/a?b"}), "200 /a?b");
  EXPECT_EQ(outcome(client, {.method = "HEAD"}), "200 ");
  EXPECT_EQ(outcome(client, {.target = "/throw"}), "500 internal error\n");
  EXPECT_EQ(outcome(client, {.method = "POST", .body = std::string(1 << 20, 'x')}), "413 the body exceeds 8 bytes\n");
  EXPECT_EQ(outcome(client_of(*server, {.max_body = 2}), {.target = "/long"}), "TooLarge");
}

TEST(Http, ANameIsResolvedAndAPrefixKept) {
  const auto server = serve();
  const auto client = HttpClient::create({.url = format("http://localhost:{}/prefix/", server->port())});
  EXPECT_EQ(outcome(*client, {.target = "/a"}), "200 /prefix/a");
}

TEST(Http, AnOpenedBodyHasNoLimitButThatOfAnErrorDoes) {
  const auto server = serve();
  const HttpClient client = client_of(*server, {.max_body = 100});
  const std::string payload(1 << 20, 'x');
  const auto download = client.open({.method = "PUT"}, payload, kPatience);
  std::string received;
  std::array<char, 1000> buffer{};
  while (const size_t count = *download->body->read(buffer)) received.append(buffer.data(), count);
  EXPECT_TRUE(received == payload);

  const auto missing = client.open({.target = "/missing"}, "", kPatience);
  EXPECT_EQ(missing->response.body, "/missing");
  EXPECT_EQ(missing->body, nullptr);
  EXPECT_TRUE(client.open({.method = "PUT", .target = "/missing"}, payload, kPatience).failed_with(Code::TooLarge));
}

TEST(Http, AWriteDoesNotUseAConnectionThatTheServerHasClosed) {
  auto server = serve();
  const HttpClient client = client_of(*server);
  const uint16_t port = server->port();
  EXPECT_EQ(outcome(client), "200 /");
  server.reset();
  server = serve({.port = port});
  EXPECT_EQ(outcome(client, {.method = "POST"}), "200 /");
  server.reset();
  EXPECT_EQ(outcome(client, {.method = "POST"}), "Unreachable");
}

TEST(Http, AStuckCallEndsOnAStopOrItsTimeoutAndDelaysNoOther) {
  test::Mailbox entered;
  const std::stop_source release;
  const auto server = serve({}, [&](const Request& request) {
    if (request.target == "/stuck") {
      entered.post("stuck");
      sleep_for(1h, release.get_token());
    }
    return Response();
  });
  const HttpClient client = client_of(*server);
  {
    const std::jthread caller([&](const std::stop_token& stop) {
      EXPECT_TRUE(client.send({.target = "/stuck"}, 1h, stop).failed_with(Code::Cancelled));
    });
    EXPECT_EQ(entered.next(), "stuck");
    EXPECT_EQ(outcome(client), "200 ");
    const auto go_on = [](std::string_view) { return true; };
    EXPECT_TRUE(client.stream({.target = "/stuck"}, 1h, 10ms, {}, go_on).failed_with(Code::Timeout));
    EXPECT_FALSE(client.open({.target = "/stuck"}, "", 10ms));
  }
  release.request_stop();
}

TEST(Http, AStreamArrivesByLines) {
  const auto server = serve();
  const auto lines = [&](const Request& request) {
    std::string seen;
    const auto response =
        client_of(*server, {.max_line = 20000}).stream(request, kPatience, kPatience, {}, [&](std::string_view line) {
          seen += format("{} ", line.size());
          return line != "stop";
        });
    return response ? seen + response->body : name_of(response.error().code);
  };
  EXPECT_EQ(lines({.body = "a\n\n" + std::string(20000, 'x') + "\nlast"}), "1 0 20000 4 ");
  EXPECT_EQ(lines({.body = "stop\nunseen\n"}), "4 ");
  EXPECT_EQ(lines({.body = std::string(20001, 'x')}), "TooLarge");
  EXPECT_EQ(lines({.target = "/missing"}), "/missing");
}

TEST(Http, PipelinedRequestsAreAnsweredInOrderUntilOneIsNotHttp) {
  const auto server = serve();
  Socket socket = dial(*server);
  ASSERT_TRUE(socket.write("GET /one HTTP/1.1\r\n\r\nGET /two HTTP/1.1\r\n\r\nnonsense\r\n\r\n", Deadline(kPatience)));
  const std::string answers = read_to_end(socket);
  EXPECT_NE(answers.find("/oneHTTP/1.1 200"), std::string::npos) << answers;
  EXPECT_NE(answers.find("/twoHTTP/1.1 400"), std::string::npos) << answers;
}

TEST(Http, ASilentConnectionGivesWayAtTheLimit) {
  const auto server = serve({.max_connections = 1});
  Socket silent = dial(*server);
  EXPECT_EQ(outcome(client_of(*server)), "200 /");
  EXPECT_EQ(read_to_end(silent), "");
}

TEST(Http, TheLargestBodyGivesWayWhenTooManyArriveAtOnce) {
  const auto server = serve({.max_body = 100});
  const auto begin_upload = [&](size_t size) {
    Socket socket = dial(*server);
    EXPECT_TRUE(
        socket.write("PUT / HTTP/1.1\r\nContent-Length: 100\r\n\r\n" + std::string(size, 'x'), Deadline(kPatience)));
    return socket;
  };
  Socket largest = begin_upload(99);
  std::vector<Socket> others;
  while (others.size() < 16) others.push_back(begin_upload(98));
  const std::string answer = read_to_end(largest);
  EXPECT_TRUE(answer.starts_with("HTTP/1.1 503") && answer.ends_with("too many large requests at once\n")) << answer;
  EXPECT_EQ(outcome(client_of(*server), {.method = "PUT", .body = "small"}), "200 small");
  for (const Socket& socket : others) EXPECT_TRUE(socket.is_quiet());
}

TEST(Http, OversizedHeadersAreRefusedWithTheLimit) {
  const auto server = serve();
  EXPECT_EQ(outcome(client_of(*server), {.headers = {{"x", std::string(60 << 10, 'x')}}}), "200 /");
  EXPECT_EQ(outcome(client_of(*server), {.headers = {{"x", std::string(70 << 10, 'x')}}}),
            "413 the headers exceed 65536 bytes\n");
}

TEST(Https, CarriesALargeBodyToAVerifiedServerOnly) {
  const pki::KeyPair ca = make_ca();
  const pki::KeyPair leaf = make_leaf(ca);
  const auto server = serve({.tls = true});
  ASSERT_TRUE(server->set_certificate(leaf.certificate, leaf.key));

  const std::string large(3 << 20, 'x');
  EXPECT_TRUE(outcome(client_of(*server, {.tls = {.ca = ca.certificate}}), {.method = "POST", .body = large}) ==
              "200 " + large);
  EXPECT_EQ(outcome(client_of(*server, {.tls = {.ca = ca.certificate, .server_name = "webhook.svc"}})), "200 /");
  EXPECT_EQ(outcome(client_of(*server, {.tls = {.ca = ca.certificate, .server_name = "other.svc"}})), "TlsError");
  EXPECT_EQ(outcome(client_of(*server, {.tls = {.ca = make_ca().certificate}})), "TlsError");
  EXPECT_EQ(outcome(*HttpClient::create({.url = format("https://127.0.0.1:{}", server->port())})), "TlsError");
}

TEST(Https, ANewCertificateServesNewConnectionsAndABadOneIsRefused) {
  const pki::KeyPair old_ca = make_ca();
  const pki::KeyPair new_ca = make_ca();
  const pki::KeyPair old_leaf = make_leaf(old_ca);
  const pki::KeyPair new_leaf = make_leaf(new_ca);
  const auto server = serve({.tls = true});
  const HttpClient old_client = client_of(*server, {.tls = {.ca = old_ca.certificate}});
  EXPECT_EQ(outcome(old_client), "Unreachable");

  ASSERT_TRUE(server->set_certificate(old_leaf.certificate, old_leaf.key));
  EXPECT_TRUE(server->set_certificate(new_leaf.certificate, old_leaf.key).failed_with(Code::InvalidTLS));
  EXPECT_EQ(outcome(old_client), "200 /");

  ASSERT_TRUE(server->set_certificate(new_leaf.certificate, new_leaf.key));
  EXPECT_EQ(outcome(client_of(*server, {.tls = {.ca = new_ca.certificate}})), "200 /");
  EXPECT_EQ(outcome(old_client), "200 /") << "it keeps its connection";
}

}  // namespace
}  // namespace quorate::net
