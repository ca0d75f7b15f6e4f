#pragma once

#include <optional>
#include <string>
#include <vector>

// etcd's users, as the operator tells an agent to have them.
namespace quorate::api {

// In the order of etcd's own numbers.
enum class Access { Read, Write, ReadWrite };

struct Permission {
  std::string prefix;
  Access access = Access::ReadWrite;

  bool operator==(const Permission&) const = default;
};

struct Account {
  std::string name;
  std::string password;
  std::vector<Permission> permissions;

  bool operator==(const Account&) const = default;
};

// Any other user that Quorate once made is removed. Those that people made are left alone.
struct Accounts {
  std::vector<Account> users;
  std::optional<bool> auth;            // absent leaves it as it is
  std::string root_password;           // for turning it on
  std::vector<std::string> unchanged;  // names of further users, which stay as they are. Needs Report::protocol 1

  bool operator==(const Accounts&) const = default;
};

}  // namespace quorate::api
