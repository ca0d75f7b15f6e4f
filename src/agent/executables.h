#pragma once

#include <string>

#include "agent/events.h"
#include "lib/etcd/version.h"

namespace quorate::agent {

struct EtcdExecutable {
  std::string path;
  std::string version;
  etcd::Series series;
};

// Finds etcd by its path or name, and asks for its version.
Result<EtcdExecutable> find_etcd(const std::string& name, Events& events);

}  // namespace quorate::agent
