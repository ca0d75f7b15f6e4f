#pragma once

#include <functional>

#include "lib/base/json.h"
#include "lib/kube/resource.h"

namespace quorate::operate {

// Fails with NotFound if there is no such EtcdCluster.
using ClusterReader = std::function<Result<json::value>(const kube::Ref&)>;

// Answers an AdmissionReview. The webhook's configuration has already let through those who may change anything.
json::value review(const json::value& admission, const ClusterReader& read_cluster);

}  // namespace quorate::operate
