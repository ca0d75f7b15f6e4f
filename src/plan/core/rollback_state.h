#pragma once

#include <optional>

#include "api/cluster.h"

// What has become of a change of the spec, a new agent, or a patch of etcd.
//
//   Trying ─┬─> RolledBack                       until something else is asked for
//           └─> WaitingToRetry ─> Trying         if the cause may pass, such as an image that cannot be pulled
namespace quorate::plan {

enum class RollbackState { Trying, WaitingToRetry, RolledBack };

inline RollbackState rollback_state(const std::optional<api::Rejection>& rejection, Time now) {
  if (!rejection) return RollbackState::Trying;
  if (!rejection->retry_at) return RollbackState::RolledBack;
  return now < *rejection->retry_at ? RollbackState::WaitingToRetry : RollbackState::Trying;
}

}  // namespace quorate::plan
