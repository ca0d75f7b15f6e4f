#include "lib/etcd/users.h"

#include "lib/etcd/connection.h"

namespace quorate::etcd {
namespace {

using Auth = pb::Auth::Stub;

constexpr const char* kRoot = "root";

pb::NameAndWord naming(const std::string& name, const std::string& word = "") {
  pb::NameAndWord request;
  request.set_name(name);
  request.set_word(word);
  return request;
}

}  // namespace

Grant Grant::on_prefix(int type, const std::string& prefix) {
  const Range range = range_of_prefix(prefix);
  const std::string unbounded{'\0'};
  return {type, range.key.empty() ? unbounded : range.key, range.end.empty() ? unbounded : range.end};
}

Result<std::string> Users::authenticate(const std::string& user, const std::string& password) const {
  const auto response = connection_.invoke(&Auth::Authenticate, naming(user, password), {"log in", limit_, true});
  QUORATE_TRY(response);
  return response->words().empty() ? std::string() : response->words(0);
}

Result<std::set<std::string>> Users::roles() const {
  const auto response = connection_.invoke(&Auth::RoleList, pb::Empty(), {"list roles", limit_, true});
  QUORATE_TRY(response);
  return std::set<std::string>(response->words().begin(), response->words().end());
}

Status Users::set_role(const std::string& role, const std::set<Grant>& grants) const {
  const Call call{"set a role", limit_, true};
  auto present = connection_.invoke(&Auth::RoleGet, naming(role), call);
  if (present.failed_with(Code::NoSuchRole)) {
    QUORATE_TRY(connection_.invoke(&Auth::RoleAdd, naming(role), call));
    present = pb::RoleResponse();
  }
  QUORATE_TRY(present);

  // Granting comes first, so that a key which both cover is never refused.
  std::set<Grant> held;
  for (const pb::Permission& it : present->permissions()) held.insert({it.type(), it.key(), it.range_end()});
  for (const Grant& grant : grants) {
    if (held.contains(grant)) continue;
    pb::GrantRequest request;
    request.set_role(role);
    request.mutable_permission()->set_type(grant.type);
    request.mutable_permission()->set_key(grant.key);
    request.mutable_permission()->set_range_end(grant.end);
    QUORATE_TRY(connection_.invoke(&Auth::RoleGrantPermission, request, call));
  }
  for (const Grant& old : held) {
    // A grant on the same range has taken its place.
    if (std::ranges::any_of(grants, [&](const Grant& it) { return it.key == old.key && it.end == old.end; })) continue;
    pb::RevokeRequest request;
    request.set_role(role);
    request.set_key(old.key);
    request.set_range_end(old.end);
    QUORATE_TRY(connection_.invoke(&Auth::RoleRevokePermission, request, call));
  }
  return {};
}

Status Users::set_user(const std::string& user, const std::string& password, const std::string& role) const {
  const Call call{"set a user", limit_, true};
  auto roles = connection_.invoke(&Auth::UserGet, naming(user), call);
  if (roles.failed_with(Code::NoSuchUser)) {
    QUORATE_TRY(connection_.invoke(&Auth::UserAdd, naming(user, password), call));
    roles = pb::Words();
  } else if (roles && !authenticate(user, password)) {
    QUORATE_TRY(connection_.invoke(&Auth::UserChangePassword, naming(user, password), call));
  }
  QUORATE_TRY(roles);
  if (std::ranges::count(roles->words(), role) == 0) {
    QUORATE_TRY(connection_.invoke(&Auth::UserGrantRole, naming(user, role), call));
  }
  for (const std::string& other : roles->words()) {
    if (other != role) QUORATE_TRY(connection_.invoke(&Auth::UserRevokeRole, naming(user, other), call));
  }
  return {};
}

Status Users::remove(const std::string& user, const std::string& role) const {
  const Call call{"remove a user", limit_, true};
  const Status removed = connection_.invoke(&Auth::UserDelete, naming(user), call);
  if (!removed.failed_with(Code::NoSuchUser)) QUORATE_TRY(removed);
  return connection_.invoke(&Auth::RoleDelete, naming(role), call);
}

Status Users::enable_auth(const std::string& root_password) const {
  const Call call{"turn auth on", limit_, true};
  const auto known = roles();
  QUORATE_TRY(known);
  if (!known->contains(kRoot)) QUORATE_TRY(connection_.invoke(&Auth::RoleAdd, naming(kRoot), call));
  QUORATE_TRY(set_user(kRoot, root_password, kRoot));
  return connection_.invoke(&Auth::AuthEnable, pb::Empty(), call);
}

Status Users::disable_auth() const {
  return connection_.invoke(&Auth::AuthDisable, pb::Empty(), {"turn auth off", limit_, true});
}

}  // namespace quorate::etcd
