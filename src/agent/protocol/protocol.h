#pragma once

#include <string>
#include <string_view>

#include "api/commands.h"
#include "lib/base/time.h"

// What both ends of the connection agree on, beside agent.proto.
namespace quorate::protocol {

// The name in every agent's certificate. It identifies nothing: the certificate itself is pinned.
inline constexpr const char* kAgentName = "agent.quorate.invalid";
inline constexpr const char* kFencingTokenHeader = "quorate-look";
inline constexpr size_t kNonceBytes = 32;
inline constexpr int kKeepaliveMilliseconds = 2000;
inline constexpr int kAgentsKeepaliveMilliseconds = 60000;

// HMAC(token, nonce || certificate). White space at the token's end, which files tend to gain, does not count.
std::string prove(std::string_view token, const std::string& nonce, const std::string& certificate_pem);

// How long etcd may take over a command.
Duration time_allowed(const api::Command& command);

// Needs no resolver.
std::string grpc_target(const std::string& ip, int port);

}  // namespace quorate::protocol
