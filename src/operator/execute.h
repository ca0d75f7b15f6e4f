#pragma once

#include "hosts/member_pod.h"
#include "operator/drivers/driver.h"
#include "operator/view.h"
#include "plan/core/actions.h"

namespace quorate::operate {

// Does what the planner asked for, to the objects that it saw. Several may run at once.
Status execute(const plan::Action& action, const Work& work, const Agents& agents);

// Replaces a status that only informs, unless the object has been replaced.
Result<json::value> set_status(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                               json::value status);
// Replaces a status that the planner reads back. Fails with Conflict if the object has changed, so that a call that
// arrives late undoes nothing.
Status advance_status(const kube::Client& client, const kube::Resource& resource, const json::value& object,
                      json::value status);

}  // namespace quorate::operate
