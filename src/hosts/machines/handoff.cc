#include "hosts/machines/handoff.h"

#include <algorithm>

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::hosts::machines {
namespace {

using json::object;

constexpr const char* kExternal = "/spec/kubeadmConfigSpec/clusterConfiguration/etcd/external";
constexpr const char* kCredentialsAnnotation = "quorate.dev/etcd-credentials";
// What Quorate last put in spec.rollout.after, which a user may set too.
constexpr const char* kRolloutAnnotation = "quorate.dev/rollout-after";
// On the Cluster, as a JSON list, for a patch of its ClusterClass.
constexpr const char* kEndpointsAnnotation = "quorate.dev/etcd-endpoints";
// As the value of the pause annotation, it leaves that pause for Quorate to release.
constexpr const char* kOwnPause = "quorate";

// Its status may lag, so its Machines are asked too. One that is being deleted still runs an API server.
bool is_settled(const json::value& plane, const json::array& machines) {
  const int64_t count = std::ssize(machines);
  const auto asked = parse_time(kube::annotation_of(plane, kRolloutAnnotation));
  const auto is_old = [&](const json::value& machine) {
    const auto created = parse_time(json::text(machine, "/metadata/creationTimestamp"));
    return kube::is_being_deleted(machine) || (asked && created && *created < *asked);
  };
  return count > 0 &&
         json::integer(plane, "/status/observedGeneration") == json::integer(plane, "/metadata/generation") &&
         json::integer(plane, "/status/replicas") == count &&
         json::integer(plane, "/status/upToDateReplicas") == count && std::ranges::none_of(machines, is_old);
}

// Times are whole seconds. Every present Machine must be older, and the first new one not, or it is rolled again.
Time rollout_time(const json::array& machines, Time now) {
  Time after = std::chrono::floor<std::chrono::seconds>(now);
  for (const json::value& machine : machines) {
    const auto created = parse_time(json::text(machine, "/metadata/creationTimestamp"));
    if (created) after = std::max<Time>(after, *created + 1s);
  }
  return after;
}

}  // namespace

bool has_external_etcd(const json::value& control_plane) { return json::at(control_plane, kExternal).is_object(); }

plan::ControlPlane observe_control_plane(const json::value& control_plane, const json::array& machines) {
  plan::ControlPlane plane{.name = kube::name_of(control_plane),
                           .credentials = kube::annotation_of(control_plane, kCredentialsAnnotation),
                           .paused = json::strings(control_plane, "/metadata/annotations").contains(kPausedAnnotation),
                           .paused_for_quorate = kube::annotation_of(control_plane, kPausedAnnotation) == kOwnPause,
                           .has_machines = !machines.empty(),
                           .initialized = json::flag(control_plane, "/status/initialization/controlPlaneInitialized"),
                           .settled = is_settled(control_plane, machines)};
  for (const json::value& url : json::items(json::at(control_plane, kExternal), "/endpoints")) {
    plane.endpoints.push_back(json::text(url, ""));
  }
  for (const json::value& machine : machines) {
    for (const json::value& entry : json::items(machine, "/status/addresses"))
      plane.addresses[kube::name_of(machine)].push_back(json::text(entry, "/address"));
  }
  return plane;
}

object render_steering(const json::value& control_plane, const json::array& machines,
                       const plan::SteerControlPlane& order, Time now) {
  const plan::ControlPlane plane = observe_control_plane(control_plane, {});
  object annotations;
  object spec;
  if (order.pause && !plane.paused) annotations[kPausedAnnotation] = kOwnPause;
  if (!order.pause && plane.paused_for_quorate) annotations[kPausedAnnotation] = nullptr;
  if (order.endpoints != plane.endpoints || order.credentials != plane.credentials) {
    annotations[kCredentialsAnnotation] = order.credentials;
    const object external{{"endpoints", json::array(order.endpoints.begin(), order.endpoints.end())}};
    spec["kubeadmConfigSpec"] = object{{"clusterConfiguration", object{{"etcd", object{{"external", external}}}}}};
    // New certificates alone would not roll it.
    if (!plane.credentials.empty() || json::integer(control_plane, "/status/replicas") > 0) {
      const std::string after = format_time(rollout_time(machines, now));
      annotations[kRolloutAnnotation] = after;
      spec["rollout"] = object{{"after", after}};
    }
  }
  return {{"metadata", object{{"resourceVersion", kube::resource_version_of(control_plane)},
                              {"annotations", std::move(annotations)}}},
          {"spec", std::move(spec)}};
}

Status steer(const kube::Client& client, const Surroundings& around, const plan::SteerControlPlane& order, Time now) {
  const json::value& control_plane = around.control_plane;
  const auto patch = [&](const object& changes) -> Status {
    return client.patch(kControlPlanes, kube::ref_of(control_plane), kube::PatchType::Merge, changes);
  };
  const plan::ControlPlane plane = observe_control_plane(control_plane, {});
  if (order.endpoints == plane.endpoints ||
      !json::strings(control_plane, "/metadata/labels").contains(kOwnedByClassLabel))
    return patch(render_steering(control_plane, around.servers, order, now));

  // A ClusterClass would undo a change of the endpoints, so it is asked to make one. Until then the control plane
  // rests.
  const std::string endpoints = json::dump(json::array(order.endpoints.begin(), order.endpoints.end()));
  const bool has_asked = kube::annotation_of(around.cluster, kEndpointsAnnotation) == endpoints;
  if (!has_asked || !plane.paused) {
    object changes = render_steering(control_plane, around.servers, {order.endpoints, plane.credentials, true}, now);
    changes["spec"].as_object().erase("kubeadmConfigSpec");
    QUORATE_TRY(patch(changes));
  }
  if (has_asked) {
    return Error{Code::Conflict, "",
                 format("{} has not taken the endpoints: its ClusterClass needs a patch that copies them from the "
                        "Cluster's annotation {}",
                        plane.name, kEndpointsAnnotation)};
  }
  return patch_seen(client, kCapiClusters, around.cluster,
                    {{"metadata", object{{"annotations", object{{kEndpointsAnnotation, endpoints}}}}}});
}

std::vector<json::value> render_kubeadm_secrets(const json::value& capi_cluster, const api::Metadata& cluster,
                                                const json::value& client_secret) {
  SecretData data = read_secret(client_secret);
  const std::string name = kube::name_of(capi_cluster);
  std::vector<json::value> secrets;
  secrets.push_back(render_secret(metadata_under(capi_cluster, cluster, api::kubeadm_ca_secret_name(name)),
                                  {{"tls.crt", data["ca.crt"]}}));
  secrets.push_back(render_secret(metadata_under(capi_cluster, cluster, api::kubeadm_client_secret_name(name)),
                                  {{"tls.crt", data["tls.crt"]}, {"tls.key", data["tls.key"]}}));
  return secrets;
}

}  // namespace quorate::hosts::machines
