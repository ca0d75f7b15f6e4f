#include "operator/execute.h"

#include <algorithm>

#include "api/codec.h"
#include "api/names.h"
#include "hosts/fixtures.h"
#include "hosts/machines/change.h"
#include "hosts/machines/handoff.h"
#include "hosts/nodes/change.h"
#include "hosts/pods/change.h"
#include "hosts/worker.h"
#include "operator/accounts.h"
#include "operator/agent_calls.h"
#include "operator/certificates.h"
#include "operator/services.h"

namespace quorate::operate {
namespace {

namespace pods = hosts::pods;

// Sets one field if those of the metadata in `unchanged` are as they were seen.
Status set_if_unchanged(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                        std::initializer_list<const char*> unchanged, const std::string& field, json::value content) {
  json::array changes;
  for (const char* path : unchanged) {
    changes.emplace_back(json::object{{"op", "test"}, {"path", path}, {"value", json::at(object, path)}});
  }
  changes.emplace_back(json::object{{"op", "add"}, {"path", "/" + field}, {"value", std::move(content)}});
  return client.patch(resource, kube::ref_of(object), kube::PatchType::Json, changes, field == "status" ? field : "");
}

struct Executor : AgentCalls {
  const kube::Client& client;
  const hosts::Images& images;

  using AgentCalls::operator();

  [[nodiscard]] const pods::Parts& parts(const std::string& member) const { return view.parts.at(member); }

  [[nodiscard]] hosts::nodes::Changer nodes() const { return {client, view.cluster(), images}; }
  // Null for a member in a Pod.
  [[nodiscard]] const hosts::nodes::Parts* on_node(const std::string& member) const {
    const auto found = view.node_parts.find(member);
    return found == view.node_parts.end() ? nullptr : &found->second;
  }
  [[nodiscard]] hosts::machines::Changer machines() const { return {client, view.seen.metadata, view.around}; }
  [[nodiscard]] bool on_machines() const { return view.seen.spec.hosts.machines.has_value(); }
  [[nodiscard]] const json::value& surveyor_of(const std::string& node) const {
    return named(view.objects.pods, hosts::nodes::surveyor_name(view.seen.metadata.name, node));
  }

  Status operator()(const plan::SetFinalizer& action) const {
    // With no operator for them, hooks would hold their Machines for good.
    for (const auto& [name, hooked] : view.node_parts) {
      if (!action.present) QUORATE_TRY(nodes().unhook(hooked));
    }
    if (!action.present && on_machines()) {
      QUORATE_TRY(machines().unhook_all(view.seen.spec.deletion_policy == api::DeletionPolicy::Retain));
      // One that never had its endpoints stays paused, for the next EtcdCluster, unless that would hold up its
      // deletion.
      const auto& plane = view.seen.capi_cluster.control_plane;
      if (plane && plane->paused_for_quorate && (!plane->credentials.empty() || view.seen.capi_cluster.deleting)) {
        QUORATE_TRY((*this)(plan::SteerControlPlane{plane->endpoints, plane->credentials}));
      }
    }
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
    if (on_machines()) {
      QUORATE_TRY(machines().delete_all());
      for (const json::value& secret : view.objects.secrets) {
        if (!kube::label_of(secret, hosts::kClusterNameLabel).empty())
          QUORATE_TRY(hosts::remove_seen(client, kube::kSecrets, secret));
      }
    }
    for (const json::value& claim : view.objects.claims) QUORATE_TRY(hosts::remove_seen(client, kube::kClaims, claim));
    const std::string& cluster = view.seen.metadata.name;
    for (const std::string& name : {api::control_secret_name(cluster), api::keyring_name(cluster, api::Side::Client),
                                    api::keyring_name(cluster, api::Side::Peer)}) {
      QUORATE_TRY(hosts::remove_seen(client, kube::kSecrets, named(view.objects.secrets, name)));
    }
    return {};
  }

  Status operator()(const plan::CreateMember& action) const {
    return client.create(hosts::kMembers, pods::render_member(view.seen.metadata, action.member, action.spec));
  }
  Status operator()(const plan::UpdateMember& action) const {
    return set_if_unchanged(client, hosts::kMembers, parts(action.member).member_object,
                            {"/metadata/uid", "/metadata/generation"}, "spec", api::to_json(action.spec));
  }
  Status operator()(const plan::ReleaseMember& action) const {
    if (const auto* there = on_node(action.member)) return nodes().release(*there, action.set_aside);
    if (on_machines()) return machines().release(view.machine_parts.at(action.member), action.set_aside);
    return pods::release(client, parts(action.member), action.set_aside);
  }

  Status operator()(const plan::ProvideHost& action) const {
    if (const auto* there = on_node(action.member)) {
      const auto member = std::ranges::find(view.seen.members, action.member, &plan::Member::name);
      return nodes().provide(*there, member->report.has_value(), view.now);
    }
    if (on_machines())
      return machines().provide(view.machine_parts.at(action.member), *view.seen.spec.hosts.machines, images);
    return pods::provide(client, parts(action.member), images, action.start);
  }
  Status operator()(const plan::AdjustHost& action) const { return pods::adjust(client, parts(action.member), images); }
  Status operator()(const plan::StopHost& action) const {
    if (const auto* there = on_node(action.member)) return nodes().replace(*there);
    return pods::stop(client, parts(action.member));
  }
  Status operator()(const plan::GrowVolume& action) const {
    return pods::grow(client, parts(action.member), action.size);
  }

  Status operator()(const plan::MakeControlCa& /*action*/) const { return make_control_ca(client, view); }
  Status operator()(const plan::AddAuthority& action) const { return add_authority(client, view, action); }
  Status operator()(const plan::DropOldAuthorities& action) const {
    return drop_old_authorities(client, view, action.side);
  }
  Status operator()(const plan::PublishClientSecret& action) const {
    return publish_client_secret(client, view, action.authority);
  }

  Status operator()(const plan::SyncRootSecret& /*action*/) const { return sync_root_secret(client, view); }
  Status operator()(const plan::PublishUserSecret& action) const { return publish_user_secret(client, view, action); }
  Status operator()(const plan::UpdateUser& action) const {
    return set_status(client, hosts::kUsers, named(view.objects.users, action.user), api::to_json(action.status));
  }

  Status operator()(const plan::SyncServices& /*action*/) const { return sync_services(client, view); }
  Status operator()(const plan::TakeOverService& action) const {
    return take_over_service(client, view, action.service);
  }
  Status operator()(const plan::SyncBudget& action) const {
    return hosts::apply_own(client, kube::kBudgets, hosts::render_budget(view.seen.metadata, action.min_available));
  }

  Status operator()(const plan::SurveyNode& action) const {
    return nodes().survey(*std::ranges::find(view.seen.nodes, action.node, &plan::Node::name),
                          surveyor_of(action.node));
  }
  Status operator()(const plan::ForgetSurvey& action) const {
    return client.remove(kube::kPods, kube::ref_of(surveyor_of(action.node)),
                         {.uid = kube::uid_of(surveyor_of(action.node)), .grace_seconds = 0});
  }
  Status operator()(const plan::PublishEndpoints& action) const {
    return hosts::apply_own(client, kube::kConfigMaps, hosts::render_endpoints(view.seen.metadata, action.urls));
  }

  Status operator()(const plan::PublishKubeadmSecrets& /*action*/) const {
    const json::value& source = named(view.objects.secrets, api::client_secret_name(view.seen.metadata.name));
    for (const json::value& secret :
         hosts::machines::render_kubeadm_secrets(view.around.cluster, view.seen.metadata, source)) {
      QUORATE_TRY(hosts::apply_own(client, kube::kSecrets, secret));
    }
    return {};
  }
  Status operator()(const plan::SteerControlPlane& action) const {
    const json::value& plane = view.around.control_plane;
    return client.patch(hosts::kControlPlanes, kube::ref_of(plane), kube::PatchType::Merge,
                        hosts::machines::render_steering(plane, view.around.servers, action, view.now));
  }

  Status operator()(const plan::StartWorker& action) const {
    const api::EtcdTask task = api::read_task(named(view.objects.tasks, action.task));
    return client.create(
        kube::kPods, hosts::render_worker(view.seen.metadata, *view.seen.spec.backup, task, action.settings, images));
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
    return set_status(client, hosts::kTasks, named(view.objects.tasks, action.task), api::to_json(action.status));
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

Status execute(const plan::Action& action, const kube::Client& client, const View& view, const Agents& agents,
               const hosts::Images& images) {
  return std::visit(Executor{{view, agents}, client, images}, action);
}

Status set_status(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                  json::value status) {
  return set_if_unchanged(client, resource, object, {"/metadata/uid"}, "status", std::move(status));
}

}  // namespace quorate::operate
