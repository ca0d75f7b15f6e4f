#include "lib/kube/resource.h"

namespace quorate::kube {
namespace {

// Keys hold slashes, which a JSON Pointer would need escaped.
std::string entry_of(const json::value& map, std::string_view key) {
  const json::value* entry = map.is_object() ? map.get_object().if_contains(key) : nullptr;
  return entry != nullptr ? json::text(*entry, "") : std::string();
}

}  // namespace

std::string Resource::api_version() const {
  return group.empty() ? std::string(version) : std::string(group).append("/").append(version);
}

Ref Ref::from_key(std::string_view key) {
  const size_t slash = key.find('/');
  if (slash == std::string_view::npos) return {"", std::string(key)};
  return {std::string(key.substr(0, slash)), std::string(key.substr(slash + 1))};
}

Ref ref_of(const json::value& object) { return {namespace_of(object), name_of(object)}; }
std::string name_of(const json::value& object) { return json::text(object, "/metadata/name"); }
std::string namespace_of(const json::value& object) { return json::text(object, "/metadata/namespace"); }
std::string uid_of(const json::value& object) { return json::text(object, "/metadata/uid"); }
std::string resource_version_of(const json::value& object) { return json::text(object, "/metadata/resourceVersion"); }

std::string label_of(const json::value& object, std::string_view key) {
  return entry_of(json::at(object, "/metadata/labels"), key);
}

std::string annotation_of(const json::value& object, std::string_view key) {
  return entry_of(json::at(object, "/metadata/annotations"), key);
}

bool is_being_deleted(const json::value& object) { return json::at(object, "/metadata/deletionTimestamp").is_string(); }

const json::value& condition_of(const json::value& object, std::string_view type) {
  static const json::value kNone;
  for (const json::value& condition : json::items(object, "/status/conditions")) {
    if (json::text(condition, "/type") == type) return condition;
  }
  return kNone;
}

bool condition_is_true(const json::value& object, std::string_view type) {
  return json::text(condition_of(object, type), "/status") == "True";
}

}  // namespace quorate::kube
