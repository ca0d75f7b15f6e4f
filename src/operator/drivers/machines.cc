#include <algorithm>

#include "api/names.h"
#include "hosts/machines/bootstrap.h"
#include "hosts/machines/change.h"
#include "hosts/machines/handoff.h"
#include "hosts/machines/observe.h"
#include "lib/base/format.h"
#include "operator/drivers/driver.h"
#include "operator/drivers/reader.h"
#include "plan/hosts/machine_facts.h"

namespace quorate::operate {
namespace {

namespace machines = hosts::machines;
using Flaw = std::optional<plan::Problem>;

const api::MachinesHost& host_of(const View& view) { return *view.seen.spec.hosts.machines; }

std::string labelled_for_cluster(const View& view, const std::string& also) {
  return format("{}={},{}", hosts::kClusterNameLabel, host_of(view).cluster_name, also);
}

Flaw absence_of_cluster(const View& view, Reader& reader) {
  if (reader.labels_of(kube::kDefinitions, {"", "clusters.cluster.x-k8s.io"}).is_null()) {
    return {{"ClusterAPIMissing", "Cluster API is not installed: there is no CRD clusters.cluster.x-k8s.io"}};
  }
  return {{"ClusterMissing",
           format("there is no Cluster {} of cluster.x-k8s.io/v1beta2 in this namespace", host_of(view).cluster_name)}};
}

Flaw flaw_of_template(View& view, Reader& reader, hosts::Lookups& lookups) {
  if (reader.labels_of(kube::kDefinitions, {"", "machines.cluster.x-k8s.io"}).is_null()) {
    return {{"ClusterAPIMissing", "Cluster API is not whole: there is no CRD machines.cluster.x-k8s.io"}};
  }
  const api::MachineRecipe recipe = *plan::target_of(view.seen, view.now).settings.machine;
  if (std::string objection = machines::objection_to_format(recipe); !objection.empty())
    return {{"FormatRefused", std::move(objection)}};
  const api::ObjectRef& source = recipe.infrastructure_ref;
  const auto missing = [](std::string message) { return plan::Problem{"TemplateMissing", std::move(message)}; };
  for (const auto& wanted : {machines::kind_made_from(source), machines::ProviderKind(source.api_group, source.kind)}) {
    const auto kind = machines::resolve(wanted, lookups, view.now, 60s);
    if (!kind) return missing(kind.error().message());
    if (kind->version.empty()) {
      return missing(
          format("the provider of {} is not installed: there is no CRD {} with the label "
                 "cluster.x-k8s.io/v1beta2 or v1beta1",
                 source.kind, kind->definition_name()));
    }
    if (kind->kind != source.kind) continue;
    const auto found = lookups.labels_of(kind->resource(), reader.here(source.name), view.now, 10s);
    if (found.failed_with(Code::Forbidden)) {
      return missing(format("Quorate may not read a {}: add {} to the chart's hosts.machines.infrastructureGroups",
                            source.kind, source.api_group));
    }
    if (!found) return missing(found.error().message());
    if (found->is_null()) return missing(format("there is no {} {} in this namespace", source.kind, source.name));
  }
  return std::nullopt;
}

// The one that has come furthest keeps the Cluster, and else the oldest.
Flaw rivalry(const View& view, Reader& reader) {
  const auto claim = [](const json::value& it) {
    return std::tuple(!json::flag(it, "/status/bootstrapped"), json::items(it, "/status/memberRefs").empty(),
                      json::text(it, "/metadata/creationTimestamp"), kube::name_of(it));
  };
  const std::string& name = host_of(view).cluster_name;
  const json::value all = reader.list(hosts::kClusters, "");
  for (const json::value& other : json::items(all, "")) {
    const bool is_rival =
        kube::uid_of(other) != view.seen.metadata.uid && json::text(other, "/spec/hosts/machines/clusterName") == name;
    if (!is_rival || claim(view.objects.cluster) < claim(other)) continue;
    return {{"ClusterTaken", format("the EtcdCluster {} already serves the Cluster {}", kube::name_of(other), name)}};
  }
  for (const std::string& secret : {api::kubeadm_ca_secret_name(name), api::kubeadm_client_secret_name(name)}) {
    const json::value found = reader.get(kube::kSecrets, reader.here(secret));
    if (found.is_null() || hosts::belongs_to(found, view.seen.metadata.name)) continue;
    return {
        {"ClusterTaken", format("the Cluster {} has another etcd already, since there is a Secret {}", name, secret)}};
  }
  return std::nullopt;
}

Flaw observe_control_plane(View& view, Reader& reader) {
  const plan::Observation& seen = view.seen;
  const json::value& of_cluster = json::at(view.around.cluster, "/spec/controlPlaneRef");
  const bool is_kubeadms = json::text(of_cluster, "/kind") == hosts::kControlPlanes.kind;
  const auto& given = host_of(view).control_plane_ref;
  if (!given && !is_kubeadms) return std::nullopt;
  const std::string name = given ? given->name : json::text(of_cluster, "/name");
  if (!of_cluster.is_null() && (!is_kubeadms || json::text(of_cluster, "/name") != name)) {
    return {{"ControlPlaneMissing", format("controlPlaneRef names {}, and the Cluster's control plane is the {} {}",
                                           name, json::text(of_cluster, "/kind"), json::text(of_cluster, "/name"))}};
  }
  const json::value& plane = view.around.control_plane = reader.get(hosts::kControlPlanes, reader.here(name));
  if (plane.is_null()) {
    return {{"ControlPlaneMissing", format("there is no KubeadmControlPlane {} in this namespace", name)}};
  }
  if (!machines::has_external_etcd(plane)) {
    return {
        {"LocalEtcd", format("the KubeadmControlPlane {} is set up for local etcd, and Cluster API lets none change: "
                             "recreate it with clusterConfiguration.etcd.external",
                             name)}};
  }
  const json::value servers = reader.list(hosts::kMachines, labelled_for_cluster(view, hosts::kControlPlaneLabel));
  view.around.servers = json::items(servers, "");
  view.seen.capi_cluster.control_plane = machines::observe_control_plane(plane, view.around.servers);
  const bool is_new = !seen.status.bootstrapped && view.around.machines.empty() && seen.members.empty();
  if (is_new && seen.capi_cluster.control_plane->initialized && !seen.spec.bootstrap.from_backup &&
      !seen.spec.bootstrap.empty) {
    return {
        {"ControlPlaneRunning", format("the KubeadmControlPlane {} has run on another etcd, and would lose all that it "
                                       "stored there: say in spec.bootstrap where the data is to come from",
                                       name)}};
  }
  return std::nullopt;
}

void observe_own_machines(View& view, Reader& reader) {
  plan::Observation& seen = view.seen;
  json::array& all = view.around.machines;
  all = json::items(reader.list(hosts::kMachines, api::cluster_selector(seen.metadata.name)), "");
  for (plan::Member& member : seen.members) {
    machines::Parts& parts = view.machine_parts[member.name] = {objects_of(view, member)};
    const auto* const found = std::ranges::find(all, member.name, kube::name_of);
    // One that has lost its labels must not be taken for gone.
    parts.machine = found != all.end() ? *found : reader.get(hosts::kMachines, reader.here(member.name));
    if (!hosts::belongs_to(parts.machine, seen.metadata.name)) parts.machine = nullptr;
    member.host = machines::observe(parts, host_of(view));
  }
  for (const json::value& machine : all) {
    const bool is_let_go = kube::is_being_deleted(machine) && kube::annotation_of(machine, machines::kHook).empty();
    if (json::text(machine, "/spec/clusterName") != host_of(view).cluster_name) {
      seen.obstacle = format("the Machine {} is of an earlier EtcdCluster of this name, for the Cluster {}",
                             kube::name_of(machine), json::text(machine, "/spec/clusterName"));
    }
    observe_volume(view, machine, is_let_go);
  }
}

// Only what does not answer is worth the read. An object that cannot be read is never taken for one that is gone, and
// neither is one whose version has just ceased to be served.
void look_at_infrastructure(machines::Parts& parts, hosts::Lookups& lookups, Time now, Duration max_age) {
  const api::ObjectRef& source = parts.own.member.spec.settings.machine->infrastructure_ref;
  const auto kind = machines::resolve(machines::kind_made_from(source), lookups, now, max_age);
  if (!kind || kind->version.empty()) return;
  const auto found =
      lookups.get(kind->resource(), {parts.own.cluster.namespace_name, parts.own.member.metadata.name}, now, max_age);
  if (!found) return;
  parts.has_infrastructure = !found->is_null();
  parts.infrastructure_is_going = kube::is_being_deleted(*found);
  parts.infrastructure_problem = machines::last_error_of(*found);
  parts.infrastructure_addresses = json::items(*found, "/status/addresses");
}

void observe_machines(View& view, hosts::Lookups& lookups, Freshness freshness) {
  plan::Observation& seen = view.seen;

  Reader reader(view, lookups, freshness);
  observe_own_machines(view, reader);
  view.around.cluster = reader.get(hosts::kCapiClusters, reader.here(host_of(view).cluster_name));
  plan::CapiCluster& capi_cluster = seen.capi_cluster = machines::observe_capi_cluster(view.around.cluster);
  if (!capi_cluster.exists) return void(capi_cluster.flaw = absence_of_cluster(view, reader));

  capi_cluster.flaw = observe_control_plane(view, reader);
  if (!seen.status.bootstrapped) {
    if (Flaw rival = rivalry(view, reader)) {
      capi_cluster.flaw = std::move(rival);
      capi_cluster.control_plane.reset();
    }
  }
  if (!capi_cluster.flaw) capi_cluster.flaw = flaw_of_template(view, reader, lookups);
  if (capi_cluster.deleting) {
    const std::string others = format("!{},{}!=quorate", hosts::kControlPlaneLabel, api::kManagedByLabel);
    capi_cluster.workers =
        static_cast<int>(json::items(reader.list(hosts::kMachines, labelled_for_cluster(view, others)), "").size());
  }
  const json::value& source = named(view.objects.secrets, api::client_secret_name(seen.metadata.name));
  capi_cluster.secrets_current = std::ranges::all_of(
      machines::render_kubeadm_secrets(view.around.cluster, seen.metadata, source),
      [&](const json::value& it) { return hosts::contains(named(view.objects.secrets, kube::name_of(it)), it); });
}

class MachinesDriver final : public Driver {
 public:
  void observe(View& view, Memory& memory, Freshness freshness) const override {
    observe_machines(view, memory.lookups, freshness);
  }
  // Its certificates are made for the address that is recorded.
  [[nodiscard]] std::string agent_address(const View&, const plan::Member& member) const override {
    return member.host.address.empty() || member.spec.address.empty() ? member.spec.address : member.host.address;
  }
  void add_reports(View& view, Memory& memory, Freshness freshness) const override {
    for (plan::Member& member : view.seen.members) {
      machines::Parts& parts = view.machine_parts.at(member.name);
      if (!member.report) {
        look_at_infrastructure(parts, memory.lookups, view.now, max_age_for(freshness));
        member.host = machines::observe(parts, host_of(view));
      }
      plan::judge_by_agent(member, view.now);
    }
  }

  [[nodiscard]] Status provide(const Work& work, const plan::ProvideHost& action) const override {
    return changer(work).provide(work.view.machine_parts.at(action.member), host_of(work.view), work.images);
  }
  // A Machine runs until it is released.
  [[nodiscard]] Status stop(const Work&, const plan::StopHost& action) const override { return unsupported(action); }
  [[nodiscard]] Status release(const Work& work, const plan::ReleaseMember& action) const override {
    return changer(work).release(work.view.machine_parts.at(action.member), action.set_aside);
  }
  [[nodiscard]] Status execute_own(const Work& work, const plan::Action& action) const override {
    const View& view = work.view;
    if (const auto* order = std::get_if<plan::SteerControlPlane>(&action))
      return machines::steer(work.client, view.around, *order, view.now);
    if (!std::holds_alternative<plan::PublishKubeadmSecrets>(action)) return unsupported(action);
    const json::value& source = named(view.objects.secrets, api::client_secret_name(view.seen.metadata.name));
    for (const json::value& secret : machines::render_kubeadm_secrets(view.around.cluster, view.seen.metadata, source))
      QUORATE_TRY(hosts::apply_own(work.client, kube::kSecrets, secret));
    return {};
  }
  [[nodiscard]] Status let_go(const Work& work) const override {
    const plan::Observation& seen = work.view.seen;
    QUORATE_TRY(changer(work).unhook_all(seen.spec.deletion_policy == api::DeletionPolicy::Retain));
    // One that never had its endpoints stays paused, for the next EtcdCluster, unless that would hold up its deletion.
    const auto& plane = seen.capi_cluster.control_plane;
    if (!plane || !plane->paused_for_quorate || (plane->credentials.empty() && !seen.capi_cluster.deleting)) return {};
    return execute_own(work, plan::SteerControlPlane{plane->endpoints, plane->credentials});
  }
  [[nodiscard]] Status purge(const Work& work) const override {
    QUORATE_TRY(changer(work).delete_all());
    for (const json::value& secret : work.view.objects.secrets) {
      if (!kube::label_of(secret, hosts::kClusterNameLabel).empty())
        QUORATE_TRY(hosts::remove_seen(work.client, kube::kSecrets, secret));
    }
    return {};
  }

 private:
  static machines::Changer changer(const Work& work) {
    return {work.client, work.view.seen.metadata, work.view.around};
  }
};

}  // namespace

const Driver& machines_driver() {
  static const MachinesDriver driver;
  return driver;
}

}  // namespace quorate::operate
