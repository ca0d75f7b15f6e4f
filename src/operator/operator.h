#pragma once

#include "lib/base/result.h"
#include "operator/options.h"

namespace quorate::operate {

// Runs until SIGTERM or SIGINT. Call it before any thread is started: it takes over those signals.
Status run(Options options);

}  // namespace quorate::operate
