#pragma once

#include "plan/rules/rules.h"

// The rules that only machines have. machines.cc says where each stands.
namespace quorate::plan {

// machine_rules.cc
Decision hold_for_cluster_api(const PlanContext& cluster);
Decision follow_cluster_deletion(const PlanContext& cluster);
Decision follow_machines(const PlanContext& cluster);
Decision retire_deleted_machines(const PlanContext& cluster);
Decision release_unbooted(const PlanContext& cluster);
Decision replace_machines(const PlanContext& cluster);

// control_plane_rules.cc
Decision note_held_endpoints(const PlanContext& cluster);
Decision publish_kubeadm_secrets(const PlanContext& cluster);
Decision steer_control_plane(const PlanContext& cluster);
Decision wait_for_control_plane(const PlanContext& cluster);
// Members that it has been told to leave still vote.
bool waits_for_last_rollout(const PlanContext& cluster);

}  // namespace quorate::plan
