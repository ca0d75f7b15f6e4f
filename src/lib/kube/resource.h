#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "lib/base/json.h"

namespace quorate::kube {

// A kind of object. It refers to its text, which is normally literal.
struct Resource {
  std::string_view group;
  std::string_view version;
  std::string_view plural;
  std::string_view kind;
  bool namespaced = true;

  // Such as "v1" or "policy/v1".
  [[nodiscard]] std::string api_version() const;
  bool operator==(const Resource&) const = default;
};

inline constexpr Resource kPods{"", "v1", "pods", "Pod"};
inline constexpr Resource kServices{"", "v1", "services", "Service"};
inline constexpr Resource kSecrets{"", "v1", "secrets", "Secret"};
inline constexpr Resource kConfigMaps{"", "v1", "configmaps", "ConfigMap"};
inline constexpr Resource kClaims{"", "v1", "persistentvolumeclaims", "PersistentVolumeClaim"};
inline constexpr Resource kNodes{"", "v1", "nodes", "Node", false};
inline constexpr Resource kEvents{"", "v1", "events", "Event"};
inline constexpr Resource kLeases{"coordination.k8s.io", "v1", "leases", "Lease"};
inline constexpr Resource kBudgets{"policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget"};
inline constexpr Resource kNetworkPolicies{"networking.k8s.io", "v1", "networkpolicies", "NetworkPolicy"};
inline constexpr Resource kNamespaces{"", "v1", "namespaces", "Namespace", false};
inline constexpr Resource kDefinitions{"apiextensions.k8s.io", "v1", "customresourcedefinitions",
                                       "CustomResourceDefinition", false};
inline constexpr Resource kValidatingWebhooks{"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations",
                                              "ValidatingWebhookConfiguration", false};

struct Ref {
  std::string ns;  // empty for what is not namespaced
  std::string name;

  // "ns/name", or "name".
  [[nodiscard]] std::string key() const { return ns.empty() ? name : ns + "/" + name; }
  static Ref from_key(std::string_view key);
  auto operator<=>(const Ref&) const = default;
};

// What is absent reads as empty.
Ref ref_of(const json::value& object);
std::string name_of(const json::value& object);
std::string namespace_of(const json::value& object);
std::string uid_of(const json::value& object);
std::string resource_version_of(const json::value& object);
std::string label_of(const json::value& object, std::string_view key);
std::string annotation_of(const json::value& object, std::string_view key);
bool is_being_deleted(const json::value& object);
// The entry of status.conditions with this type, or null.
const json::value& condition_of(const json::value& object, std::string_view type);
bool condition_is_true(const json::value& object, std::string_view type);

}  // namespace quorate::kube
