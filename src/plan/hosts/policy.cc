#include "plan/hosts/policy.h"

#include <limits>

#include "lib/base/format.h"
#include "plan/core/placement.h"

namespace quorate::plan {

const HostPolicy& policy_for(const api::ClusterSpec& spec) {
  if (spec.hosts.machines) return machines_policy();
  return spec.hosts.nodes ? nodes_policy() : pods_policy();
}

const HostPolicy& policy_for(const api::MemberSpec& spec) {
  if (spec.machine) return machines_policy();
  return spec.node ? nodes_policy() : pods_policy();
}

std::optional<api::Quantity> HostPolicy::volume_size(const api::ClusterSpec&) const { return std::nullopt; }
Duration HostPolicy::time_to_start(const api::ClusterSpec& spec) const { return spec.recovery.start_timeout; }

std::optional<Problem> HostPolicy::why_no_new_host(const Cluster&) const { return std::nullopt; }
int HostPolicy::most_founders(const Cluster&) const { return std::numeric_limits<int>::max(); }
bool HostPolicy::may_found(const PlanContext&) const { return true; }
bool HostPolicy::knows_all_members(const PlanContext&) const { return true; }
bool HostPolicy::is_booting(const Member&) const { return false; }
std::optional<std::string> HostPolicy::why_it_never_booted(const Cluster&, const Member&) const { return std::nullopt; }

// A static pod that has been started runs on, whatever is seen of it.
bool HostPolicy::runs_nothing(const Member& member) const {
  return member.spec.volume_id.empty() && member.host.state != HostState::Running;
}
bool HostPolicy::tells_readiness(const Cluster&, const Member&) const { return traits.has_readiness; }
bool HostPolicy::is_lost_before_start(const Member&) const { return false; }
bool HostPolicy::shows_effect_of_change(const Member&) const { return true; }

bool HostPolicy::is_temporary(const Member&) const { return false; }
std::optional<api::Retirement> HostPolicy::why_outdated(const PlanContext&, const Member&) const {
  return std::nullopt;
}
bool HostPolicy::must_move(const Cluster&, const Member&) const { return false; }
bool HostPolicy::may_scale_away(const Cluster&, const Member&) const { return true; }
int64_t HostPolicy::crowding_of(const Cluster& cluster, const Member& member) const {
  return plan::crowding_of(cluster, member);
}
std::string HostPolicy::own_domain(const api::ClusterSpec&) const { return ""; }
bool HostPolicy::has_room_for_successor(const PlanContext&, const Member&) const { return true; }
bool HostPolicy::may_leave_first(const PlanContext&, const Member&) const { return false; }
bool HostPolicy::is_losing_its_volume(const Member& member) const {
  return member.host.volume.state == VolumeState::Doomed;
}
bool HostPolicy::is_being_dismantled(const Cluster&) const { return false; }

std::vector<std::string> HostPolicy::endpoints(const Cluster& cluster) const {
  std::vector<std::string> urls;
  for (const Member& member : cluster.members) {
    if (cluster.is_voter(member)) urls.push_back(cluster.client_url(member));
  }
  return urls;
}
bool HostPolicy::is_held(const Cluster&, const Member&) const { return false; }
bool HostPolicy::is_last_endpoint(const Cluster&, const Member&) const { return false; }
std::optional<Wait> HostPolicy::wait_for_clients(const Cluster&) const { return std::nullopt; }
bool HostPolicy::has_peers_of_others(const Cluster&) const { return false; }

bool HostPolicy::is_settled(const Cluster&) const { return true; }

std::string HostPolicy::describe_silent(const Member& member) const {
  const Host& host = member.host;
  if (host.state == HostState::Stopping && !host.problem.empty()) return "is stopping: " + host.problem;
  if (host.node_lost) return "is on the node " + host.node + ", which is not ready";
  if (host.volume.state == VolumeState::Pending && !host.volume.problem.empty()) {
    return "has no volume: " + host.volume.problem;
  }
  switch (host.state) {
    case HostState::Absent: return with_cause(format("has no {} yet", traits.host), host.problem);
    case HostState::Pending: return with_cause(format("waits for its {} to start", traits.host), host.problem);
    case HostState::Stopping:
    case HostState::Ended: return "is stopping";
    case HostState::Running: break;
  }
  return with_cause("has an agent that does not answer", member.silence.empty() ? host.problem : member.silence);
}

std::string HostPolicy::side_problem(const Member&) const { return ""; }

std::string HostPolicy::volume_problem(const Member& member) const {
  const Volume& volume = member.host.volume;
  if (volume.state == VolumeState::Doomed) return format("the claim {} is lost or being deleted", member.spec.claim);
  if (!volume.problem.empty()) return format("the claim {}: {}", member.spec.claim, volume.problem);
  return volume.state == VolumeState::Bound ? "" : format("the claim {} is not bound yet", member.spec.claim);
}

std::string HostPolicy::advice_on_recovery() const { return ""; }
std::vector<std::string> HostPolicy::warnings(const Cluster&) const { return {}; }
std::optional<api::Condition> HostPolicy::condition(const Cluster&) const { return std::nullopt; }
void HostPolicy::assume_all_is_well(Observation&) const {}

}  // namespace quorate::plan
