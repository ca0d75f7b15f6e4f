#include "hosts/pods/parts.h"

#include "hosts/pod_pieces.h"

namespace quorate::hosts::pods {

std::optional<plan::Exclusion> exclusion_of(const json::value& pod) {
  const auto* found = std::ranges::find(kExclusions, kube::label_of(pod, api::kClientServiceLabel));
  if (found == kExclusions.end()) return std::nullopt;
  return static_cast<plan::Exclusion>(found - kExclusions.begin());
}

// cluster-autoscaler evicts no Pod with an emptyDir or an unknown controller unless it is told that it may. The budget
// still guards quorum, but lets a lone member go, and that outage is for a person to choose.
json::object pod_metadata(const Parts& parts) {
  constexpr const char* kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  json::object metadata = epoch_metadata(parts.own);
  if (!exclusion_of(parts.pod)) metadata["labels"].as_object()[api::kClientServiceLabel] = api::kIncluded;
  const json::value wishes = parsed(parts.own.member.spec.settings.pod_template);
  if (!json::strings(wishes, "/metadata/annotations").contains(kSafeToEvict))
    metadata["annotations"] = json::object{{kSafeToEvict, parts.is_alone ? "false" : "true"}};
  return metadata;
}

json::value render_claim(const Parts& parts) {
  const api::Storage& storage = parts.own.member.spec.storage;
  const json::object requests{{"storage", api::format_quantity(storage.size)}};
  json::object spec{{"resources", json::object{{"requests", requests}}}};
  spec["accessModes"].emplace_array().emplace_back("ReadWriteOnce");
  if (storage.class_name) spec["storageClassName"] = *storage.class_name;
  return json::object{{"metadata", claim_metadata(parts.own)}, {"spec", std::move(spec)}};
}

}  // namespace quorate::hosts::pods
