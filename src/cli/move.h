#pragma once

#include <string>

#include "cli/cluster.h"

// `quorate migrate --from etcdcluster/NAME`. Each step finds its work done if it is, so the command can be run again.
namespace quorate::cli {

struct Move {
  KubectlFlags from;
  std::string source;
  KubectlFlags to;
  std::string name;
  std::string domain;
  Output output;
  bool dry_run = false;
  bool yes = false;
  bool keeps_source = false;
};

Status move_cluster(const Move& move);

}  // namespace quorate::cli
