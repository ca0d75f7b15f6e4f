#pragma once

#include "hosts/member_objects.h"

// The Pods host: each member is a Pod, a claim and a Secret of one name.
namespace quorate::hosts::pods {

// Set on a Pod that Kubernetes would not resize.
inline constexpr const char* kRecreateAnnotation = "quorate.dev/recreate";
inline constexpr const char* kReplacingAnnotation = "quorate.dev/replacing";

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
