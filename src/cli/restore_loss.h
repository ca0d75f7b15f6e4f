#pragma once

#include "cli/target.h"

namespace quorate::cli {

// What a whole restore of a cluster from its own backup would undo, as far as the backup has come.
struct Loss {
  json::object target;  // its revision, and its time and epoch if they are known
  int64_t later_writes = 0;
  std::string sentence;
};

Result<Loss> foresee_loss(const std::string& cluster, const KubectlFlags& kubectl, const api::Moment& moment,
                          const std::stop_token& stop);

}  // namespace quorate::cli
