#include "hosts/pods/parts.h"

namespace quorate::hosts::pods {
json::value render_claim(const Parts& parts) {
  const api::Storage& storage = parts.own.member.spec.storage;
  const json::object requests{{"storage", api::format_quantity(storage.size)}};
  json::object spec{{"resources", json::object{{"requests", requests}}}};
  spec["accessModes"].emplace_array().emplace_back("ReadWriteOnce");
  if (storage.class_name) spec["storageClassName"] = *storage.class_name;
  return json::object{{"metadata", claim_metadata(parts.own)}, {"spec", std::move(spec)}};
}

}  // namespace quorate::hosts::pods
