#include <gtest/gtest.h>

#include "lib/base/format.h"
#include "lib/net/deadline.h"
#include "lib/net/url.h"
#include "lib/net/wire.h"

namespace quorate::net {
namespace {

TEST(Url, SplitsIntoHostPortAndPath) {
  const auto read = [](std::string_view text) {
    const auto url = parse_url(text);
    return url ? format("{} {}{}", url->tls, host_and_port(url->host, url->port), url->path)
               : name_of(url.error().code);
  };
  EXPECT_EQ(read("https://api"), "true api:443");
  EXPECT_EQ(read("http://api/"), "false api:80");
  EXPECT_EQ(read("https://[::1]:6443/k8s/one/"), "true [::1]:6443/k8s/one");
  for (const char* bad : {"api:443", "https://", "https://a:", "https://a:0", "https://a:65536", "https://[::1",
                          "https://[::1]x1", "https://user:secret@a", "https://a/?b"}) {
    EXPECT_EQ(read(bad), "InvalidURL") << bad;
  }
}

TEST(Url, EscapesAllButUnreservedLetters) { EXPECT_EQ(escape("a-b.c/d=e &\xC3\xA9"), "a-b.c%2Fd%3De%20%26%C3%A9"); }

TEST(Parser, ReadsTheSameResponseWhereverItIsCut) {
  const std::string_view bytes =
      "HTTP/1.1 201 Created\r\nX-Twice: a\r\nx-twice: b\r\nTransfer-Encoding: chunked\r\n\r\n"
      "3\r\none\r\n4\r\n two\r\n0\r\n\r\nnext";
  for (size_t size = 1; size <= bytes.size(); ++size) {
    Parser parser(Parser::Expect::Response, 100);
    for (size_t at = 0; at < bytes.size(); at += size) ASSERT_TRUE(parser.feed(bytes.substr(at, size))) << size;
    Message& message = parser.message();
    EXPECT_TRUE(message.complete && message.keep_alive) << size;
    EXPECT_EQ(format("{}|{}|{}|{}", message.status, message.headers["x-twice"], message.body, parser.surplus()),
              "201|a, b|one two|next");
  }
}

TEST(Parser, TellsAWholeBodyFromACutOrOversizedOne) {
  const auto outcome = [](const std::string& rest, Parser::Expect expect = Parser::Expect::Response) {
    Parser parser(expect, 8);
    Status status = parser.feed("HTTP/1.1 200 OK\r\n" + rest);
    if (status && !parser.message().complete) status = parser.feed_end_of_stream();
    return status ? parser.message().body : name_of(status.error().code);
  };
  EXPECT_EQ(outcome("\r\nto end"), "to end");
  EXPECT_EQ(outcome("Content-Length: 99\r\n\r\n", Parser::Expect::ResponseToHead), "");
  EXPECT_EQ(outcome("Content-Length: 5\r\n\r\ncut"), "ConnectionLost");
  EXPECT_EQ(outcome("Transfer-Encoding: chunked\r\n\r\n3\r\ncut\r\n"), "ConnectionLost");
  EXPECT_EQ(outcome("Content-"), "ConnectionLost");
  EXPECT_EQ(outcome("Content-Length: 9\r\n\r\n1"), "TooLarge");
  EXPECT_EQ(outcome("\r\n123456789"), "TooLarge");
  EXPECT_EQ(outcome("X: " + std::string(kMaxHeaderBytes, 'x')), "TooLarge");
  EXPECT_EQ(outcome("Content-Length: many\r\n\r\n"), "InvalidResponse");
}

TEST(Wire, StatesItsOwnFramingAndRefusesLineBreaks) {
  const Request request{.method = "PUT", .target = "/a", .headers = {{"content-length", "9"}}, .body = "b"};
  EXPECT_EQ(*serialize_head(request, "h:1", "/p"), "PUT /p/a HTTP/1.1\r\nHost: h:1\r\nContent-Length: 1\r\n\r\n");
  EXPECT_TRUE(serialize_head(Request{.target = "/a b"}, "h", "").failed_with(Code::InvalidRequest));
  EXPECT_TRUE(serialize_head(Request{.headers = {{"A", "b\r\nC: d"}}}, "h", "").failed_with(Code::InvalidRequest));
  EXPECT_TRUE(serialize_head(Response{.headers = {{"A", "b\n"}}}, true).failed_with(Code::InvalidResponse));
}

TEST(Deadline, EndsAtTheSoonerLimitOrOnAStop) {
  const std::stop_source source;
  const Deadline endless(Duration::max(), source.get_token());
  EXPECT_TRUE(endless.check());
  EXPECT_TRUE(endless.within(1ms).wait(-1, POLLIN).failed_with(Code::Timeout));
  EXPECT_TRUE(Deadline(0ms).within(1h).check().failed_with(Code::Timeout));
  source.request_stop();
  EXPECT_TRUE(endless.wait(-1, POLLIN).failed_with(Code::Cancelled));
  EXPECT_FALSE(sleep_for(1h, source.get_token()));
}

}  // namespace
}  // namespace quorate::net
