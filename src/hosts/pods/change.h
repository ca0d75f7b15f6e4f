#pragma once

#include "hosts/member_pod.h"
#include "hosts/pods/parts.h"

// The planner's host actions. Each touches only the very objects that were seen.
namespace quorate::hosts::pods {

Status provide(const kube::Client& client, const Parts& parts, const Images& images, bool start);
// If Kubernetes will not resize the Pod, it is marked to be recreated.
Status adjust(const kube::Client& client, const Parts& parts, const Images& images);
Status stop(const kube::Client& client, const Parts& parts);
Status set_exclusion(const kube::Client& client, const Parts& parts, plan::Exclusion exclusion);
// Fails with CannotGrow when the storage class does not allow it.
Status grow(const kube::Client& client, const Parts& parts, api::Quantity size);
Status release(const kube::Client& client, const Parts& parts, bool set_aside);

}  // namespace quorate::hosts::pods
