#pragma once

#include "hosts/machines/objects.h"
#include "plan/core/observation.h"

namespace quorate::hosts::machines {

// What Cluster API's objects say. plan::judge_by_agent() adds the rest.
plan::Host observe(const Parts& parts, const api::MachinesHost& wanted);
// Why a Machine or an infrastructure object is not ready, in its own words; empty if it does not say.
std::string last_error_of(const json::value& object);
// All but the flaw, the workers, the control plane and the Secrets.
plan::CapiCluster observe_capi_cluster(const json::value& capi_cluster);

}  // namespace quorate::hosts::machines
