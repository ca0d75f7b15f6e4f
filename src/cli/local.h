#pragma once

#include "cli/commands.h"
#include "operator/local/local_operator.h"

namespace quorate::cli {

struct LocalFlags {
  bool given = false;
  std::string root;

  Parameters parameters();
  // `cluster` may be empty.
  [[nodiscard]] Result<std::unique_ptr<local::LocalOperator>> open(const std::string& cluster) const {
    return local::LocalOperator::open(root, cluster);
  }
};

// Shows the task's steps as they are taken, and then what came of it.
Status run_local_task(local::LocalOperator& local_operator, const std::string& kind, const json::object& request,
                      const std::stop_token& stop);

}  // namespace quorate::cli
