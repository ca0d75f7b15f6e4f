#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/result.h"
#include "lib/net/deadline.h"

namespace quorate::net {

struct Address {
  sockaddr_storage storage{};
  socklen_t length = sizeof(storage);

  [[nodiscard]] int family() const { return storage.ss_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] uint16_t port() const;
};

// Empty if the text is no IP address, or the path is too long.
std::optional<Address> ip_address(const std::string& text, uint16_t port);
std::optional<Address> unix_address(const std::string& path);

// Names go through c-ares, because glibc's resolver has no deadline and loads modules, which a static program cannot.
Result<std::vector<Address>> resolve(const std::string& host, uint16_t port, const Deadline& deadline);

}  // namespace quorate::net
