#pragma once

#include <cstdint>
#include <string>

#include "lib/base/files.h"
#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate::net {

// When descriptors have run out a listener stays readable, and its loop would spin.
inline constexpr Duration kAcceptPause = 100ms;

// It does not block. With no IP address it listens on all, of both families if it can. Fails with ListenFailed.
Result<Descriptor> listen_on(const std::string& ip, uint16_t port);
uint16_t port_of(const Descriptor& listener);

}  // namespace quorate::net
