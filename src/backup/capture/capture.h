#pragma once

#include <string>

#include "backup/capture/timing.h"
#include "lib/base/result.h"

// The program in a member's backup container. docs/backup.md describes it.
namespace quorate::capture {

// It shares these files with the agent, which alone talks to the operator. Any of them may be absent for a while.
struct Options {
  std::string order_file;   // an api::CaptureOrder, which may change at any time
  std::string report_file;  // an api::CaptureReport, rewritten on change and at least every 2 s
  std::string etcd_socket;
  std::string jwt_key_file;  // signs a root token, for an etcd that has auth turned on
};

// Runs until SIGTERM or SIGINT.
Status run(const Options& options, const Timing& timing = {});

}  // namespace quorate::capture
