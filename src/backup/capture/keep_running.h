#pragma once

#include <functional>

#include "lib/base/result.h"

namespace quorate::capture {

// Kubernetes takes a Pod out of its Services while any of its containers is down. So this runs `work` in a child
// process, starts it again whenever it ends, and kills it before the container's memory runs out. Returns after
// SIGTERM or SIGINT, which it passes on. Call it before any thread is started.
Status keep_running(const std::function<Status()>& work);

}  // namespace quorate::capture
