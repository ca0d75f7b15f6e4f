#pragma once

#include <string>

#include "sim/world.h"

namespace quorate::sim {

// Makes one thing happen that is not Quorate's doing: an edit, a task or a fault, such as "lose-disk demo-1".
// events.cc has the words. Throws std::invalid_argument for any other.
void happen(World& world, const std::string& line);

}  // namespace quorate::sim
