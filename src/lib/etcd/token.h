#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate::etcd {

// A token for the user root, which an etcd run with --auth-token=jwt,sign-method=ES256 and this P-256 key accepts. It
// does not expire, so it belongs only where the key itself may be. Fails with InvalidKey.
// etcd refuses a token from before the last change of its users and roles, so the default is ahead of them all. Only a
// read wants the very revision.
Result<std::string> sign_root_token(std::string_view key_pem, uint64_t auth_revision = uint64_t{1} << 52);

}  // namespace quorate::etcd
