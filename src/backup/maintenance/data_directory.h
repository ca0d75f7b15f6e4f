#pragma once

#include "backup/maintenance/etcd_program.h"
#include "backup/maintenance/work.h"

namespace quorate::maintenance {

// As restore::make_data_directory(), also where `etcd` comes without etcdutl, as in Kubernetes' images. It uses up
// `snapshot`, which restore::build_snapshot() wrote on the same file system. A failure may leave part of `directory`.
Status make_data_directory(const std::string& snapshot, restore::Identity identity, const EtcdProgram& etcd,
                           const std::string& directory, const Work& work);

}  // namespace quorate::maintenance
