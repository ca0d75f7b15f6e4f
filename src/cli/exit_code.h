#pragma once

#include "lib/base/result.h"

namespace quorate::cli {

// docs/cli.md promises these to scripts.
enum class ExitCode {
  Success = 0,
  Failure = 1,
  Usage = 2,
  Refused = 3,
  NotFound = 4,
  Unavailable = 5,
  BadBackup = 6,
  Interrupted = 130,
};

ExitCode exit_code_of(const Error& error);

}  // namespace quorate::cli
