#include "hosts/machines/objects.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <sstream>

#include "lib/base/format.h"

namespace quorate::hosts::machines {
namespace {

using json::object;

constexpr const char* kWatchFilterLabel = "cluster.x-k8s.io/watch-filter";

// As Kubernetes orders them: v1 comes after v2beta1, and that after v1beta2 and v3alpha1.
std::tuple<int, int, int> rank_of(const std::string& version) {
  std::istringstream text(version.substr(std::min<size_t>(1, version.size())));
  int major = 0;
  std::string rest;
  text >> major >> rest;
  if (rest.empty()) return {2, major, 0};
  int minor = 0;
  std::istringstream(rest.substr(std::min(rest.find_first_of("0123456789"), rest.size()))) >> minor;
  return {rest.starts_with("beta") ? 1 : 0, major, minor};
}

}  // namespace

ProviderKind::ProviderKind(std::string api_group, std::string name)
    : group(std::move(api_group)), kind(std::move(name)), plural(boost::algorithm::to_lower_copy(kind)) {
  plural += plural.ends_with('s') ? "es" : "s";
}

void ProviderKind::choose_version(const json::value& labels) {
  std::map<std::string, std::string> contracts = json::strings(labels, "");
  std::string listed = contracts["cluster.x-k8s.io/v1beta2"];
  if (listed.empty()) listed = contracts["cluster.x-k8s.io/v1beta1"];
  std::istringstream versions(listed);
  for (std::string candidate; std::getline(versions, candidate, '_');) {
    if (version.empty() || rank_of(candidate) > rank_of(version)) version = candidate;
  }
}

ProviderKind kind_made_from(const api::ObjectRef& machine_template) {
  return {machine_template.api_group, machine_template.kind.substr(0, machine_template.kind.rfind("Template"))};
}

object metadata_under(const json::value& capi_cluster, const api::Metadata& cluster, const std::string& name) {
  object metadata = lasting_metadata(cluster, name);
  object& labels = metadata["labels"].as_object();
  labels[kClusterNameLabel] = kube::name_of(capi_cluster);
  // Controllers that were started with a filter ignore whatever lacks it.
  if (const std::string filter = kube::label_of(capi_cluster, kWatchFilterLabel); !filter.empty()) {
    labels[kWatchFilterLabel] = filter;
  }
  metadata["ownerReferences"].emplace_array().emplace_back(object{{"apiVersion", kCapiClusters.api_version()},
                                                                  {"kind", kCapiClusters.kind},
                                                                  {"name", kube::name_of(capi_cluster)},
                                                                  {"uid", kube::uid_of(capi_cluster)}});
  return metadata;
}

object machine_metadata(const Parts& parts, const std::string& cluster_name) {
  object metadata = claim_metadata(parts.own);
  metadata["labels"].as_object()[kClusterNameLabel] = cluster_name;
  object& annotations = metadata["annotations"].as_object();
  // A health check would condemn it for having no Node.
  annotations["cluster.x-k8s.io/skip-remediation"] = "";
  if (!kube::is_being_deleted(parts.machine)) annotations[kHook] = parts.own.cluster.name;
  return metadata;
}

json::value render_infrastructure(const Parts& parts, const json::value& capi_cluster,
                                  const json::value& machine_template) {
  const api::ObjectRef& source = parts.own.member.spec.settings.machine->infrastructure_ref;
  const json::value& pattern = json::at(machine_template, "/spec/template");
  json::value metadata = object{{"labels", json::from_strings(json::strings(pattern, "/metadata/labels"))},
                                {"annotations", json::from_strings(json::strings(pattern, "/metadata/annotations"))}};
  merge(metadata, metadata_under(capi_cluster, parts.own.cluster, parts.own.member.metadata.name));
  object& annotations = metadata.at("annotations").as_object();
  annotations["cluster.x-k8s.io/cloned-from-name"] = source.name;
  annotations["cluster.x-k8s.io/cloned-from-groupkind"] = source.kind + "." + source.api_group;
  const json::value& spec = json::at(pattern, "/spec");
  return object{{"metadata", std::move(metadata)}, {"spec", spec.is_null() ? object{} : spec}};
}

json::value render_machine(const Parts& parts, const Surroundings& around) {
  const std::string& name = parts.own.member.metadata.name;
  const api::MachineRecipe& recipe = *parts.own.member.spec.settings.machine;
  const ProviderKind infrastructure = kind_made_from(recipe.infrastructure_ref);
  object spec{
      {"clusterName", kube::name_of(around.cluster)},
      {"bootstrap", object{{"dataSecretName", name}}},
      {"infrastructureRef", object{{"apiGroup", infrastructure.group}, {"kind", infrastructure.kind}, {"name", name}}}};
  const std::string version =
      recipe.kubernetes_version.empty() ? json::text(around.control_plane, "/spec/version") : recipe.kubernetes_version;
  if (!version.empty()) spec["version"] = version.starts_with('v') ? version : "v" + version;
  if (const std::string& domain = parts.own.member.spec.machine->failure_domain; !domain.empty())
    spec["failureDomain"] = domain;
  json::value metadata = metadata_under(around.cluster, parts.own.cluster, name);
  merge(metadata, machine_metadata(parts, kube::name_of(around.cluster)));
  return object{{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

}  // namespace quorate::hosts::machines
