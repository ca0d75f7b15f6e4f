#include "agent/protocol/accounts.h"

#include <set>

#include "lib/etcd/users.h"

namespace quorate::protocol {

// The role of a user's own is what marks it as Quorate's.
Status apply_accounts(const etcd::Client& client, const api::Accounts& accounts) {
  const etcd::Users users(client, 5s);
  const std::string mark = "quorate:";
  const auto roles = users.roles();
  QUORATE_TRY(roles);
  std::set<std::string> wanted(accounts.unchanged.begin(), accounts.unchanged.end());
  for (const api::Account& account : accounts.users) wanted.insert(account.name);
  for (const std::string& role : *roles) {
    if (!role.starts_with(mark)) continue;
    const std::string user = role.substr(mark.size());
    if (!wanted.contains(user)) QUORATE_TRY(users.remove(user, role));
  }
  for (const api::Account& account : accounts.users) {
    std::set<etcd::Grant> grants;
    for (const auto& [prefix, access] : account.permissions) {
      grants.insert(etcd::Grant::on_prefix(static_cast<int>(access), prefix));
    }
    QUORATE_TRY(users.set_role(mark + account.name, grants));
    QUORATE_TRY(users.set_user(account.name, account.password, mark + account.name));
  }
  if (!accounts.auth) return {};
  return *accounts.auth ? users.enable_auth(accounts.root_password) : users.disable_auth();
}

}  // namespace quorate::protocol
