#include "api/names.h"
#include "plan/rules/rules.h"

// etcd's auth, and the users that EtcdUsers ask for.
namespace quorate::plan {
namespace {

// A call may have been carried out in any part, so that no earlier digest holds.
constexpr const char* kUnderWay = "changing";

// etcd takes a tenth of a second to hash each password, and the cluster's other work waits meanwhile.
constexpr size_t kUsersInAStep = 5;

// A restore brings back the users of its time.
std::string digest_of(const PlanContext& cluster) {
  return fingerprint(format("{} {} {}", cluster.ledger.epoch, cluster.spec.auth.enabled || why_auth_stays_on(cluster),
                            cluster.seen.accounts.digest));
}

bool is_enforced(const PlanContext& cluster) { return cluster.reference_member()->report->auth_enabled; }

bool wants_auth_on(const PlanContext& cluster) {
  // While it must stay on, a restore may yet bring back data without it.
  return (cluster.spec.auth.enabled || why_auth_stays_on(cluster)) && cluster.seen.accounts.root_problem.empty();
}

// An older member would take a password that is set through a newer one for the empty password.
bool may_mix_password_formats(const PlanContext& cluster) {
  std::vector<int> minors{cluster.ledger.version.minor, cluster.target.settings.version.minor};
  for (const Member& member : cluster.members) {
    minors.push_back(member.spec.settings.version.minor);
    if (member.report) minors.push_back(api::parse_version(member.report->version).minor);
  }
  std::erase(minors, 0);
  const auto [oldest, newest] = std::ranges::minmax(minors);
  return oldest < kFirstToLogHashedPasswords && newest >= kFirstToLogHashedPasswords;
}

bool are_applied(const PlanContext& cluster) {
  return cluster.reference_member() != nullptr && cluster.ledger.accounts == digest_of(cluster);
}

std::string digest_of(const PlanContext& cluster, const User& user) {
  return fingerprint(format("{} {} {}", cluster.ledger.epoch, cluster.ledger.cluster_id, user.digest));
}

bool is_applied(const PlanContext& cluster, const User& user) {
  return cluster.reference_member() != nullptr &&
         (user.object.status.applied == digest_of(cluster, user) || are_applied(cluster));
}

// A certificate lets its holder do anything until etcd enforces permissions, so none is handed out before. It follows
// the Secret for applications, which knows what every member accepts.
std::string authority_for(const PlanContext& cluster, const User& user) {
  // Auth is to go off, and that waits for a CA that has signed for no user.
  if (!cluster.spec.auth.enabled && cluster.ledger.auth_enabled)
    return user.secret && cluster.client_tls.ids().contains(user.secret->authority) ? user.secret->authority : "";
  const bool may_have_one =
      (user.secret && !user.secret->authority.empty()) || (is_applied(cluster, user) && is_enforced(cluster));
  return may_have_one && cluster.client_tls.in_use() && cluster.seen.client_secret
             ? cluster.seen.client_secret->authority
             : "";
}

// Needs a usable keyring.
bool has_current_secret(const PlanContext& cluster, const User& user) {
  const Tls& tls = cluster.client_tls;
  if (!user.secret || user.has_stale_endpoints) return false;
  if (!tls.in_use()) return user.secret->trust.empty();
  if (user.secret->trust != tls.ids() || user.secret->authority != authority_for(cluster, user)) return false;
  // etcd must know the name before a client shows it.
  if (!user.secret->authority.empty() && user.secret->holder != user.certificate_name && is_applied(cluster, user))
    return false;
  const auto issuer = std::ranges::find(tls.keyring().authorities, user.secret->authority, &Authority::id);
  return issuer == tls.keyring().authorities.end() || !tls.is_due(user.secret->not_after, *issuer);
}

std::optional<api::UserStatus> status_of(const PlanContext& cluster, const User& user) {
  const auto status = [&](const char* reason, const std::string& message) {
    return user.object.status_with(reason, message, cluster.now);
  };
  const bool is_judged = user.object.status.observed_generation == user.object.metadata.generation &&
                         !user.object.status.conditions.empty();
  if (!user.flaw.empty()) return status("NameTaken", user.flaw);
  if (cluster.ledger.migration) return status("Pending", "users are left as they are until the source is retired");
  if (!is_applied(cluster, user) || !user.secret || (cluster.spec.auth.enabled && !is_enforced(cluster))) {
    // Another user's change, or an outage, takes nothing from this one.
    const std::string verdict = is_judged ? user.object.status.conditions.front().reason : "";
    if (verdict == "Ready" || (verdict == "AuthDisabled" && !cluster.spec.auth.enabled)) return std::nullopt;
    return status("Pending", "waiting for the cluster, whose status says why");
  }
  if (is_enforced(cluster)) return status("Ready", "etcd enforces its permissions");
  return status(
      "AuthDisabled",
      "its permissions count for nothing, so it gets no certificate, until the cluster's spec.auth.enabled is set");
}

}  // namespace

Decision publish_credentials(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  const Tls& tls = cluster.client_tls;
  if (!seen.has_control_ca || seen.metadata.deleting) return Pass{};
  Batch batch;
  if (!seen.accounts.root_secret_current) batch.add(api::root_secret_name(seen.metadata.name), SyncRootSecret{});
  const bool knows_issuer =
      !tls.in_use() || (tls.usable() && (seen.client_secret || tls.newest().origin == Origin::Provided));
  for (const User& user : seen.accounts.users) {
    if (!knows_issuer || !user.flaw.empty() || has_current_secret(cluster, user)) continue;
    // A Pod that waits for the Secret then finds all of it.
    if (!user.secret && cluster.spec.auth.enabled && !(is_applied(cluster, user) && is_enforced(cluster))) continue;
    const std::string authority = authority_for(cluster, user);
    batch.add(user.object.secret_name(), PublishUserSecret{user.object.metadata.name, authority, tls.in_use()});
  }
  return batch.step(Operation::Maintain, "updating the Secret");
}

Decision apply_accounts(const PlanContext& cluster) {
  api::Ledger ledger = cluster.ledger;
  const bool is_unused = !cluster.spec.auth.enabled && cluster.seen.accounts.users.empty() && ledger.accounts.empty();
  if (is_unused || cluster.reference_member() == nullptr || cluster.is_restoring() || ledger.migration) return Pass{};
  if (!cluster.seen.has_control_ca) return Pass{};
  const bool turns_on = wants_auth_on(cluster) && !is_enforced(cluster);
  if (ledger.accounts == digest_of(cluster) && !turns_on) return Pass{};
  if (may_mix_password_formats(cluster)) {
    return Wait{Operation::Update, "WaitingForUpgrade",
                "not changing users or auth while the cluster is between etcd 3.4 and 3.5"};
  }
  if (ledger.accounts != kUnderWay || (wants_auth_on(cluster) && !ledger.auth_enabled)) {
    ledger.accounts = kUnderWay;
    ledger.auth_enabled = ledger.auth_enabled || wants_auth_on(cluster);
    // Data that came with auth on may have had users of whom nothing is left but their certificates.
    if (ledger.auth_enabled && !cluster.ledger.auth_enabled && is_enforced(cluster)) {
      std::set<std::string> ids = cluster.client_tls.ids();
      ids.insert(ledger.user_authorities.begin(), ledger.user_authorities.end());
      ledger.user_authorities.assign(ids.begin(), ids.end());
    }
    return record(ledger);
  }

  SetAccounts action{cluster.reference_member()->name, std::nullopt};
  // An agent of the first release would remove the users that it is not given.
  const bool takes_some = cluster.reference_member()->report->protocol >= 1;
  bool is_last = true;
  for (const User& user : cluster.seen.accounts.users) {
    const std::string digest = digest_of(cluster, user);
    if (takes_some && user.object.status.applied == digest) continue;
    is_last = !takes_some || action.users.size() < kUsersInAStep;
    if (!is_last) break;
    action.users[user.object.metadata.name] = digest;
  }
  std::string description = "updating etcd's users";
  if (wants_auth_on(cluster)) {
    action.auth = true;
    if (turns_on) description += ", and turning auth on";
  } else if (!cluster.spec.auth.enabled && ledger.auth_enabled && !why_auth_stays_on(cluster)) {
    action.auth = ledger.auth_enabled = false;
    description += ", and turning auth off";
  }
  if (is_last) ledger.accounts = digest_of(cluster);
  return Step{Operation::Update, description, {action}, ledger, Notice::Event};
}

Decision report_on_users(const PlanContext& cluster) {
  Batch batch;
  for (const User& user : cluster.seen.accounts.users) {
    const std::optional<api::UserStatus> status = status_of(cluster, user);
    const std::string& name = user.object.metadata.name;
    if (status && *status != user.object.status) batch.add(name, UpdateUser{name, *status});
  }
  return batch.step(Operation::Maintain, "updating the status of", Notice::Quiet);
}

const User* user_named(const PlanContext& cluster, const std::string& name) {
  const std::vector<User>& users = cluster.seen.accounts.users;
  const auto found = std::ranges::find(users, name, [](const User& it) { return it.object.metadata.name; });
  return found == users.end() ? nullptr : &*found;
}

// The password and the certificate's name both follow from the rotation.
Decision rotate_user_on_request(const PlanContext& cluster) {
  const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::rotate_user);
  const User* user = task != nullptr ? user_named(cluster, task->spec.rotate_user->user) : nullptr;
  if (user == nullptr || user->object.status.rotation == task->metadata.uid || !are_applied(cluster)) return Pass{};
  api::UserStatus status = user->object.status;
  status.rotation = task->metadata.uid;
  const std::string& name = user->object.metadata.name;
  return Step{
      Operation::Update, "giving the user " + name + " new credentials", {UpdateUser{name, status}}, {}, Notice::Event};
}

std::optional<Verdict> judge_user_rotation(const PlanContext& cluster, const api::EtcdTask& task) {
  const User& user = *user_named(cluster, task.spec.rotate_user->user);
  if (user.object.status.rotation != task.metadata.uid || !are_applied(cluster) || (!user.secret && user.flaw.empty()))
    return std::nullopt;
  return Verdict{
      api::TaskState::Succeeded,
      format("the Secret {} has new credentials, and etcd no longer knows the old", user.object.secret_name())};
}

std::vector<std::string> authorities_of_users(const PlanContext& cluster) {
  std::set<std::string> ids(cluster.ledger.user_authorities.begin(), cluster.ledger.user_authorities.end());
  for (const User& user : cluster.seen.accounts.users)
    ids.insert({authority_for(cluster, user), user.secret ? user.secret->authority : ""});
  std::erase_if(ids, [&](const std::string& id) {
    const auto may_trust = [&](const Member& it) {
      const api::EtcdConfig* config = config_in_effect(it);
      return config != nullptr ? config->client_trust.contains(id) : !it.spec.volume_id.empty();
    };
    return id.empty() || (!cluster.client_tls.ids().contains(id) && cluster.first_member(may_trust) == nullptr);
  });
  return {ids.begin(), ids.end()};
}

// etcd has no way to revoke a certificate, and without auth it lets the holder of any do everything.
std::optional<std::string> why_auth_stays_on(const PlanContext& cluster) {
  const api::ClusterSpec& spec = cluster.spec;
  const bool admits_anyone =
      spec.tls.client.mode == api::TlsMode::Disabled || spec.tls.client.client_auth != api::ClientAuth::Required;
  if (spec.auth.enabled || !cluster.ledger.auth_enabled || admits_anyone || cluster.ledger.user_authorities.empty())
    return std::nullopt;
  return format(
      "auth stays on, since without it every certificate that an EtcdUser was given would have full access. {}, "
      "and then run quorate finish-client-tls",
      cluster.client_tls.has_source() ? "Put a new client CA in its Secret" : "Run quorate rotate-ca --side client");
}

std::optional<std::string> why_auth_is_unknown(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr || !is_enforced(cluster) || cluster.spec.auth.enabled ||
      cluster.ledger.auth_enabled || cluster.ledger.migration)
    return std::nullopt;
  return format(
      "etcd's auth is on, and the spec does not say so. Set spec.auth.enabled, which gives root a new password in the "
      "Secret {}, or the one in spec.auth.rootPasswordSecretRef",
      api::root_secret_name(cluster.seen.metadata.name));
}

bool auth_is_as_asked(const PlanContext& cluster) {
  if (!cluster.spec.auth.enabled) return !cluster.ledger.auth_enabled;
  return wants_auth_on(cluster) && cluster.ledger.accounts == digest_of(cluster) && is_enforced(cluster);
}

}  // namespace quorate::plan
