#pragma once

#include "api/backup_spec.h"
#include "cli/cluster.h"

namespace quorate::cli {

// What the next settings would delete from the cluster's store that the present ones keep; empty if nothing.
std::string foresee_deletions(const kube::Ref& cluster, KubectlFlags kubectl, const api::Backup& present,
                              const api::Backup& next);

}  // namespace quorate::cli
