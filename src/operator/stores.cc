#include "operator/stores.h"

#include "hosts/pod_pieces.h"
#include "lib/base/format.h"

namespace quorate::operate {
namespace {

api::Accounts all_accounts(const View& view) {
  api::Accounts all{.root_password = view.root_password};
  for (const auto& [user, accounts] : view.accounts)
    all.users.insert(all.users.end(), accounts.begin(), accounts.end());
  return all;
}

constexpr Duration kSecretMaxAge = 3s;

std::vector<api::StoreRef> stores_in_use(const plan::Observation& seen) {
  std::vector<api::StoreRef> stores;
  const auto add = [&](const api::StoreRef& store) { stores.push_back(store); };
  if (seen.spec.backup) add(*seen.spec.backup);
  if (seen.spec.backup && seen.spec.backup->mirror) add(*seen.spec.backup->mirror);
  const bool is_unannounced = seen.status.promotion && seen.status.promotion->unannounced_since;
  if (seen.spec.standby && (!seen.status.bootstrapped || is_unannounced)) add(*seen.spec.standby);
  if (seen.spec.bootstrap.from_backup && !seen.status.bootstrapped) add(*seen.spec.bootstrap.from_backup);
  for (const api::EtcdTask& task : seen.tasks) {
    if (task.status.finished()) continue;
    if (task.spec.restore && task.spec.restore->from) add(*task.spec.restore->from);
    if (task.spec.copy_backups) add(task.spec.copy_backups->to);
  }
  return stores;
}

api::StoreAccess access_to(const View& view, const api::StoreRef& store) {
  api::StoreAccess access{.url = hosts::url_in_pod(store)};
  if (store.secret_ref) access.settings = view.store_secrets.at(store.secret_ref->name);
  if (store.encryption) access.keys = view.store_secrets.at(store.encryption->secret_ref.name);
  // The claim is mounted, so a missing directory is only a prefix that has not been used yet.
  if (!store.claim().empty()) access.settings["mayBeAbsent"] = "true";
  return access;
}

}  // namespace

void observe_store_secrets(View& view, hosts::Lookups& lookups) {
  for (const api::StoreRef& store : stores_in_use(view.seen)) {
    for (const std::string& name : store.secret_names()) {
      const auto secret =
          lookups.get(kube::kSecrets, {view.seen.metadata.namespace_name, name}, view.now, kSecretMaxAge);
      plan::StoreSecret& observed = view.seen.store_secrets[name];
      if (!secret || secret->is_null()) {
        observed.problem = format("the Secret {}, which {} needs, {}", name, store.url,
                                  secret ? "does not exist: create it" : "cannot be read: " + secret.error().cause);
        continue;
      }
      observed.version = kube::uid_of(*secret) + '/' + kube::resource_version_of(*secret);
      view.store_secrets[name] = hosts::read_secret(*secret);
      // With no key at all, objects would leave unencrypted.
      if (store.encryption && store.encryption->secret_ref.name == name && view.store_secrets[name].empty()) {
        observed.problem = format("the Secret {} holds no encryption key: add one of 32 bytes", name);
      }
    }
  }
}

api::Instruction with_access(const View& view, const plan::Instruct& action) {
  api::Instruction instruction = action.instruction;
  if (action.sets_accounts) {
    api::Accounts& accounts = std::get<api::StartJob>(instruction).job.accounts.emplace(all_accounts(view));
    if (!accounts.root_password.empty()) accounts.auth = true;
  }
  if (!action.store) return instruction;
  const auto give_to = [&](auto& message) {
    message.store = access_to(view, *action.store);
    if (action.mirror) message.mirror = access_to(view, *action.mirror);
  };
  if (auto* capture = std::get_if<api::SetCapture>(&instruction)) {
    give_to(*capture->order);
  } else {
    give_to(std::get<api::StartJob>(instruction).job);
  }
  return instruction;
}

}  // namespace quorate::operate
