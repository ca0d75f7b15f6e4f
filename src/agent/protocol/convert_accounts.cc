#include "agent/protocol/convert.h"

namespace quorate::protocol {

wire::Accounts to_wire(const api::Accounts& accounts) {
  wire::Accounts message;
  for (const api::Account& account : accounts.users) {
    wire::Account& user = *message.add_users();
    user.set_name(account.name);
    user.set_password(account.password);
    for (const auto& [prefix, access] : account.permissions) {
      wire::Permission& permission = *user.add_permissions();
      permission.set_prefix(prefix);
      permission.set_read(access != api::Access::Write);
      permission.set_write(access != api::Access::Read);
    }
  }
  if (accounts.auth) message.set_auth(*accounts.auth);
  message.set_root_password(accounts.root_password);
  message.mutable_unchanged()->Add(accounts.unchanged.begin(), accounts.unchanged.end());
  return message;
}

api::Accounts from_wire(const wire::Accounts& message) {
  api::Accounts accounts{.root_password = message.root_password()};
  accounts.unchanged.assign(message.unchanged().begin(), message.unchanged().end());
  if (message.has_auth()) accounts.auth = message.auth();
  for (const wire::Account& user : message.users()) {
    api::Account& account = accounts.users.emplace_back(api::Account{user.name(), user.password(), {}});
    for (const wire::Permission& it : user.permissions()) {
      if (it.read())
        account.permissions.push_back({it.prefix(), it.write() ? api::Access::ReadWrite : api::Access::Read});
      if (it.write() && !it.read()) account.permissions.push_back({it.prefix(), api::Access::Write});
    }
  }
  return accounts;
}

}  // namespace quorate::protocol
