#pragma once

#include <string>
#include <vector>

#include "api/member.h"
#include "lib/base/json.h"

namespace quorate::hosts {

// The HostSettings that a Pod was made from, or has been adjusted to.
inline constexpr const char* kSettingsAnnotation = "quorate.dev/settings";

struct Images {
  std::string etcd_repository;
  std::vector<std::string> pull_secrets;
  std::string priority_class;  // for members
};

inline constexpr const char* kZoneLabel = "topology.kubernetes.io/zone";

// The container `etcd` comes first.
json::value render_pod(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images);

}  // namespace quorate::hosts
