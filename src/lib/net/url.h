#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate::net {

struct Url {
  bool tls = false;
  std::string host;  // an IPv6 address has no brackets
  uint16_t port = 0;
  std::string path;  // empty, or with a slash first and none last
};

// Reads http[s]://host[:port][/path]. Fails with InvalidURL.
Result<Url> parse_url(std::string_view text);
// Such as "etcd:2379" or "[::1]:2379".
std::string host_and_port(std::string_view host, uint16_t port);
// Percent-encodes one path segment or query value.
std::string escape(std::string_view text);
// Undoes that.
Result<std::string> unescape(std::string_view text);
// Of ASCII letters, as for the names of hosts and headers.
std::string lower_case(std::string_view text);

}  // namespace quorate::net
