#pragma once

#include "hosts/nodes/installer/disk.h"

namespace quorate::installer {

// Carries out an order with no API server. Each can be cut off and repeated. A failure is the report's `problem`.
// `files` are those of api/node.h, as JSON.
api::NodeReport carry_out(const api::NodeOrder& order, const std::string& files, const std::string& root = "");

}  // namespace quorate::installer
