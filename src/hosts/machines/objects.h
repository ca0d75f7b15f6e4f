#pragma once

#include "api/cluster.h"
#include "hosts/cluster_api.h"
#include "hosts/member_objects.h"

// The Machines host: each member is a Machine, an infrastructure object and a Secret of one name.
namespace quorate::hosts::machines {

inline constexpr const char* kHook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/quorate";

// A provider's kind, whose names are known only at run time.
struct ProviderKind {
  ProviderKind(std::string api_group, std::string name);

  std::string group;
  std::string kind;
  std::string plural;
  std::string version;  // empty if it is not installed, or keeps no contract that Cluster API speaks

  [[nodiscard]] std::string definition_name() const { return plural + "." + group; }
  // From the labels of its CustomResourceDefinition.
  void choose_version(const json::value& labels);
  [[nodiscard]] kube::Resource resource() const { return {group, version, plural, kind}; }
};

// The kind that a template of this kind is for.
ProviderKind kind_made_from(const api::ObjectRef& machine_template);

// The objects around the members. What is absent is null.
struct Surroundings {
  json::value cluster;
  json::value control_plane;
  json::array machines;  // this etcd's
  json::array servers;   // the control plane's
};

struct Parts {
  MemberObjects own;
  json::value machine;             // null if it is absent
  bool has_infrastructure = true;  // unless it was looked for and not found
  bool infrastructure_is_going = false;
  std::string infrastructure_problem;
  json::array infrastructure_addresses;
};

// For what stays when the EtcdCluster goes, and goes with the Cluster.
json::object metadata_under(const json::value& capi_cluster, const api::Metadata& cluster, const std::string& name);
// What Quorate keeps on a Machine. One that is being deleted is not hooked anew, so a person can let it go.
json::object machine_metadata(const Parts& parts, const std::string& cluster_name);
json::value render_infrastructure(const Parts& parts, const json::value& capi_cluster,
                                  const json::value& machine_template);
json::value render_machine(const Parts& parts, const Surroundings& around);

}  // namespace quorate::hosts::machines
