#pragma once

#include <array>

#include "api/names.h"
#include "hosts/member_objects.h"
#include "plan/core/observation.h"

// The Pods host: each member is a Pod, a claim and a Secret of one name.
namespace quorate::hosts::pods {

// Set on a Pod that Kubernetes would not resize.
inline constexpr const char* kRecreateAnnotation = "quorate.dev/recreate";
inline constexpr const char* kReplacingAnnotation = "quorate.dev/replacing";

// The values of api::kClientServiceLabel, by plan::Exclusion.
inline constexpr std::array<std::string_view, 4> kExclusions{api::kIncluded, "slow", "maintenance", "unreachable"};
// Nothing if the label is missing or altered.
std::optional<plan::Exclusion> exclusion_of(const json::value& pod);

// One member, and the objects that were seen of it. Those that are absent are null.
struct Parts {
  MemberObjects own;
  json::value pod;
  json::value claim;
  bool is_alone = false;  // the spec asks for one member
};

// What a Pod's metadata must have, also after it was made.
json::object pod_metadata(const Parts& parts);

json::value render_claim(const Parts& parts);

}  // namespace quorate::hosts::pods
