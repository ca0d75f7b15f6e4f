#include "operator/execute.h"

#include <algorithm>

#include "api/codec.h"
#include "api/names.h"
#include "hosts/pod_creation.h"
#include "hosts/worker.h"
#include "operator/accounts.h"
#include "operator/agent_calls.h"
#include "operator/certificates.h"
#include "operator/issuers.h"
#include "operator/services.h"
#include "operator/sidecars.h"

namespace quorate::operate {
namespace {

// Sets one field if those of the metadata in `unchanged` are as they were seen.
Result<json::value> set_if_unchanged(const kube::Client& client, const kube::Resource& resource,
                                     const json::value& object, std::initializer_list<const char*> unchanged,
                                     const std::string& field, json::value content) {
  json::array changes;
  for (const char* path : unchanged) {
    changes.emplace_back(json::object{{"op", "test"}, {"path", path}, {"value", json::at(object, path)}});
  }
  changes.emplace_back(json::object{{"op", "add"}, {"path", "/" + field}, {"value", std::move(content)}});
  return client.patch(resource, kube::ref_of(object), kube::PatchType::Json, changes, field == "status" ? field : "");
}

struct Executor : AgentCalls {
  const Work& work;
  const kube::Client& client = work.client;
  const Driver& driver = driver_for(view.seen.spec);

  using AgentCalls::operator();

  Status operator()(const plan::SetFinalizer& action) const {
    if (!action.present) QUORATE_TRY(driver.let_go(work));
    json::array finalizers;
    for (const json::value& finalizer : json::items(view.objects.cluster, "/metadata/finalizers")) {
      if (finalizer != json::value(api::kFinalizer)) finalizers.push_back(finalizer);
    }
    if (action.present) finalizers.emplace_back(api::kFinalizer);
    const json::object metadata{{"resourceVersion", view.seen.metadata.resource_version}, {"finalizers", finalizers}};
    return client.patch(hosts::kClusters, kube::ref_of(view.objects.cluster), kube::PatchType::Merge,
                        json::object{{"metadata", metadata}});
  }

  Status operator()(const plan::Purge& /*action*/) const {
    QUORATE_TRY(driver.purge(work));
    for (const json::value& claim : view.objects.claims) QUORATE_TRY(hosts::remove_seen(client, kube::kClaims, claim));
    const std::string& cluster = view.seen.metadata.name;
    for (const std::string& name : {api::control_secret_name(cluster), api::keyring_name(cluster, api::Side::Client),
                                    api::keyring_name(cluster, api::Side::Peer)}) {
      QUORATE_TRY(hosts::remove_seen(client, kube::kSecrets, named(view.objects.secrets, name)));
    }
    return {};
  }

  Status operator()(const plan::CreateMember& action) const {
    return client.create(hosts::kMembers, hosts::render_member(view.seen.metadata, action.member, action.spec));
  }
  Status operator()(const plan::UpdateMember& action) const {
    return set_if_unchanged(client, hosts::kMembers, named(view.objects.members, action.member),
                            {"/metadata/uid", "/metadata/generation"}, "spec", api::to_json(action.spec));
  }
  Status operator()(const plan::ReleaseMember& action) const { return driver.release(work, action); }
  Status operator()(const plan::ProvideHost& action) const { return driver.provide(work, action); }
  Status operator()(const plan::StopHost& action) const { return driver.stop(work, action); }
  template <typename Action>
    requires plan::kIsOneOf<Action, plan::AdjustHost, plan::SetExclusion, plan::GrowVolume, plan::SurveyNode,
                            plan::ForgetSurvey, plan::PublishEndpoints, plan::PublishKubeadmSecrets,
                            plan::SteerControlPlane>
  Status operator()(const Action& action) const {
    return driver.execute_own(work, action);
  }

  Status operator()(const plan::MakeControlCa& /*action*/) const { return make_control_ca(client, view); }
  Status operator()(const plan::AddAuthority& action) const { return add_authority(client, view, action); }
  Status operator()(const plan::DropOldAuthorities& action) const {
    return drop_old_authorities(client, view, action.side);
  }
  Status operator()(const plan::PublishClientSecret& action) const {
    return publish_client_secret(client, view, action.authority);
  }

  Status operator()(const plan::SetAccounts& action) const {
    QUORATE_TRY(AgentCalls::operator()(action));
    return record_applied(client, view, action);
  }
  Status operator()(const plan::SyncRootSecret& /*action*/) const { return sync_root_secret(client, view); }
  Status operator()(const plan::PublishUserSecret& action) const { return publish_user_secret(client, view, action); }
  Status operator()(const plan::UpdateUser& action) const {
    return advance_status(client, hosts::kUsers, named(view.objects.users, action.user), api::to_json(action.status));
  }

  Status operator()(const plan::SyncServices& /*action*/) const {
    QUORATE_TRY(sync_services(client, view));
    return sync_certificates(client, view);
  }
  Status operator()(const plan::TakeOverService& action) const {
    return take_over_service(client, view, action.service);
  }
  Status operator()(const plan::StopSidecar& action) const { return stop_sidecar(client, view, action.pod); }
  Status operator()(const plan::SyncBudget& action) const { return sync_budget(client, view, action.min_available); }

  Status operator()(const plan::StartWorker& action) const {
    const api::EtcdTask task = api::read_task(named(view.objects.tasks, action.task));
    const api::Metadata& cluster = view.seen.metadata;
    return hosts::create_pod(client,
                             hosts::render_worker(cluster, *view.seen.spec.backup, task, action.settings, work.images),
                             cluster.name);
  }
  Status operator()(const plan::StopWorker& action) const {
    return hosts::remove_seen(client, kube::kPods, named(view.objects.pods, action.worker));
  }
  Status operator()(const plan::CreateVerification& action) const {
    const api::Metadata& cluster = view.seen.metadata;
    const Status created = client.create(
        hosts::kTasks,
        json::object{
            {"metadata", hosts::owned_metadata(cluster, action.task, hosts::kClusters, cluster)},
            {"spec",
             json::object{{"cluster", cluster.name}, {"verifyBackup", json::object{}}, {"expireAfter", "1h"}}}});
    return created.failed_with(Code::AlreadyExists) ? Status() : created;
  }

  Status operator()(const plan::UpdateTask& action) const {
    return advance_status(client, hosts::kTasks, named(view.objects.tasks, action.task), api::to_json(action.status));
  }
  Status operator()(const plan::RecordRestores& action) const {
    const json::value& secret = named(view.objects.secrets, api::control_secret_name(view.seen.metadata.name));
    const json::object metadata{
        {"resourceVersion", kube::resource_version_of(secret)},
        {"annotations", json::object{{kRestoresAnnotation, json::dump(json::from_strings(action.begun))}}}};
    return hosts::patch_seen(client, kube::kSecrets, secret, {{"metadata", metadata}});
  }

  Status operator()(const plan::DeleteTask& action) const {
    return hosts::remove_seen(client, hosts::kTasks, named(view.objects.tasks, action.task));
  }
};

}  // namespace

Status execute(const plan::Action& action, const Work& work, const Agents& agents) {
  return std::visit(Executor{{work.view, agents}, work}, action);
}

Result<json::value> set_status(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                               json::value status) {
  return set_if_unchanged(client, resource, object, {"/metadata/uid"}, "status", std::move(status));
}

Status advance_status(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                      json::value status) {
  // Setting the version that was seen makes the API server answer Conflict, where a failed test would be Invalid.
  const json::array changes{
      json::object{{"op", "add"}, {"path", "/metadata/resourceVersion"}, {"value", kube::resource_version_of(object)}},
      json::object{{"op", "add"}, {"path", "/status"}, {"value", std::move(status)}}};
  return client.patch(resource, kube::ref_of(object), kube::PatchType::Json, changes, "status");
}

}  // namespace quorate::operate
