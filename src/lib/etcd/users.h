#pragma once

#include <compare>
#include <set>
#include <string>

#include "lib/etcd/client.h"

namespace quorate::etcd {

struct Grant {
  int type = 0;  // etcd's number for read, write or both
  std::string key;
  std::string end;

  static Grant on_prefix(int type, const std::string& prefix);
  auto operator<=>(const Grant&) const = default;
};

// etcd's users and roles. Each call changes only what differs, since any change makes every client log in again.
class Users {
 public:
  // `limit` is for each of etcd's calls.
  Users(const Client& client, Duration limit) : connection_(*client.connection_), limit_(limit) {}

  // Returns a token.
  [[nodiscard]] Result<std::string> authenticate(const std::string& user, const std::string& password) const;
  [[nodiscard]] Result<std::set<std::string>> roles() const;
  Status set_role(const std::string& role, const std::set<Grant>& grants) const;
  // The user then has that role alone.
  Status set_user(const std::string& user, const std::string& password, const std::string& role) const;
  Status remove(const std::string& user, const std::string& role) const;
  Status enable_auth(const std::string& root_password) const;
  Status disable_auth() const;

 private:
  Connection& connection_;
  Duration limit_;
};

}  // namespace quorate::etcd
