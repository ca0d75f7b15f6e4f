#include "hosts/fixtures.h"

#include <algorithm>
#include <sstream>

#include "api/codec.h"
#include "api/names.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "plan/core/settings.h"

namespace quorate::hosts {
namespace {

json::value port(const api::EtcdCluster& cluster, const char* name, int number) {
  const auto& nodes = cluster.spec.hosts.nodes;
  const int target = nodes ? api::port_beside(nodes->client_port, number) : number;
  return json::object{{"name", name}, {"port", number}, {"targetPort", target}, {"protocol", "TCP"}};
}

json::object service(const api::EtcdCluster& cluster, const std::string& name, json::object spec) {
  json::object selector = selector_labels(cluster.metadata.name);
  selector[api::kEpochLabel] = std::to_string(cluster.status.epoch);
  spec["selector"] = std::move(selector);
  return {{"metadata", owned_metadata(cluster.metadata, name, kClusters, cluster.metadata)}, {"spec", std::move(spec)}};
}

// What the client Service and its aliases have in common.
json::object spec_for_clients(const api::EtcdCluster& cluster) {
  const api::ClientService& wanted = cluster.spec.client_service;
  json::array ports(1, port(cluster, "client", api::kClientPort));
  for (const int number : wanted.extra_ports) {
    json::value extra = ports.front();
    merge(extra, json::object{{"name", format("client-{}", number)}, {"port", number}});
    ports.push_back(std::move(extra));
  }
  json::object spec{{"ports", std::move(ports)}};
  if (!wanted.traffic_distribution.empty()) spec["trafficDistribution"] = wanted.traffic_distribution;
  return spec;
}

json::value client_service(const api::EtcdCluster& cluster) {
  const api::ClientService& wanted = cluster.spec.client_service;
  constexpr std::array kTypes{"ClusterIP", "NodePort", "LoadBalancer"};
  json::object spec = spec_for_clients(cluster);
  spec["type"] = kTypes.at(static_cast<size_t>(wanted.type));
  if (wanted.includes_peer_port) spec["ports"].as_array().push_back(port(cluster, "peer", api::kPeerPort));
  json::object rendered = service(cluster, api::client_service_name(cluster.metadata.name), std::move(spec));
  for (const auto& [key, text] : wanted.labels) rendered["metadata"].at("labels").as_object().emplace(key, text);
  json::object& annotations = rendered["metadata"].at("annotations").as_object();
  for (const auto& [key, text] : wanted.annotations) annotations.emplace(key, text);
  // Without it, an annotation or a label that has left the spec would not look like a difference.
  const std::string labels = wanted.labels.empty() ? "" : json::dump(json::from_strings(wanted.labels));
  annotations["quorate.dev/annotations"] =
      plan::fingerprint(json::dump(json::from_strings(wanted.annotations)) + labels);
  return rendered;
}

}  // namespace

std::vector<json::value> render_services(const api::EtcdCluster& cluster, bool excludes) {
  json::array ports;
  ports.push_back(port(cluster, "client", api::kClientPort));
  ports.push_back(port(cluster, "peer", api::kPeerPort));
  ports.push_back(port(cluster, "metrics", api::kMetricsPort));
  std::vector<json::value> services;
  services.push_back(client_service(cluster));
  // Members must find each other before any of them can be ready.
  services.emplace_back(service(cluster, api::peer_service_name(cluster.metadata.name),
                                {{"clusterIP", "None"}, {"publishNotReadyAddresses", true}, {"ports", ports}}));
  for (const std::string& alias : cluster.spec.client_service.aliases) {
    if (std::ranges::count(services, alias, kube::name_of) == 0)
      services.emplace_back(service(cluster, alias, spec_for_clients(cluster)));
  }
  for (json::value& rendered : services) {
    if (excludes && kube::name_of(rendered) != api::peer_service_name(cluster.metadata.name))
      rendered.at("spec").at("selector").as_object()[api::kClientServiceLabel] = api::kIncluded;
  }
  return services;
}

json::value taken_over(json::value service, const json::value& wanted) {
  json::object& spec = service.at("spec").as_object();
  for (const char* setting : kOptionalServiceSettings) spec.erase(setting);
  const json::array former_ports = json::items(service, "/spec/ports");
  for (const auto& entry : wanted.at("spec").as_object()) spec[entry.key()] = entry.value();
  // Clients outside may come by a node's port.
  for (json::value& next : spec["ports"].as_array()) {
    for (const json::value& former : former_ports) {
      if (json::at(former, "/port") == next.at("port") && json::integer(former, "/nodePort") != 0)
        next.as_object()["nodePort"] = former.at("nodePort");
    }
  }
  // Its earlier owner must not find it by its labels, or take it along when it goes.
  json::object& metadata = service.at("metadata").as_object();
  for (const char* part : {"labels", "ownerReferences", "managedFields"}) metadata.erase(part);
  merge(service.at("metadata"), wanted.at("metadata"));
  metadata["annotations"].as_object()["helm.sh/resource-policy"] = "keep";
  return service;
}

json::value render_network_policy(const api::EtcdCluster& cluster, const std::string& operator_namespace) {
  if (!cluster.spec.network_policy) return nullptr;
  const auto matching = [](json::object labels) { return json::object{{"matchLabels", std::move(labels)}}; };
  json::array rules;
  const auto allow = [&](int number, json::array from) {
    json::object rule;
    rule["ports"].emplace_array().emplace_back(json::object{{"port", number}, {"protocol", "TCP"}});
    if (!from.empty()) rule["from"] = std::move(from);
    rules.emplace_back(std::move(rule));
  };
  const json::object members{{"podSelector", matching(selector_labels(cluster.metadata.name))}};

  json::array clients(1, members);
  for (const api::Opaque& client : cluster.spec.network_policy->clients) {
    if (auto peer = json::parse(client.text)) clients.push_back(*std::move(peer));
  }
  if (clients.size() == 1) clients.emplace_back(json::object{{"podSelector", json::object{}}});
  allow(api::kClientPort, std::move(clients));
  // Nothing says where a source's members are, or those of the cluster that this one moves to.
  allow(api::kPeerPort, json::array(cluster.status.migration || !cluster.status.moving_to.empty() ? 0 : 1, members));
  allow(api::kControlPort,
        json::array(1,
                    json::object{{"namespaceSelector", matching({{"kubernetes.io/metadata.name", operator_namespace}})},
                                 {"podSelector", matching({{"app.kubernetes.io/name", "quorate"}})}}));
  allow(api::kMetricsPort, {});
  allow(api::kProbePort, {});

  json::object metadata = owned_metadata(cluster.metadata, cluster.metadata.name, kClusters, cluster.metadata);
  // Without it, a rule that has become narrower would not look like a difference.
  metadata["annotations"].as_object()["quorate.dev/rules"] = plan::fingerprint(json::dump(rules));
  return json::object{{"metadata", std::move(metadata)},
                      {"spec", json::object{{"podSelector", members.at("podSelector")},
                                            {"policyTypes", json::array(1, "Ingress")},
                                            {"ingress", std::move(rules)}}}};
}

json::value render_budget(const api::Metadata& cluster, int min_available) {
  return json::object{
      {"metadata", owned_metadata(cluster, cluster.name, kClusters, cluster)},
      {"spec", json::object{{"minAvailable", min_available},
                            {"unhealthyPodEvictionPolicy", "AlwaysAllow"},
                            {"selector", json::object{{"matchLabels", selector_labels(cluster.name)}}}}}};
}

json::value render_endpoints(const api::Metadata& cluster, const std::vector<std::string>& urls) {
  return json::object{{"metadata", owned_metadata(cluster, api::endpoints_name(cluster.name), kClusters, cluster)},
                      {"data", json::object{{"endpoints", join(urls, ",")}}}};
}

std::vector<std::string> observe_endpoints(const api::Metadata& cluster, const json::value& config_map) {
  std::vector<std::string> urls;
  if (controller_uid(config_map) != cluster.uid) return urls;
  std::istringstream text(json::text(config_map, "/data/endpoints"));
  for (std::string url; std::getline(text, url, ',');) urls.push_back(url);
  return urls;
}

bool is_current(const json::value& actual, const json::value& wanted) {
  return contains(actual, wanted) && json::at(actual, "/spec/selector") == json::at(wanted, "/spec/selector") &&
         surplus_settings(actual, wanted).empty();
}

std::optional<int> observe_budget(const api::Metadata& cluster, const json::value& budget) {
  const auto min_available = static_cast<int>(json::integer(budget, "/spec/minAvailable"));
  if (!is_current(budget, render_budget(cluster, min_available))) return std::nullopt;
  return min_available;
}

}  // namespace quorate::hosts
