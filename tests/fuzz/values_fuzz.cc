#include "api/values.h"
#include "fuzz/target.h"
#include "lib/base/base64.h"
#include "lib/net/url.h"

// One text, as a duration, a time, a quantity, base64 and a URL. What is read is written so that it reads the same.
namespace quorate::fuzz {
namespace {

void check_url(std::string_view text) {
  require(*net::unescape(net::escape(text)) == text, "escaping can be undone");
  const auto url = net::parse_url(text);
  require_refusal_among(url, {Code::InvalidURL});
  if (!url) return;
  const net::Url again = required(
      net::parse_url((url->tls ? "https://" : "http://") + net::host_and_port(url->host, url->port) + url->path));
  require(again.host == url->host && again.port == url->port && again.path == url->path, "a URL reads back the same");
}

}  // namespace

std::vector<std::string> seeds() {
  return {"1w2d3h4m5.5s6ms", "2026-01-31T12:00:00Z", "2028-02-29T23:59:59.123456-02:30", "1.5Gi",
          "24e3k",           "YWJjZA==\n",           "https://[::1]:6443/k8s/one/",      "http://api"};
}

void check(std::string_view input) {
  if (const auto duration = parse_duration(input)) {
    require(required(parse_duration(format_duration(*duration))) == *duration, "a duration reads back the same");
  }
  if (const auto time = parse_time(input)) {
    require_writable(*time);
    require(input.find('\0') == std::string_view::npos, "all of a time is read");
  }
  if (const auto quantity = api::parse_quantity(input)) {
    require(required(api::parse_quantity(format_quantity(*quantity))) == *quantity, "a quantity reads back the same");
  }
  if (const auto bytes = base64_decode(input)) require(bytes->size() <= input.size(), "base64 shrinks");
  require(required(base64_decode(base64_encode(input))) == input, "base64 reads back the same");
  check_url(input);
}

}  // namespace quorate::fuzz
