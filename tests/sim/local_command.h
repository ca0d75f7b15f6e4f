#pragma once

#include <functional>
#include <optional>

#include "sim/world.h"

namespace quorate::sim {

// `quorate recover --local` on a node: the real loop, on objects that only the command holds. `meanwhile` lets time
// pass, and the operator run.
void recover_locally(World& world, const std::function<void()>& meanwhile);

}  // namespace quorate::sim
