#pragma once

#include <optional>

#include "hosts/member_pod.h"
#include "plan/core/observation.h"

// The Pod that verifies, compacts or copies a backup for a task, away from etcd's memory and disk.
namespace quorate::hosts {

inline constexpr const char* kNameLabel = "app.kubernetes.io/name";
// Not that of the members, so that neither the Services nor the budget select it.
inline constexpr const char* kWorkerName = "quorate-worker";

json::value render_worker(const api::Metadata& cluster, const api::Backup& backup, const api::EtcdTask& task,
                          const api::HostSettings& settings, const Images& images);

// Nothing for a Pod that is no worker, or is being deleted.
std::optional<plan::Worker> observe_worker(const json::value& pod);

}  // namespace quorate::hosts
