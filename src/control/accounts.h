#pragma once

#include "api/accounts.h"
#include "etcd/client.h"

namespace quorate::control {

// Makes Quorate's users in etcd exactly these, and may turn auth on or off.
Status apply_accounts(const etcd::Client& client, const api::Accounts& accounts);

}  // namespace quorate::control
