#include "lib/net/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/base/base64.h"
#include "lib/net/url.h"

namespace quorate::net {
namespace {

// Empty if the text is no IP address.
std::string address_bytes(std::string_view text) {
  std::array<char, 16> bytes{};
  if (inet_pton(AF_INET, std::string(text).c_str(), bytes.data()) == 1) return {bytes.data(), 4};
  if (inet_pton(AF_INET6, std::string(text).c_str(), bytes.data()) == 1) return {bytes.data(), 16};
  return {};
}

bool is_in_range(const std::string& address, std::string_view range) {
  const size_t slash = range.find('/');
  const std::string network = address_bytes(range.substr(0, slash));
  size_t bits = 0;
  const auto [end, error] = std::from_chars(range.begin() + slash + 1, range.end(), bits);
  if (error != std::errc() || end != range.end()) return false;
  if (address.empty() || network.size() != address.size() || bits > 8 * address.size()) return false;
  for (size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool covers(std::string_view entry, const std::string& host, uint16_t port) {
  if (entry == "*") return true;
  const std::string address = address_bytes(host);
  if (entry.find('/') != std::string_view::npos) return is_in_range(address, entry);
  if (!address.empty() && address_bytes(entry) == address) return true;

  const auto named = parse_url("http://" + std::string(entry));
  if (!named) return false;
  const bool has_port = entry.ends_with(":" + std::to_string(named->port));
  if (has_port && named->port != port) return false;
  if (!address.empty()) return address_bytes(named->host) == address;
  const std::string domain = named->host.substr(std::min(named->host.find_first_not_of("*."), named->host.size()));
  return host == domain || host.ends_with("." + domain);
}

}  // namespace

Result<Proxy> parse_proxy(std::string_view text) {
  const std::string operation = "read the proxy's URL";
  if (text.starts_with("http://")) text.remove_prefix(7);
  if (text.find("://") != std::string_view::npos)
    return Error{Code::InvalidURL, operation, "it must start with http://"};
  Proxy proxy;
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    auto user = unescape(text.substr(0, at));
    if (!user) return Error{Code::InvalidURL, operation, user.error().cause};
    if (user->find(':') == std::string::npos) *user += ':';
    proxy.authorization = "Basic " + base64_encode(*user);
    text.remove_prefix(at + 1);
  }
  const auto url = parse_url("http://" + std::string(text));
  if (!url) return Error{Code::InvalidURL, operation, url.error().cause};
  proxy.host = url->host;
  proxy.port = url->port;
  return proxy;
}

bool is_exempt_from_proxy(std::string_view host, uint16_t port, std::string_view no_proxy) {
  while (!no_proxy.empty()) {
    const std::string_view entry = no_proxy.substr(0, no_proxy.find_first_of(", "));
    if (!entry.empty() && covers(lower_case(entry), lower_case(host), port)) return true;
    no_proxy.remove_prefix(std::min(entry.size() + 1, no_proxy.size()));
  }
  return false;
}

}  // namespace quorate::net
