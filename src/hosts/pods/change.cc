#include "hosts/pods/change.h"

#include <thread>

#include "api/names.h"
#include "hosts/pod_creation.h"

namespace quorate::hosts::pods {
namespace {

using json::object;

// Its default --iptables-min-sync-period. Nothing tells when every node has caught up.
constexpr Duration kKubeProxyLag = 1s;

}  // namespace

Status provide(const kube::Client& client, const Parts& parts, const Images& images, bool start) {
  const std::string& name = parts.own.member.metadata.name;
  QUORATE_TRY(restore_metadata(client, kMembers, parts.own.member_object,
                               owned_metadata(parts.own.cluster, name, kClusters, parts.own.cluster)));
  if (!parts.claim.is_null()) {
    QUORATE_TRY(restore_metadata_if_unchanged(client, kube::kClaims, parts.claim, claim_metadata(parts.own)));
  } else if (parts.own.member.spec.volume_id.empty()) {
    QUORATE_TRY(create_own(client, kube::kClaims, render_claim(parts), parts.own.cluster.name));
  }
  QUORATE_TRY(keep_credentials(client, parts.own));
  if (!parts.pod.is_null()) QUORATE_TRY(restore_metadata(client, kube::kPods, parts.pod, pod_metadata(parts)));
  if (!start) return {};
  json::value pod = render_pod(parts.own.cluster, parts.own.member, images);
  merge(pod.at("metadata"), pod_metadata(parts));
  return create_pod(client, std::move(pod), parts.own.cluster.name);
}

Status adjust(const kube::Client& client, const Parts& parts, const Images& images) {
  const json::value wanted = render_pod(parts.own.cluster, parts.own.member, images);
  const json::array& containers = json::items(parts.pod, "/spec/containers");
  size_t index = 0;
  while (index < containers.size() && json::text(containers[index], "/name") != "etcd") ++index;

  json::array changes;
  changes.emplace_back(object{{"op", "test"}, {"path", "/metadata/uid"}, {"value", kube::uid_of(parts.pod)}});
  changes.emplace_back(object{{"op", "add"},
                              {"path", "/spec/containers/" + std::to_string(index) + "/resources"},
                              {"value", json::at(wanted, "/spec/containers/0/resources")}});
  const Status resized = client.patch(kube::kPods, kube::ref_of(parts.pod), kube::PatchType::Json, changes, "resize");
  const bool refused = resized.failed_with(Code::Invalid) || resized.failed_with(Code::Forbidden) ||
                       resized.failed_with(Code::NotFound) || resized.failed_with(Code::BadRequest);
  if (!resized && !refused) return resized.error();

  const object annotations = refused ? object{{kRecreateAnnotation, "true"}}
                                     : object{{kSettingsAnnotation, kube::annotation_of(wanted, kSettingsAnnotation)}};
  return patch_seen(client, kube::kPods, parts.pod, {{"metadata", object{{"annotations", annotations}}}});
}

// A deletion that gets no reply may still arrive, even after the spec has been changed back. The annotation keeps the
// Pod outdated until then, so that no other member is disrupted meanwhile.
Status stop(const kube::Client& client, const Parts& parts) {
  if (parts.pod.is_null()) return {};
  Status annotated =
      restore_metadata(client, kube::kPods, parts.pod, {{"annotations", object{{kReplacingAnnotation, "true"}}}});
  if (!annotated && !annotated.failed_with(Code::NotFound)) return annotated;
  return remove_seen(client, kube::kPods, parts.pod);
}

Status set_exclusion(const kube::Client& client, const Parts& parts, plan::Exclusion exclusion) {
  const object labels{{api::kClientServiceLabel, kExclusions.at(static_cast<size_t>(exclusion))}};
  QUORATE_TRY(restore_metadata(client, kube::kPods, parts.pod, {{"labels", labels}}));
  if (exclusion == plan::Exclusion::Maintenance) std::this_thread::sleep_for(kKubeProxyLag);
  return {};
}

Status grow(const kube::Client& client, const Parts& parts, api::Quantity size) {
  const object resources{{"requests", object{{"storage", api::format_quantity(size)}}}};
  Status grown = patch_seen(client, kube::kClaims, parts.claim, {{"spec", object{{"resources", resources}}}});
  // A quota forbids with the same code, and new volumes would not help against that.
  if (grown.failed_with(Code::Forbidden) && grown.error().cause.find("support resize") != std::string::npos) {
    return Error{Code::CannotGrow, grown.error().operation, grown.error().cause};
  }
  return grown;
}

Status release(const kube::Client& client, const Parts& parts, bool set_aside) {
  // A claim is annotated before it gets any data, so with its version a call that arrives late takes none.
  const std::string version = kube::resource_version_of(parts.claim);
  if (!parts.claim.is_null() && set_aside) {
    const object metadata{{"resourceVersion", version}, {"labels", object{{api::kSetAsideLabel, "true"}}}};
    QUORATE_TRY(patch_seen(client, kube::kClaims, parts.claim, {{"metadata", metadata}}));
  } else if (!parts.claim.is_null()) {
    const Status removed = client.remove(kube::kClaims, kube::ref_of(parts.claim),
                                         {.uid = kube::uid_of(parts.claim), .resource_version = version});
    if (!removed && !removed.failed_with(Code::NotFound)) return removed.error();
  }
  QUORATE_TRY(remove_seen(client, kube::kPods, parts.pod));
  return remove_seen(client, kMembers, parts.own.member_object);
}

}  // namespace quorate::hosts::pods
