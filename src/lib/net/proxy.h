#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate::net {

struct Proxy {
  std::string host;
  uint16_t port = 0;
  std::string authorization;  // the value of Proxy-Authorization, or empty
};

// Reads [http://][user:password@]host[:port]. Fails with InvalidURL, which never quotes the text.
Result<Proxy> parse_proxy(std::string_view text);

// Whether a NO_PROXY list covers a server. Its entries are `*`, IP addresses, CIDR ranges, and domains, which cover
// their subdomains. An address or a domain may have a port.
bool is_exempt_from_proxy(std::string_view host, uint16_t port, std::string_view no_proxy);

}  // namespace quorate::net
