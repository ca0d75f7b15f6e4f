#include "lib/net/url.h"

#include <absl/strings/ascii.h>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "lib/base/format.h"

namespace quorate::net {
namespace {

namespace urls = boost::urls;

// The URL is not quoted, because it may hold a password.
Error invalid_url(std::string cause) { return {Code::InvalidURL, "read the URL", std::move(cause)}; }

}  // namespace

Result<Url> parse_url(std::string_view text) {
  Url url{.tls = text.starts_with("https://")};
  if (!url.tls && !text.starts_with("http://")) return invalid_url("it must start with http:// or https://");
  const auto parsed = urls::parse_uri(text);
  // Boost 1.81 takes what follows an address in brackets for a path.
  if (!parsed || (!parsed->encoded_path().empty() && !parsed->is_path_absolute()))
    return invalid_url("it must have the form http[s]://host[:port][/path], with no space");
  if (parsed->has_userinfo() || parsed->has_query() || parsed->has_fragment())
    return invalid_url("it may hold no user, query or fragment");
  url.host = parsed->encoded_host_address();
  if (url.host.empty()) return invalid_url("it has no host");
  const uint16_t usual_port = url.tls ? 443 : 80;
  url.port = parsed->has_port() ? parsed->port_number() : usual_port;
  // Boost 1.81 wraps some numbers that are too large.
  if (url.port == 0 || (parsed->has_port() && parsed->port() != std::to_string(url.port)))
    return invalid_url("its port must be a number from 1 to 65535");
  url.path = parsed->encoded_path();
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

std::string host_and_port(std::string_view host, uint16_t port) {
  return host.find(':') == std::string_view::npos ? format("{}:{}", host, port) : format("[{}]:{}", host, port);
}

std::string escape(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

Result<std::string> unescape(std::string_view text) {
  const auto escaped = urls::make_pct_string_view(text);
  if (!escaped) return invalid_url("a percent sign in it must be written as %25");
  return escaped->decode();
}

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

}  // namespace quorate::net
