#include "net/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/format.h"

namespace quorate::net {
namespace {

bool is_unreserved(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_' || letter == '~';
}

// The URL is not quoted, because it may hold a password.
Error invalid_url(std::string cause) { return {"InvalidURL", "read the URL", std::move(cause)}; }

}  // namespace

Result<Url> parse_url(std::string_view text) {
  Url url{.tls = text.starts_with("https://")};
  if (!url.tls && !text.starts_with("http://")) return invalid_url("it must start with http:// or https://");
  text.remove_prefix(text.find("//") + 2);
  if (text.find_first_of("@?# \t\r\n") != std::string_view::npos) {
    return invalid_url("it may hold no user, query, fragment or space");
  }

  std::string_view authority = text.substr(0, text.find('/'));
  url.path = text.substr(authority.size());
  while (url.path.ends_with('/')) url.path.pop_back();

  if (authority.starts_with('[')) {
    const size_t end = authority.find(']');
    if (end == std::string_view::npos) return invalid_url("its IPv6 address has no closing bracket");
    url.host = authority.substr(1, end - 1);
    authority.remove_prefix(end + 1);
  } else {
    url.host = authority.substr(0, authority.find(':'));
    authority.remove_prefix(url.host.size());
  }
  if (url.host.empty()) return invalid_url("it has no host");

  url.port = url.tls ? 443 : 80;
  if (authority.empty()) return url;
  const auto [end, error] = std::from_chars(authority.begin() + 1, authority.end(), url.port);
  if (!authority.starts_with(':') || error != std::errc() || end != authority.end() || url.port == 0) {
    return invalid_url("its port must be a number from 1 to 65535");
  }
  return url;
}

std::string host_and_port(std::string_view host, uint16_t port) {
  return host.find(':') == std::string_view::npos ? format("{}:{}", host, port) : format("[{}]:{}", host, port);
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    escaped += is_unreserved(byte) ? std::string(1, letter) : format("%{:02X}", byte);
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= 3 && text.front() == '%' &&
                           std::from_chars(text.begin() + 1, text.begin() + 3, byte, 16).ptr == text.begin() + 3;
    plain += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

}  // namespace quorate::net
