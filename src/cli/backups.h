#pragma once

#include <string>

#include "cli/arguments.h"
#include "cli/cluster.h"

// The subcommands of `backups`.
namespace quorate::cli {

inline Parameter target_parameter(std::string& target) {
  return {"TARGET", &target, "An EtcdCluster, or a store or a snapshot: a URL, or a path with a slash in it.", true};
}

// For a target that is no store.
Result<Cluster> find_target(const KubectlFlags& flags, const std::string& target, const std::stop_token& stop);
// The cluster's store, with the entries of its Secrets unless a flag gives others. Fails with StoreUnreachable if it
// is a volume.
Result<api::StoreAccess> store_of(const Cluster& cluster, const StoreFlags& flags);

Command list_command();
Command log_command();

}  // namespace quorate::cli
