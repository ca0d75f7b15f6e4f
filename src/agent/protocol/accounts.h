#pragma once

#include "api/accounts.h"
#include "lib/etcd/client.h"

namespace quorate::protocol {

// Makes Quorate's users in etcd exactly these, and may turn auth on or off.
Status apply_accounts(const etcd::Client& client, const api::Accounts& accounts);

}  // namespace quorate::protocol
