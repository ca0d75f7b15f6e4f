#include "agent/protocol/protocol.h"

#include "api/names.h"
#include "lib/pki/digest.h"

namespace quorate::protocol {

std::string prove(std::string_view token, const std::string& nonce, const std::string& certificate_pem) {
  return pki::hmac_sha256(token.substr(0, token.find_last_not_of(" \t\r\n") + 1), nonce + certificate_pem);
}

Duration time_allowed(const api::Command& command) {
  if (std::holds_alternative<api::Defragment>(command)) return 10min;
  if (std::holds_alternative<api::Compact>(command) || std::holds_alternative<api::HashKeyspace>(command)) return 5min;
  return 5s;
}

std::string grpc_target(const std::string& ip, int port) {
  return (ip.find(':') == std::string::npos ? "ipv4:" : "ipv6:") + api::host_and_port(ip, port);
}

}  // namespace quorate::protocol
