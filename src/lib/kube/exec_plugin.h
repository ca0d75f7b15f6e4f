#pragma once

#include <optional>
#include <string>

#include "lib/base/result.h"
#include "lib/base/time.h"
#include "lib/kube/config.h"
#include "lib/net/deadline.h"

namespace quorate::kube {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expiry;
};

// Whether the plugin will be able to ask the user something.
bool is_interactive(const ExecPlugin& plugin);

// The plugin shares our standard error, and is killed at the deadline. Errors never quote what it printed.
Result<ExecCredential> run_exec_plugin(const ExecPlugin& plugin, const net::Deadline& deadline);

}  // namespace quorate::kube
