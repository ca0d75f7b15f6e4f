#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/core/context.h"

// What the rules ask of Cluster API's Machines, and of the control plane that uses them.
namespace quorate::plan {

// A Machine is no Node, so only its agent tells how it stands. Call it with a host that Cluster API's objects have
// filled in, and whose `since` is the Machine's creation.
void judge_by_agent(Member& member, Time now);

// Why no Machine may be made now.
std::optional<Problem> objection_to_machines(const Cluster& cluster);
// One for each of `count` new members; empty names if the Cluster has none.
std::vector<std::string> choose_failure_domains(const PlanContext& cluster, int count);

// A running API server may have its address.
bool is_held(const Cluster& cluster, const Member& member);
// And may have no other voter's.
bool is_last_endpoint(const Cluster& cluster, const Member& member);
// The Secrets are written, and the control plane's spec has today's endpoints and credentials.
// Every API server runs with the endpoints and credentials in its spec.
bool has_rolled(const Cluster& cluster, const ControlPlane& plane);
bool is_handed_over(const Cluster& cluster);

std::vector<Problem> machine_problems(const PlanContext& cluster);
// Absent with no KubeadmControlPlane.
std::optional<api::Condition> control_plane_condition(const Cluster& cluster);

}  // namespace quorate::plan
