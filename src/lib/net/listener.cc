#include "lib/net/listener.h"

#include <netinet/in.h>

#include <cerrno>
#include <system_error>

#include "lib/net/address.h"
#include "lib/net/url.h"

namespace quorate::net {

Result<Descriptor> listen_on(const std::string& ip, uint16_t port) {
  if (ip.empty()) {
    auto both = listen_on("::", port);
    return both ? std::move(both) : listen_on("0.0.0.0", port);
  }
  const auto failure = [&](std::string cause) {
    return Error{Code::ListenFailed, "listen on " + host_and_port(ip, port), std::move(cause)};
  };
  const auto address = ip_address(ip, port);
  if (!address) return failure("not an IP address");

  Descriptor listener(socket(address->family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!listener) return failure(std::generic_category().message(errno));
  const int on = 1;
  const int off = 0;
  setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  if (address->family() == AF_INET6) setsockopt(listener.number(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
  if (bind(listener.number(), address->get(), address->length) != 0 || listen(listener.number(), SOMAXCONN) != 0) {
    return failure(std::generic_category().message(errno));
  }
  return listener;
}

uint16_t port_of(const Descriptor& listener) {
  Address bound;
  getsockname(listener.number(), bound.get(), &bound.length);
  return bound.port();
}

}  // namespace quorate::net
