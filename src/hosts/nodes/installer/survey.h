#pragma once

#include "hosts/nodes/installer/disk.h"

namespace quorate::installer {

// What holds the data directory and the ports that the order names: a resident, a problem, or neither. Changes nothing.
api::NodeReport survey(const Disk& disk, const api::NodeOrder& order, const State& state);

}  // namespace quorate::installer
