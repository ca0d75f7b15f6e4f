#include "hosts/member_pod.h"

#include "api/codec.h"
#include "api/names.h"
#include "hosts/objects.h"

namespace quorate::hosts {
namespace {

using json::array;
using json::object;

constexpr int kUser = 65532;
constexpr const char* kAgentPath = "/opt/quorate/quorate";

template <typename... Items>
array list(Items&&... items) {
  array made;
  (made.emplace_back(std::forward<Items>(items)), ...);
  return made;
}

json::value parsed(const api::Opaque& opaque) {
  auto document = json::parse(opaque.text);
  return document ? std::move(*document) : object{};
}

object restricted() {
  return {{"allowPrivilegeEscalation", false},
          {"readOnlyRootFilesystem", true},
          {"capabilities", object{{"drop", list("ALL")}}}};
}

object probe(const char* path, int period, int failures) {
  return {{"httpGet", object{{"path", path}, {"port", api::kProbePort}}},
          {"periodSeconds", period},
          {"timeoutSeconds", 3},
          {"failureThreshold", failures}};
}

object spread_over(const char* topology, const object& selector) {
  return {
      {"topologyKey", topology}, {"maxSkew", 1}, {"whenUnsatisfiable", "ScheduleAnyway"}, {"labelSelector", selector}};
}

object avoid_each_other(const char* topology, int weight, const object& selector) {
  return {{"weight", weight}, {"podAffinityTerm", object{{"topologyKey", topology}, {"labelSelector", selector}}}};
}

// What a template may override.
object defaults(const api::Metadata& cluster, const api::Settings& settings, const Images& images) {
  const object selector{{"matchLabels", selector_labels(cluster.name)}};
  const object install{
      {"name", "install-agent"}, {"securityContext", restricted()}, {"resources", parsed(settings.resources)}};
  const object etcd{{"name", "etcd"},
                    {"securityContext", restricted()},
                    {"resources", parsed(settings.resources)},
                    {"terminationMessagePolicy", "FallbackToLogsOnError"},
                    {"livenessProbe", probe("/livez", 10, 6)},
                    {"readinessProbe", probe("/readyz", 1, 2)}};
  // A spread constraint on zones would leave nodes without one unscored, so zones go by affinity.
  const object apart{{"preferredDuringSchedulingIgnoredDuringExecution",
                      list(avoid_each_other("kubernetes.io/hostname", 100, selector),
                           avoid_each_other("topology.kubernetes.io/zone", 50, selector))}};
  object spec{{"automountServiceAccountToken", false},
              {"enableServiceLinks", false},
              {"securityContext", object{{"runAsNonRoot", true},
                                         {"runAsUser", kUser},
                                         {"runAsGroup", kUser},
                                         {"fsGroup", kUser},
                                         {"fsGroupChangePolicy", "OnRootMismatch"},
                                         {"seccompProfile", object{{"type", "RuntimeDefault"}}}}},
              {"affinity", object{{"podAntiAffinity", apart}}},
              {"topologySpreadConstraints", list(spread_over("kubernetes.io/hostname", selector))},
              {"initContainers", list(install)},
              {"containers", list(etcd)}};
  if (!images.pull_secrets.empty()) {
    array& secrets = spec["imagePullSecrets"].emplace_array();
    for (const std::string& name : images.pull_secrets) secrets.emplace_back(object{{"name", name}});
  }
  return {{"metadata", object{}}, {"spec", std::move(spec)}};
}

object mount(const char* name, const char* path, bool read_only = false) {
  return {{"name", name}, {"mountPath", path}, {"readOnly", read_only}};
}

object container_port(const char* name, int number) { return {{"name", name}, {"containerPort", number}}; }

// What it may not.
object essentials(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images) {
  const std::string& name = member.metadata.name;
  const api::Settings& settings = member.spec.settings;
  object metadata = owned_metadata(cluster, name, kMembers, member.metadata);
  metadata["labels"].as_object()[api::kEpochLabel] = std::to_string(member.spec.epoch);
  metadata["labels"].as_object()["app.kubernetes.io/version"] = settings.version.text();
  metadata["annotations"].as_object()[kSettingsAnnotation] =
      json::canonical(api::to_json(static_cast<const api::HostSettings&>(settings)));
  metadata["annotations"].as_object()["kubectl.kubernetes.io/default-container"] = "etcd";

  const object install{{"name", "install-agent"},
                       {"image", settings.agent_image},
                       {"command", list("/quorate", "install", kAgentPath)},
                       {"volumeMounts", list(mount("agent", "/opt/quorate"))}};
  const object etcd{
      {"name", "etcd"},
      {"image", settings.image.empty() ? images.etcd_repository + ":v" + settings.version.text() : settings.image},
      {"command", list(kAgentPath, "agent")},
      {"args", list("--cluster=" + cluster.namespace_name + "/" + cluster.name, "--member=" + name,
                    "--volume=/var/lib/etcd", "--control-directory=/etc/quorate", "--scratch-directory=/run/quorate")},
      {"ports", list(container_port("client", member.spec.client_port), container_port("peer", member.spec.peer_port),
                     container_port("metrics", api::kMetricsPort), container_port("control", api::kControlPort))},
      {"volumeMounts", list(mount("data", "/var/lib/etcd"), mount("agent", "/opt/quorate", true),
                            mount("control", "/etc/quorate", true), mount("scratch", "/run/quorate"))}};
  const array volumes =
      list(object{{"name", "data"}, {"persistentVolumeClaim", object{{"claimName", member.spec.claim}}}},
           object{{"name", "agent"}, {"emptyDir", object{}}},
           object{{"name", "control"}, {"secret", object{{"secretName", name}}}},
           object{{"name", "scratch"}, {"emptyDir", object{{"medium", "Memory"}}}});
  return {{"metadata", std::move(metadata)},
          {"spec", object{{"hostname", name},
                          {"subdomain", api::peer_service_name(cluster.name)},
                          {"restartPolicy", "Always"},
                          {"initContainers", list(install)},
                          {"containers", list(etcd)},
                          {"volumes", volumes}}}};
}

}  // namespace

json::value render_pod(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images) {
  json::value pod = defaults(cluster, member.spec.settings, images);
  json::value wishes = parsed(member.spec.settings.pod_template);
  // An empty list would replace Quorate's containers.
  if (json::at(wishes, "/spec").is_object()) {
    for (const char* key : {"containers", "initContainers"}) {
      if (json::items(wishes, std::string("/spec/") + key).empty()) wishes.at("spec").as_object().erase(key);
    }
  }
  merge(pod, wishes);
  merge(pod, essentials(cluster, member, images));
  return pod;
}

}  // namespace quorate::hosts
