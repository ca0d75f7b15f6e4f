#include "hosts/member_pod.h"

#include "api/codec.h"
#include "api/names.h"
#include "hosts/objects.h"
#include "hosts/pod_pieces.h"
#include "lib/base/format.h"

namespace quorate::hosts {
namespace {

using json::array;
using json::object;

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
  const object etcd{{"name", "etcd"},
                    {"securityContext", restricted()},
                    {"resources", parsed(settings.resources)},
                    {"terminationMessagePolicy", "FallbackToLogsOnError"},
                    {"livenessProbe", probe("/livez", api::kProbePort, 10, 6)},
                    {"readinessProbe", probe("/readyz", api::kProbePort, 1, 2)}};
  // A spread constraint on zones would leave nodes without one unscored, so zones go by affinity.
  const object apart{{kPreferred, list(avoid_each_other("kubernetes.io/hostname", 100, selector),
                                       avoid_each_other(kZoneLabel, 50, selector))}};
  object spec = common_spec(settings, images);
  if (!images.priority_class.empty()) spec["priorityClassName"] = images.priority_class;
  spec["affinity"] = object{{"podAntiAffinity", apart}};
  spec["topologySpreadConstraints"] = list(spread_over("kubernetes.io/hostname", selector));
  spec["containers"] = settings.captures ? list(etcd, backup_container()) : list(etcd);
  return {{"metadata", object{}}, {"spec", std::move(spec)}};
}

// Adds to whatever node affinity the template has.
void keep_away(json::value& pod, const api::Avoidance& avoid) {
  const auto not_in = [](const char* key, array values) {
    return object{{"key", key}, {"operator", "NotIn"}, {"values", std::move(values)}};
  };
  const auto add_to = [&](object term) {
    const auto append = [&](const char* list_name, object requirement) {
      if (!term[list_name].is_array()) term[list_name].emplace_array();
      term[list_name].as_array().emplace_back(std::move(requirement));
    };
    // A field takes only one value at a time.
    for (const std::string& node : avoid.nodes) append("matchFields", not_in("metadata.name", list(node)));
    if (!avoid.zones.empty())
      append("matchExpressions", not_in(kZoneLabel, array(avoid.zones.begin(), avoid.zones.end())));
    return term;
  };
  const json::value& present = json::at(pod, "/spec/affinity/nodeAffinity");
  object affinity;
  if (avoid.required) {
    array terms;
    for (const json::value& term : json::items(present, format("/{}/nodeSelectorTerms", kRequired)))
      terms.emplace_back(add_to(term.is_object() ? term.get_object() : object{}));
    if (terms.empty()) terms.emplace_back(add_to({}));
    affinity[kRequired] = object{{"nodeSelectorTerms", std::move(terms)}};
  } else {
    array preferences = json::items(present, format("/{}", kPreferred));
    preferences.emplace_back(object{{"weight", 100}, {"preference", add_to({})}});
    affinity[kPreferred] = std::move(preferences);
  }
  merge(pod, object{{"spec", object{{"affinity", object{{"nodeAffinity", std::move(affinity)}}}}}});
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

  object etcd{
      {"name", "etcd"},
      {"image", etcd_image(settings, images)},
      {"command", list(kAgentPath, "agent")},
      {"args", list("--cluster=" + cluster.namespace_name + "/" + cluster.name, "--member=" + name,
                    "--volume=/var/lib/etcd", "--control-directory=/etc/quorate", "--scratch-directory=/run/quorate")},
      {"ports", list(container_port("client", member.spec.client_port), container_port("peer", member.spec.peer_port),
                     container_port("metrics", api::kMetricsPort), container_port("control", api::kControlPort),
                     container_port("agent", api::kProbePort))},
      {"volumeMounts", list(mount("data", "/var/lib/etcd"), mount("agent", "/opt/quorate", true),
                            mount("control", "/etc/quorate", true), mount("scratch", "/run/quorate"))}};
  array volumes = list(object{{"name", "data"}, {"persistentVolumeClaim", object{{"claimName", member.spec.claim}}}},
                       object{{"name", "agent"}, {"emptyDir", object{}}},
                       object{{"name", "control"}, {"secret", object{{"secretName", name}}}},
                       object{{"name", "scratch"}, {"emptyDir", object{{"medium", "Memory"}}}});
  object backup = capture_container(settings, images);
  mount_stores(settings.store_claims, volumes, {&etcd, &backup});
  return {{"metadata", std::move(metadata)},
          {"spec", object{{"hostname", name},
                          {"subdomain", api::peer_service_name(cluster.name)},
                          {"restartPolicy", "Always"},
                          {"initContainers", list(install_container(settings))},
                          {"containers", settings.captures ? list(etcd, backup) : list(etcd)},
                          {"volumes", volumes}}}};
}

}  // namespace

json::value render_pod(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images) {
  json::value pod = defaults(cluster, member.spec.settings, images);
  json::value wishes = parsed(member.spec.settings.pod_template);
  if (!member.spec.settings.captures)
    drop_containers(wishes, "containers", [](const std::string& name) { return name == "backup"; });
  merge_template(pod, std::move(wishes));
  merge(pod, essentials(cluster, member, images));
  request_resources(pod);
  // Later, its volume says where it may be.
  if (member.spec.avoid && member.spec.volume_id.empty()) keep_away(pod, *member.spec.avoid);
  return pod;
}

}  // namespace quorate::hosts
