#pragma once

#include "cli/cluster.h"

// The part of `restore` that writes some keys back into a live cluster.
namespace quorate::cli {

struct KeyFlags {
  std::vector<std::string> prefixes;
  std::vector<std::string> keys;
  bool only_deleted = false;

  Parameters parameters();
  [[nodiscard]] bool given() const { return !prefixes.empty() || !keys.empty(); }
};

struct KeyRestore {
  json::object request;  // with the moment and the store
  std::string source;    // the same for people
  bool dry_run = false;
  bool yes = false;
};

Status restore_keys(const Cluster& cluster, const KeyFlags& flags, KeyRestore restore, const TaskFlags& task,
                    const std::stop_token& stop);

}  // namespace quorate::cli
