#include "hosts/machines/observe.h"

#include <algorithm>

#include "lib/base/format.h"

namespace quorate::hosts::machines {
namespace {

using plan::HostState;
using plan::VolumeState;

constexpr size_t kLongestError = 300;

// A Machine gets them only once it is provisioned, for which some providers await a Node, and so this very etcd.
const json::array& addresses_of(const Parts& parts) {
  const json::array& copied = json::items(parts.machine, "/status/addresses");
  return copied.empty() ? parts.infrastructure_addresses : copied;
}

// Providers list addresses in any order, so a member keeps the one that it has.
std::string address_of(const json::array& addresses, const std::string& present,
                       std::optional<api::AddressType> wanted) {
  const auto is_present = [&](const json::value& it) { return json::text(it, "/address") == present; };
  if (addresses.empty() || (!present.empty() && std::ranges::any_of(addresses, is_present))) return present;
  using enum api::AddressType;
  // A name may not resolve: vSphere lists the VM's bare name as InternalDNS, and its addresses as ExternalIP.
  for (const api::AddressType type : {InternalIP, ExternalIP, InternalDNS, ExternalDNS}) {
    for (const json::value& entry : addresses) {
      std::string address = json::text(entry, "/address");
      const bool is_link_local = address.starts_with("169.254.") || address.starts_with("fe80:");
      if (wanted.value_or(type) == type && json::text(entry, "/type") == api::name_of(type) && !is_link_local)
        return address;
    }
  }
  return "";
}

bool is_complete(const Parts& parts, const std::string& cluster_name) {
  const std::string& name = parts.own.member.metadata.name;
  const SecretData stored = read_secret(parts.own.secret);
  return contains(json::at(parts.machine, "/metadata"), machine_metadata(parts, cluster_name)) &&
         std::ranges::includes(stored, parts.own.credentials) &&
         contains(json::at(parts.own.member_object, "/metadata"),
                  owned_metadata(parts.own.cluster, name, kClusters, parts.own.cluster));
}

}  // namespace

std::string last_error_of(const json::value& object) {
  const json::value& condition =
      kube::condition_of(object, json::text(object, "/kind") == kMachines.kind ? "InfrastructureReady" : "Ready");
  if (condition.is_null() || json::text(condition, "/status") == "True") return "";
  const std::string message = json::text(condition, "/message");
  return shorten(message.empty() ? json::text(condition, "/reason") : message, kLongestError);
}

plan::Host observe(const Parts& parts, const api::MachinesHost& wanted) {
  const json::value& machine = parts.machine;
  const api::MemberSpec& spec = parts.own.member.spec;
  plan::Host host;
  host.since = spec.changed_at;
  host.vacated = !parts.has_infrastructure;
  if (machine.is_null() && spec.address.empty()) return host;

  // Nothing is made again under a name that has had an address.
  host.node = parts.own.member.metadata.name;
  host.volume.state = VolumeState::Doomed;
  host.complete = true;
  if (!parts.has_infrastructure) return host;
  host.state = HostState::Pending;
  host.problem = parts.infrastructure_problem.empty() ? last_error_of(machine) : parts.infrastructure_problem;
  if (machine.is_null()) return host;

  if (const auto created = parse_time(json::text(machine, "/metadata/creationTimestamp"))) host.since = *created;
  host.address = address_of(addresses_of(parts), spec.address, wanted.address_type);
  if (host.address.empty() && host.problem.empty() && wanted.address_type) {
    host.problem = "it has no " + api::name_of(*wanted.address_type);
  }
  host.complete = is_complete(parts, wanted.cluster_name);
  if (!kube::is_being_deleted(machine) && !parts.infrastructure_is_going) {
    host.volume.state = spec.address.empty() ? VolumeState::Pending : VolumeState::Bound;
  }
  return host;
}

plan::CapiCluster observe_capi_cluster(const json::value& capi_cluster) {
  plan::CapiCluster seen{.exists = !capi_cluster.is_null(),
                         .paused = json::flag(capi_cluster, "/spec/paused") ||
                                   json::strings(capi_cluster, "/metadata/annotations").contains(kPausedAnnotation),
                         .deleting = kube::is_being_deleted(capi_cluster),
                         .provisioned = json::flag(capi_cluster, "/status/initialization/infrastructureProvisioned")};
  const json::array& domains = json::items(capi_cluster, "/status/failureDomains");
  const auto suits_control_planes = [](const json::value& it) { return json::flag(it, "/controlPlane"); };
  const bool any_suits = std::ranges::any_of(domains, suits_control_planes);
  for (const json::value& domain : domains) {
    if (!any_suits || suits_control_planes(domain)) seen.failure_domains.push_back(json::text(domain, "/name"));
  }
  std::ranges::sort(seen.failure_domains);
  return seen;
}

}  // namespace quorate::hosts::machines
