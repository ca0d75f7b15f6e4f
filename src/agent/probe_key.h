#pragma once

namespace quorate::agent {

// Read to learn whether etcd serves. It need not exist.
inline constexpr const char* kProbeKey = "quorate-probe";

}  // namespace quorate::agent
