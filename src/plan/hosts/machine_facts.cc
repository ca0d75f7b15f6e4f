#include "plan/hosts/machine_facts.h"

#include <tuple>

#include "lib/base/format.h"

namespace quorate::plan {
namespace {

bool lists(const std::string& list, const std::string& url) {
  return ("," + list + ",").find("," + url + ",") != std::string::npos;
}

// The ledger lags the control plane's spec by a step.
template <typename Predicate>
bool any_held_list(const Cluster& cluster, Predicate matches) {
  const std::optional<ControlPlane>& plane = cluster.seen.capi_cluster.control_plane;
  return std::ranges::any_of(cluster.ledger.held_endpoints, matches) ||
         (plane && !plane->credentials.empty() && matches(join(plane->endpoints, ",")));
}

bool is_connected(const Member& member, const std::vector<std::string>& addresses) {
  return member.report &&
         std::ranges::find_first_of(member.report->client_hosts, addresses) != member.report->client_hosts.end();
}

// A KubeadmControlPlane can start a Machine with the endpoints before the last, and still count it as up to date.
std::vector<std::string> servers_on_old_endpoints(const Cluster& cluster, const ControlPlane& plane) {
  std::vector<std::string> names;
  for (const auto& machine : plane.addresses) {
    const auto reaches_one = [&](bool of_the_endpoints) {
      return cluster.first_member([&](const Member& it) {
        return (std::ranges::count(plane.endpoints, cluster.client_url(it)) > 0) == of_the_endpoints &&
               is_connected(it, machine.second);
      }) != nullptr;
    };
    if (reaches_one(false) && !reaches_one(true)) names.push_back(machine.first);
  }
  return names;
}

}  // namespace

bool has_rolled(const Cluster& cluster, const ControlPlane& plane) {
  return plane.settled && servers_on_old_endpoints(cluster, plane).empty();
}

void judge_by_agent(Member& member, Time now) {
  Host& host = member.host;
  host.zone = member.spec.machine->failure_domain;
  if (member.report || (host.state == HostState::Pending && !member.spec.volume_id.empty())) {
    host.state = HostState::Running;
  }
  host.ready = is_in(member, api::EtcdState::Serving);
  host.since =
      member.report ? member.report->state_since : std::max(host.since, member.status.silent_since.value_or(now));
}

std::optional<Problem> objection_to_machines(const Cluster& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;

  if (capi_cluster.flaw || capi_cluster.provisioned) return capi_cluster.flaw;
  return Problem{"WaitingForInfrastructure",
                 format("waiting for the infrastructure of the Cluster {}", cluster.spec.hosts.machines->cluster_name)};
}

// A successor goes where its predecessor is, so that the spread holds when that has left.
std::vector<std::string> choose_failure_domains(const PlanContext& cluster, int count) {
  const std::vector<std::string>& domains = cluster.seen.capi_cluster.failure_domains;
  std::vector<std::string> chosen;
  const auto load = [&](const std::string& domain) {
    auto current = std::ranges::count(chosen, domain);
    int outdated = 0;
    for (const Member& member : cluster.members) {
      if (is_retired(member) || member.spec.machine->failure_domain != domain) continue;
      cluster.needs_replacement(member) ? ++outdated : ++current;
    }
    return std::pair(current, -outdated);
  };
  while (std::ssize(chosen) < count) chosen.push_back(domains.empty() ? "" : std::ranges::min(domains, {}, load));
  return chosen;
}

bool is_held(const Cluster& cluster, const Member& member) {
  // An object that was made anew does not know the lists that the control plane is rolling off.
  const std::optional<ControlPlane>& plane = cluster.seen.capi_cluster.control_plane;
  if (plane && !has_rolled(cluster, *plane) &&
      std::ranges::any_of(plane->addresses, [&](const auto& it) { return is_connected(member, it.second); }))
    return true;
  return any_held_list(cluster, [&](const std::string& list) { return lists(list, cluster.client_url(member)); });
}

bool is_last_endpoint(const Cluster& cluster, const Member& member) {
  return any_held_list(cluster, [&](const std::string& list) {
    const auto is_another = [&](const Member& it) {
      return &it != &member && is_serving(it) && lists(list, cluster.client_url(it));
    };
    return lists(list, cluster.client_url(member)) && cluster.first_voter(is_another) == nullptr;
  });
}

bool is_handed_over(const Cluster& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;
  const std::optional<ControlPlane>& plane = capi_cluster.control_plane;
  if (!capi_cluster.secrets_current || !cluster.seen.client_secret) return false;
  return !plane || (plane->endpoints == cluster.staying_endpoints() &&
                    plane->credentials == cluster.seen.client_secret->checksum);
}

std::vector<Problem> machine_problems(const PlanContext& cluster) {
  const CapiCluster& capi_cluster = cluster.seen.capi_cluster;
  if (cluster.ledger.dismantled) {
    return {{"ClusterDeleted", format("the Cluster {} was deleted, and its etcd with it: delete this EtcdCluster",
                                      cluster.spec.hosts.machines->cluster_name)}};
  }
  if (capi_cluster.deleting) return {};
  std::vector<Problem> problems;
  if (capi_cluster.flaw) problems.push_back(*capi_cluster.flaw);
  if (cluster.reference_member() == nullptr) return problems;
  for (const std::string& list : cluster.ledger.held_endpoints) {
    const auto is_listed = [&](const Member& it) { return lists(list, cluster.client_url(it)); };
    if (cluster.first_voter(is_listed) != nullptr) continue;
    problems.push_back({"ControlPlaneCutOff",
                        format("API servers that were started with {} reach no member. If the control plane cannot "
                               "roll for that, set --etcd-servers={} in kube-apiserver.yaml on its Machines",
                               list, join(cluster.staying_endpoints(), ","))});
  }
  if (const auto& plane = capi_cluster.control_plane; plane && plane->settled && !has_rolled(cluster, *plane)) {
    problems.push_back(
        {"OldEndpoints", format("{} has rolled, but {} is connected only to members that are leaving, so those stay. "
                                "Roll it again by setting its spec.rollout.after to the present time",
                                plane->name, join(servers_on_old_endpoints(cluster, *plane)))});
  }
  const Member* last = cluster.first_voter(
      [&](const Member& it) { return is_retired(it) && !it.host.ready && is_last_endpoint(cluster, it); });
  if (last != nullptr) {
    problems.push_back({"LastEndpoint", format("{} {}, and is kept since some API server knows no other member that "
                                               "serves: bring it back, or delete its infrastructure machine",
                                               last->name, condition_of(*last))});
  }
  return problems;
}

std::optional<api::Condition> control_plane_condition(const Cluster& cluster) {
  const std::optional<ControlPlane>& plane = cluster.seen.capi_cluster.control_plane;
  if (!plane) return std::nullopt;
  const auto says = [&](api::Truth status, const char* reason, const char* what) {
    return api::Condition{"ControlPlaneUpToDate", status, reason, format("{} {}", plane->name, what), 0, {}};
  };
  using enum api::Truth;
  if (plane->credentials.empty()) return says(False, "NotHandedOver", "gets its endpoints once every member votes");
  if (cluster.reference_member() == nullptr)
    return says(Unknown, "NoQuorum", "cannot be compared with etcd's membership");
  if (plane->paused_for_quorate) return says(False, "EtcdGoesFirst", "is paused until etcd's Machines are replaced");
  if (!is_handed_over(cluster)) return says(False, "Outdated", "gets new endpoints or certificates once etcd is whole");
  if (has_rolled(cluster, *plane)) return says(True, "UpToDate", "runs with today's endpoints and certificates");
  if (plane->paused) return says(False, "Paused", "does not roll, since someone else has paused it");
  return says(False, "RollingOut", "is yet to run every API server with today's endpoints and certificates");
}

}  // namespace quorate::plan
