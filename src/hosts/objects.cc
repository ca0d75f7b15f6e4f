#include "hosts/objects.h"

#include <algorithm>

#include "api/names.h"
#include "api/node.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"

namespace quorate::hosts {
namespace {

using api::kClusterAnnotation;

json::object common_metadata(const api::Metadata& cluster, const std::string& name) {
  return {{"name", name},
          {"namespace", cluster.namespace_name},
          {"labels", selector_labels(cluster.name)},
          {"annotations", json::object{{kClusterAnnotation, cluster.name}}}};
}

bool is_named_list(const json::value& list) {
  return list.is_array() && !list.get_array().empty() &&
         std::ranges::all_of(list.get_array(), [](const auto& item) { return !json::text(item, "/name").empty(); });
}

// One volume may be mounted twice.
std::string identity_of(const json::value& item) { return json::text(item, "/name") + json::text(item, "/mountPath"); }

}  // namespace

json::object selector_labels(const std::string& cluster) {
  return {{"app.kubernetes.io/name", "etcd"}, {api::kInstanceLabel, cluster}, {api::kManagedByLabel, "quorate"}};
}

json::object owned_metadata(const api::Metadata& cluster, const std::string& name, const kube::Resource& owner_kind,
                            const api::Metadata& owner) {
  json::object metadata = common_metadata(cluster, name);
  metadata["ownerReferences"].emplace_array().emplace_back(json::object{{"apiVersion", owner_kind.api_version()},
                                                                        {"kind", owner_kind.kind},
                                                                        {"name", owner.name},
                                                                        {"uid", owner.uid},
                                                                        {"controller", true},
                                                                        {"blockOwnerDeletion", true}});
  return metadata;
}

json::object lasting_metadata(const api::Metadata& cluster, const std::string& name) {
  json::object metadata = common_metadata(cluster, name);
  json::object& annotations = metadata["annotations"].as_object();
  annotations["argocd.argoproj.io/sync-options"] = "Prune=false,Delete=false";
  annotations["argocd.argoproj.io/compare-options"] = "IgnoreExtraneous";
  annotations["kustomize.toolkit.fluxcd.io/prune"] = "disabled";
  return metadata;
}

std::string controller_uid(const json::value& object) {
  for (const json::value& owner : json::items(object, "/metadata/ownerReferences")) {
    if (json::flag(owner, "/controller")) return json::text(owner, "/uid");
  }
  return {};
}

bool belongs_to(const json::value& object, const std::string& cluster) {
  return kube::annotation_of(object, kClusterAnnotation) == cluster ||
         (kube::label_of(object, api::kManagedByLabel) == "quorate" &&
          kube::label_of(object, api::kInstanceLabel) == cluster);
}

Error name_taken(const kube::Resource& resource, const std::string& name) {
  return {Code::NameTaken, "",
          format("the {} {} exists and is not this cluster's: delete it, or give the cluster another name",
                 resource.kind, name)};
}

bool contains(const json::value& actual, const json::value& wanted) {
  if (wanted.is_object()) {
    return std::ranges::all_of(wanted.get_object(), [&](const auto& entry) {
      const json::value* found = actual.is_object() ? actual.get_object().if_contains(entry.key()) : nullptr;
      return contains(found != nullptr ? *found : json::value(), entry.value());
    });
  }
  if (wanted.is_array())
    return actual.is_array() && std::ranges::equal(actual.get_array(), wanted.get_array(), contains);
  return actual == wanted;
}

std::vector<const char*> surplus_settings(const json::value& actual, const json::value& wanted) {
  std::vector<const char*> surplus;
  for (const char* setting : kOptionalServiceSettings) {
    const std::string path = format("/spec/{}", setting);
    if (!json::at(actual, path).is_null() && json::at(wanted, path).is_null()) surplus.push_back(setting);
  }
  return surplus;
}

void merge(json::value& base, const json::value& over) {
  if (base.is_object() && over.is_object()) {
    for (const auto& entry : over.get_object()) {
      if (entry.value().is_null()) {
        base.get_object().erase(entry.key());
      } else {
        merge(base.get_object()[entry.key()], entry.value());
      }
    }
  } else if (is_named_list(base) && is_named_list(over)) {
    json::array& items = base.get_array();
    for (const json::value& item : over.get_array()) {
      auto* const same = std::ranges::find(items, identity_of(item), identity_of);
      merge(same != items.end() ? *same : items.emplace_back(nullptr), item);
    }
  } else {
    base = over;
  }
}

Status create_own(const kube::Client& client, const kube::Resource& resource, const json::value& wanted,
                  const std::string& cluster) {
  Status created = client.create(resource, wanted);
  if (!created.failed_with(Code::AlreadyExists)) return created;
  const auto existing = client.get(resource, kube::ref_of(wanted));
  return existing && !belongs_to(*existing, cluster) ? name_taken(resource, kube::name_of(wanted)) : created;
}

Status apply_own(const kube::Client& client, const kube::Resource& resource, const json::value& object) {
  const kube::Ref ref = kube::ref_of(object);
  const auto existing = client.get(resource, ref);
  if (!existing && !existing.failed_with(Code::NotFound)) return existing.error();
  if (existing && !belongs_to(*existing, kube::annotation_of(object, kClusterAnnotation))) {
    return name_taken(resource, ref.name);
  }
  const json::value& spec = json::at(object, "/spec");
  const std::vector<const char*> surplus = surplus_settings(existing ? *existing : json::value(), object);
  if (existing && !spec.is_null() && (!surplus.empty() || !contains(json::at(*existing, "/spec"), spec))) {
    // Applying leaves what another has added, such as a port, and may clash with it.
    json::value restored = spec;
    for (const char* setting : surplus) restored.as_object()[setting] = nullptr;
    QUORATE_TRY(client.patch(resource, ref, kube::PatchType::Merge, json::object{{"spec", restored}}));
  }
  return client.apply(resource, object, {.field_manager = kFieldManager});
}

Status remove_seen(const kube::Client& client, const kube::Resource& resource, const json::value& object) {
  if (object.is_null()) return {};
  const Status removed = client.remove(resource, kube::ref_of(object),
                                       {.uid = kube::uid_of(object), .propagation = kube::Propagation::Background});
  return removed.failed_with(Code::NotFound) ? Status() : removed;
}

Status patch_seen(const kube::Client& client, const kube::Resource& resource, const json::value& seen,
                  json::object changes) {
  if (!changes.contains("metadata")) changes["metadata"] = json::object{};
  changes["metadata"].as_object()["uid"] = kube::uid_of(seen);
  return client.patch(resource, kube::ref_of(seen), kube::PatchType::Merge, changes);
}

Status restore_metadata(const kube::Client& client, const kube::Resource& resource, const json::value& seen,
                        const json::object& metadata) {
  if (contains(json::at(seen, "/metadata"), metadata)) return {};
  return patch_seen(client, resource, seen, {{"metadata", metadata}});
}

Status restore_metadata_if_unchanged(const kube::Client& client, const kube::Resource& resource,
                                     const json::value& seen, json::object metadata) {
  metadata["resourceVersion"] = kube::resource_version_of(seen);
  return restore_metadata(client, resource, seen, metadata);
}

SecretData read_secret(const json::value& secret) {
  SecretData data;
  for (const auto& [key, encoded] : json::strings(secret, "/data")) {
    if (auto decoded = base64_decode(encoded)) data[key] = std::move(*decoded);
  }
  return data;
}

json::value render_secret(json::object metadata, const SecretData& data, const char* type) {
  json::object encoded;
  for (const auto& [key, content] : data) encoded[key] = base64_encode(content);
  return json::object{{"metadata", std::move(metadata)}, {"type", type}, {"data", std::move(encoded)}};
}

}  // namespace quorate::hosts
