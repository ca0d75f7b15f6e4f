#pragma once

#include <stop_token>
#include <string>

#include "lib/base/result.h"
#include "lib/etcd/version.h"

namespace quorate::maintenance {

struct EtcdProgram {
  std::string path;
  std::string version;
  etcd::Series series;

  // Takes a path or a bare name. Fails with NoEtcd.
  static Result<EtcdProgram> find(const std::string& name, const std::stop_token& stop);

  // Where its etcdutl and etcdctl are.
  [[nodiscard]] std::string folder() const { return path.substr(0, path.rfind('/')); }
  // Fails with WrongVersion unless it can start on the data of a cluster of that major.minor.
  Status can_run(const std::string& cluster_version) const;
};

}  // namespace quorate::maintenance
