#pragma once

#include "operator/view.h"

// What a member's node keeps, so that its agent knows the operator, its API server has a certificate, and commands
// there work with no API server.
namespace quorate::operate {

// Raised only by a change that an older executable must not overlook.
inline constexpr int kRescueFormat = 1;

// The files of api/node.h, as JSON. It stays the same until something changes that those commands need.
std::string node_files(const View& view, const std::string& member);
// The cluster and its Secrets, as a List that kubectl can create.
json::value lasting_objects(const View& view);

// The objects that a rescue file and that List stand for. Fails with UnknownFormat.
Result<ClusterObjects> read_rescue(const json::value& rescue, const json::value& listed);

}  // namespace quorate::operate
