#include "operator/accounts.h"

#include <algorithm>

#include "api/codec.h"
#include "api/names.h"
#include "hosts/fixtures.h"
#include "lib/base/format.h"
#include "lib/base/trimmed.h"
#include "operator/certificates.h"
#include "operator/execute.h"
#include "plan/core/settings.h"

namespace quorate::operate {
namespace {

constexpr size_t kPasswordDigits = 40;
// bcrypt's limit.
constexpr size_t kLongestPassword = 72;

// No member's name has a space, so no member's token is one of these.
std::string password_for(const View& view, const std::string& identity) {
  return view.control->token_for("password " + identity).substr(0, kPasswordDigits);
}

// etcd takes a certificate's common name for a user's, and nothing else of it. So the certificate has a user of its
// own in etcd, whose name is never given out again. It is empty for a certificate that must identify nobody.
std::string certificate_name_of(const api::EtcdUser& user) {
  if (user.spec.login == api::Login::Password) return "";
  constexpr size_t kLongestStem = 47;
  return format("{}:{}", user.metadata.name.substr(0, kLongestStem), plan::fingerprint(user.identity()));
}

hosts::SecretData login_of(const View& view, const api::EtcdUser& user) {
  return {{"username", user.metadata.name}, {"password", password_for(view, user.identity())}};
}

// Separated by commas, as etcdctl and kube-apiserver take them.
std::string endpoints_of(const View& view) {
  const api::ClusterStatus& status = view.seen.status;
  return status.service_url.empty() ? join(status.endpoints, ",") : status.service_url;
}

bool is_reserved(const std::string& cluster, const std::string& secret) {
  if (!secret.starts_with(cluster + "-")) return false;
  const std::string rest = secret.substr(cluster.size() + 1);
  return rest.find_first_not_of("0123456789") == std::string::npos || rest == "client-tls" || rest == "client-ca" ||
         rest == "peer-ca" || rest == "control-ca" || rest == "root";
}

plan::User observe_user(const View& view, hosts::Lookups& lookups, api::EtcdUser object) {
  const api::Metadata& cluster = view.seen.metadata;
  const std::string name = object.secret_name();
  plan::User user{std::move(object)};
  user.certificate_name = certificate_name_of(user.object);
  Result<json::value> secret = named(view.objects.secrets, name);
  if (secret->is_null()) secret = lookups.get(kube::kSecrets, {cluster.namespace_name, name}, view.now, kLookupMaxAge);
  if (!secret) {
    user.flaw = secret.error().message();
  } else if (is_reserved(cluster.name, name) ||
             (!secret->is_null() && hosts::controller_uid(*secret) != user.object.metadata.uid)) {
    user.flaw = is_reserved(cluster.name, name)
                    ? format(
                          "the Secret name \"{}\" is reserved for the cluster. Recreate this EtcdUser with another "
                          "spec.secretName",
                          name)
                    : format(
                          "Secret \"{}\" exists and was not created for this EtcdUser. Delete it, or recreate this "
                          "EtcdUser with another spec.secretName",
                          name);
  } else if (view.control) {
    hosts::SecretData data = hosts::read_secret(*secret);
    const auto is_there = [&](const auto& entry) { return data[entry.first] == entry.second; };
    if (std::ranges::all_of(login_of(view, user.object), is_there)) {
      user.secret = observe_client_secret(user.object.metadata, *secret);
      user.has_stale_endpoints = data["endpoints"] != endpoints_of(view);
    }
  }
  return user;
}

// Null if there is to be none.
json::value render_root_secret(const View& view) {
  const api::Metadata& cluster = view.seen.metadata;
  if (!view.seen.spec.auth.enabled || view.seen.spec.auth.root_password_secret_ref) return nullptr;
  return hosts::render_secret(
      hosts::owned_metadata(cluster, api::root_secret_name(cluster.name), hosts::kClusters, cluster),
      {{"username", "root"}, {"password", password_for(view, "root")}});
}

// Unless the spec refers to it, which is how a generated password is kept.
const json::value& published_root_secret(const View& view) {
  const std::string name = api::root_secret_name(view.seen.metadata.name);
  return named(view.objects.secrets, view.seen.spec.auth.root_password_secret_ref == api::SecretRef{name} ? "" : name);
}

Result<std::string> root_password(const View& view, hosts::Lookups& lookups) {
  const std::optional<api::SecretRef>& ref = view.seen.spec.auth.root_password_secret_ref;
  if (!ref) return password_for(view, "root");
  const auto flaw = [&](const std::string& cause) {
    return Error{Code::SecretUnusable, "",
                 format("the Secret {}, which spec.auth.rootPasswordSecretRef names, {}", ref->name, cause)};
  };
  const auto secret =
      lookups.get(kube::kSecrets, {view.seen.metadata.namespace_name, ref->name}, view.now, kLookupMaxAge);
  if (!secret) return flaw("cannot be read: " + secret.error().cause);
  if (secret->is_null()) return flaw("does not exist: create it");
  hosts::SecretData data = hosts::read_secret(*secret);
  std::string password = trimmed(data[data.contains("password") ? "password" : "etcd-root-password"]);
  if (password.empty()) return flaw("has no password");
  if (password.size() > kLongestPassword) return flaw(format("has a password of more than {} bytes", kLongestPassword));
  return password;
}

}  // namespace

void observe_accounts(View& view, hosts::Lookups& lookups) {
  plan::Accounts& seen = view.seen.accounts;
  for (const json::value& object : view.objects.users) {
    if (!kube::is_being_deleted(object)) seen.users.push_back(observe_user(view, lookups, api::read_user(object)));
  }
  std::ranges::sort(seen.users, {}, [](const plan::User& it) { return it.object.metadata.name; });
  if (!view.control) return;

  seen.root_secret_current = hosts::contains(published_root_secret(view), render_root_secret(view));
  // Auth stays on for as long as a user's certificate is trusted, also across a restore.
  const bool stays_on = view.seen.status.auth_enabled && !view.seen.status.user_authorities.empty();
  if (view.seen.spec.auth.enabled || stays_on) {
    const auto password = root_password(view, lookups);
    if (password) view.root_password = *password;
    if (!password) seen.root_problem = password.error().message();
  }
  std::string text = view.root_password;
  const bool has_certificates = view.seen.spec.tls.client.mode == api::TlsMode::Managed || view.seen.client_secret;
  for (plan::User& user : seen.users) {
    const api::Metadata& metadata = user.object.metadata;
    const std::vector<api::Permission>& permissions = user.object.spec.permissions;
    std::vector<api::Account>& accounts = view.accounts[metadata.name];
    accounts.push_back({metadata.name, password_for(view, user.object.identity()), permissions});
    std::string own = format("\n{} {}", user.object.identity(), metadata.generation);
    if (has_certificates && !user.certificate_name.empty()) {
      accounts.push_back({user.certificate_name, password_for(view, user.certificate_name), permissions});
      own += user.certificate_name;
    }
    user.digest = view.control->token_for("account " + metadata.uid + own);
    text += own;
  }
  // Status shows it, so it must not let anyone try passwords.
  seen.digest = view.control->token_for("accounts " + text);
}

Status record_applied(const kube::Client& client, const View& view, const plan::SetAccounts& action) {
  for (const auto& [name, digest] : action.users) {
    const json::value& user = named(view.objects.users, name);
    const json::object changes{{"metadata", json::object{{"uid", kube::uid_of(user)}}},
                               {"status", json::object{{"applied", digest}}}};
    const Status written = client.patch(hosts::kUsers, kube::ref_of(user), kube::PatchType::Merge, changes, "status");
    if (!written.failed_with(Code::NotFound)) QUORATE_TRY(written);
  }
  return {};
}

Status sync_root_secret(const kube::Client& client, const View& view) {
  const json::value wanted = render_root_secret(view);
  if (wanted.is_null()) return hosts::remove_seen(client, kube::kSecrets, published_root_secret(view));
  return hosts::apply_own(client, kube::kSecrets, wanted);
}

Status publish_user_secret(const kube::Client& client, const View& view, const plan::PublishUserSecret& action) {
  const api::EtcdUser user = api::read_user(named(view.objects.users, action.user));
  hosts::SecretData data = login_of(view, user);
  data["endpoints"] = endpoints_of(view);
  const auto secret = render_credentials(
      view, hosts::owned_metadata(view.seen.metadata, user.secret_name(), hosts::kUsers, user.metadata),
      {action.authority, certificate_name_of(user), action.with_trust}, std::move(data), "Opaque");
  QUORATE_TRY(secret);
  // Two users may want one name, and the first keeps it.
  return write_secret(client, view, *secret);
}

Status tell_orphan_users(const kube::Client& client, const Objects& users) {
  for (const json::value& object : users) {
    const api::EtcdUser user = api::read_user(object);
    const api::UserStatus status = user.status_with(
        "NoCluster", format("there is no EtcdCluster {} in this namespace", user.spec.cluster), wall_clock());
    if (status != user.status) QUORATE_TRY(advance_status(client, hosts::kUsers, object, api::to_json(status)));
  }
  return {};
}

}  // namespace quorate::operate
