#pragma once

#include <string>

#include "lib/kube/client.h"

namespace quorate::hosts {

// OpenShift gives each namespace its own ranges of user and group IDs, and refuses a Pod with others. There, Quorate's
// default IDs give way to the first of each range.
Status create_pod(const kube::Client& client, json::value pod, const std::string& cluster);

}  // namespace quorate::hosts
