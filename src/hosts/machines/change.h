#pragma once

#include "hosts/lookups.h"
#include "hosts/machines/objects.h"
#include "hosts/member_pod.h"

namespace quorate::hosts::machines {

// Fills in the version under which the kind is served.
Result<ProviderKind> resolve(ProviderKind kind, Lookups& lookups, Time now, Duration max_age);

// The planner's host actions on Machines.
struct Changer {
  const kube::Client& client;
  const api::Metadata& cluster;
  const Surroundings& around;

  // Makes the Secret, the infrastructure object and the Machine, in that order.
  [[nodiscard]] Status provide(const Parts& parts, const api::MachinesHost& host, const Images& images) const;
  // Deletes the Machine or sets it aside, and only then lets a deletion go on.
  [[nodiscard]] Status release(const Parts& parts, bool set_aside) const;

  // These two read the Machines anew, since they run even when nothing else could be observed.
  // With `keeps_data`, a Machine that only its hook keeps alive stays hooked, unless its Cluster is going.
  [[nodiscard]] Status unhook_all(bool keeps_data) const;
  [[nodiscard]] Status delete_all() const;
};

}  // namespace quorate::hosts::machines
