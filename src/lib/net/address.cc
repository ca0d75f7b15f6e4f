#include "lib/net/address.h"

#include <ares.h>
#include <arpa/inet.h>
#include <sys/un.h>

#include <cstring>
#include <map>
#include <memory>

#include "lib/base/format.h"

namespace quorate::net {
namespace {

constexpr Duration kResolverTick = 250ms;

template <typename Native>
Address from_native(const Native& native) {
  Address address{.length = sizeof(native)};
  std::memcpy(&address.storage, &native, sizeof(native));
  return address;
}

struct Lookup {
  uint16_t port;
  std::optional<int> status;
  std::vector<Address> addresses;
  std::map<ares_socket_t, short> awaited;  // poll()'s events by socket
};

void note_socket(void* context, ares_socket_t socket, int readable, int writable) {
  static_cast<Lookup*>(context)->awaited[socket] =
      static_cast<short>((readable != 0 ? POLLIN : 0) | (writable != 0 ? POLLOUT : 0));
}

void finish_lookup(void* context, int status, int /*timeouts*/, ares_addrinfo* answer) {
  auto& lookup = *static_cast<Lookup*>(context);
  lookup.status = status;
  if (answer == nullptr) return;
  for (const ares_addrinfo_node* node = answer->nodes; node != nullptr; node = node->ai_next) {
    Address& address = lookup.addresses.emplace_back(Address{.length = node->ai_addrlen});
    std::memcpy(&address.storage, node->ai_addr, node->ai_addrlen);
    // Both families keep the port at the same offset.
    reinterpret_cast<sockaddr_in*>(&address.storage)->sin_port = htons(lookup.port);
  }
  ares_freeaddrinfo(answer);
}

void advance(ares_channel channel, const Lookup& lookup, const Deadline& deadline) {
  std::vector<pollfd> descriptors;
  for (const auto& [socket, events] : lookup.awaited) {
    if (events != 0) descriptors.push_back({socket, events});
  }
  if (!deadline.within(kResolverTick).wait(descriptors)) {
    ares_process_fd(channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);  // sends again what was not answered
    return;
  }
  for (const pollfd& ready : descriptors) {
    ares_process_fd(channel, (ready.revents & ~POLLOUT) != 0 ? ready.fd : ARES_SOCKET_BAD,
                    (ready.revents & POLLOUT) != 0 ? ready.fd : ARES_SOCKET_BAD);
  }
}

}  // namespace

uint16_t Address::port() const { return ntohs(reinterpret_cast<const sockaddr_in*>(&storage)->sin_port); }

std::optional<Address> ip_address(const std::string& text, uint16_t port) {
  sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
  if (inet_pton(AF_INET, text.c_str(), &four.sin_addr) == 1) return from_native(four);
  sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  if (inet_pton(AF_INET6, text.c_str(), &six.sin6_addr) == 1) return from_native(six);
  return std::nullopt;
}

std::optional<Address> unix_address(const std::string& path) {
  sockaddr_un native{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(native.sun_path)) return std::nullopt;
  path.copy(native.sun_path, path.size());
  return from_native(native);
}

Result<std::vector<Address>> resolve(const std::string& host, uint16_t port, const Deadline& deadline) {
  if (const auto literal = ip_address(host, port)) return std::vector{*literal};
  const auto failure = [&](int status) {
    return Error{Code::Unreachable, "", format("cannot resolve {}: {}", host, ares_strerror(status))};
  };

  Lookup lookup{.port = port};  // outlives the channel, which reports to it as it is destroyed
  ares_channel channel = nullptr;
  ares_options options{.sock_state_cb = note_socket, .sock_state_cb_data = &lookup};
  if (const int status = ares_init_options(&channel, &options, ARES_OPT_SOCK_STATE_CB); status != ARES_SUCCESS)
    return failure(status);
  const std::unique_ptr<ares_channeldata, decltype(&ares_destroy)> owner(channel, ares_destroy);

  const ares_addrinfo_hints hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  ares_getaddrinfo(channel, host.c_str(), nullptr, &hints, finish_lookup, &lookup);
  while (!lookup.status) {
    QUORATE_TRY(deadline.check());
    advance(channel, lookup, deadline);
  }
  if (lookup.addresses.empty()) return failure(*lookup.status == ARES_SUCCESS ? ARES_ENODATA : *lookup.status);
  return std::move(lookup.addresses);
}

}  // namespace quorate::net
