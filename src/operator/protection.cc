#include "operator/protection.h"

#include <optional>

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::operate {
namespace {

// Judged by the old object, so that taking a label off is no way round.
std::optional<std::string> objection_to(const json::value& request, const ClusterReader& read_cluster) {
  const json::value& object = json::at(request, "/oldObject");
  const kube::Ref owner{kube::namespace_of(object), kube::label_of(object, api::kInstanceLabel)};
  if (kube::label_of(object, api::kManagedByLabel) != "quorate" || owner.name.empty()) return std::nullopt;

  const auto cluster = read_cluster(owner);
  // What a deleted cluster has left behind is the user's.
  if (cluster.failed_with(Code::NotFound)) return std::nullopt;
  if (!cluster)
    return format("cannot tell whether the EtcdCluster {} protects it: {}", owner.name, cluster.error().message());
  if (kube::annotation_of(*cluster, api::kUnprotectedAnnotation) == "true") return std::nullopt;
  return format(
      "the {} {} belongs to the EtcdCluster {}, and changing it by hand can cost quorum or data. Edit the "
      "cluster, or create an EtcdTask. To go ahead anyway: kubectl annotate -n {} etcdcluster {} {}=true",
      json::text(request, "/kind/kind"), kube::name_of(object), owner.name, owner.ns, owner.name,
      api::kUnprotectedAnnotation);
}

}  // namespace

json::value review(const json::value& admission, const ClusterReader& read_cluster) {
  const json::value& request = json::at(admission, "/request");
  const std::optional<std::string> objection = objection_to(request, read_cluster);
  json::object response{{"uid", json::text(request, "/uid")}, {"allowed", !objection}};
  if (objection) response["status"] = json::object{{"code", 403}, {"reason", "Forbidden"}, {"message", *objection}};
  return json::object{{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
}

}  // namespace quorate::operate
