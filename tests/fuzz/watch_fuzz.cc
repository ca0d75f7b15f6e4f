#include "fuzz/target.h"
#include "lib/base/format.h"
#include "lib/kube/watch_event.h"
#include "lib/net/line_reader.h"

// What a server answers to a watch, after a byte for the size of reads. Where it is cut must make no difference.
namespace quorate::fuzz {
namespace {

constexpr size_t kMaxLine = 1000;

struct Watched {
  std::vector<std::string> lines;
  Status outcome;
};

Watched watch(std::string_view bytes, size_t piece) {
  Watched watched;
  net::Parser parser(net::Parser::Expect::Response, 1 << 20);
  net::LineReader reader(kMaxLine);
  while (watched.outcome && !parser.message().complete) {
    const std::string_view part = bytes.substr(0, piece);
    bytes.remove_prefix(part.size());
    watched.outcome = part.empty() ? parser.feed_end_of_stream() : parser.feed(part);
    if (!watched.outcome) break;
    watched.outcome = reader.deliver(parser.message(), [&](std::string_view line) {
      watched.lines.emplace_back(line);
      return true;
    });
  }
  require_refusal_among(watched.outcome, {Code::TooLarge, Code::InvalidResponse, Code::ConnectionLost});
  return watched;
}

void check_line(const std::string& line) {
  require(line.size() <= kMaxLine && line.find('\n') == std::string::npos, "a line is one line, within the limit");
  const auto event = kube::read_watch_event(line);
  require(event ? event->object.is_object() : event.error().code != Code::None, "a line gives an object or an error");
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string events = R"({"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"1"}}}
{"type":"BOOKMARK","object":{}}
{"type":"ERROR","object":{"kind":"Status","reason":"Gone","code":410,"message":"too old"}}
)";
  const std::string head = "\7HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n";
  return {format("{}Transfer-Encoding: chunked\r\n\r\n10\r\n{}\r\n{:x};a=b\r\n{}\r\n0\r\nTrailer: 1\r\n\r\n", head,
                 events.substr(0, 16), events.size() - 16, events.substr(16)),
          format("{}Content-Length: {}\r\n\r\n{}", head, events.size(), events), head + "\r\n" + events};
}

void check(std::string_view input) {
  const size_t piece = 1 + take_byte(input);
  const Watched slowly = watch(input, piece);
  const Watched quickly = watch(input, net::kReadBytes);
  require(slowly.outcome.ok() == quickly.outcome.ok(), "both see a flaw");
  if (quickly.outcome) require(slowly.lines == quickly.lines, "both see the same lines");
  for (const std::string& line : slowly.lines) check_line(line);
}

}  // namespace quorate::fuzz
