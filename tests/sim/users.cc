#include <algorithm>

#include "sim/invariants.h"

// EtcdUsers, their Secrets, and etcd's auth, as src/operator/accounts.cc has them.
namespace quorate::sim {
namespace {

std::string certificate_name_of(const api::EtcdUser& user) { return user.metadata.uid + user.status.rotation; }

std::set<std::string> names_of(const std::vector<plan::User>& users) {
  std::set<std::string> names;
  for (const plan::User& user : users) names.insert(user.certificate_name);
  return names;
}

}  // namespace

bool change_users(World& world, const std::string& verb, const std::string& name) {
  if (verb == "add-user") {
    const api::EtcdUser user{.metadata = {name, "default", format("user-{}", ++world.names), "", 1}};
    world.users.try_emplace(name, plan::User{user});
  } else if (verb == "delete-user") {
    world.users.erase(name);
  } else {
    return false;
  }
  ++world.serial;
  return true;
}

plan::Accounts observe_accounts(const World& world) {
  plan::Accounts accounts;
  for (const auto& [name, stored] : world.users) {
    plan::User& user = accounts.users.emplace_back(stored);
    user.certificate_name = certificate_name_of(user.object);
    // A rotation changes the password, which the Secret then lacks.
    if (stored.certificate_name != user.certificate_name) user.secret.reset();
    user.digest = user.certificate_name;
    accounts.digest += user.certificate_name;
  }
  accounts.root_secret_current = world.cluster->has_root_secret == world.cluster->spec.auth.enabled;
  return accounts;
}

void set_accounts(World& world, const Site& site, const plan::Accounts& accounts, const plan::SetAccounts& action) {
  const std::optional<bool> auth = action.auth;
  Etcd& etcd = etcd_of(world, site);
  const bool turns_off = etcd.auth_enabled && auth == false;
  std::erase_if(etcd.users,
                [wanted = names_of(accounts.users)](const std::string& it) { return !wanted.contains(it); });
  for (const plan::User& user : accounts.users) {
    if (action.users.contains(user.object.metadata.name)) etcd.users.insert(user.certificate_name);
  }
  etcd.auth_enabled = auth.value_or(etcd.auth_enabled);
  // Without client TLS anyone may connect, so a certificate adds nothing.
  if (!turns_off || !world.cluster || world.cluster->spec.tls.client.mode == api::TlsMode::Disabled) return;
  for (const auto& [ordinal, other] : world.sites) {
    if (!serves(world, other) || other.process()->config.client_plain) continue;
    for (const std::string& authority : other.process()->config.client_trust)
      require(!world.signed_for_users.contains(authority), 13,
              "auth goes off while a user's certificate is still accepted");
  }
}

void publish_user_secret(World& world, const plan::User& seen, const plan::ClientSecret& secret) {
  const auto found = world.users.find(seen.object.metadata.name);
  if (found == world.users.end() || found->second.object.metadata.uid != seen.object.metadata.uid) return;
  found->second.secret = secret;
  found->second.certificate_name = seen.certificate_name;
  if (!secret.authority.empty()) world.signed_for_users.insert(secret.authority);
}

void check_user_secret(const World& world, const plan::PublishUserSecret& action) {
  const auto& held = world.users.at(action.user).secret;
  const bool is_first = !action.authority.empty() && (!held || held->authority.empty());
  require(!is_first || world.etcd.auth_enabled, 13, "a user gets a certificate while it would have full access");
}

std::optional<std::string> difference_in_users(const World& world, const api::ClusterSpec& spec) {
  const plan::Accounts accounts = observe_accounts(world);
  if (spec.auth.enabled && !world.etcd.auth_enabled) return "auth is off";
  if (world.cluster->status.auth_enabled && !spec.auth.enabled) return "auth is on";
  const bool is_kept_up = spec.auth.enabled || !accounts.users.empty() || !world.cluster->status.accounts.empty();
  if (is_kept_up && world.etcd.users != names_of(accounts.users)) return "etcd has other users than the EtcdUsers";
  for (const plan::User& user : accounts.users) {
    const bool needs_certificate = spec.auth.enabled && spec.tls.client.mode != api::TlsMode::Disabled;
    if (!user.secret ||
        (needs_certificate && (user.secret->authority.empty() || user.secret->holder != user.certificate_name)))
      return user.object.metadata.name + " lacks its credentials";
  }
  return std::nullopt;
}

}  // namespace quorate::sim
