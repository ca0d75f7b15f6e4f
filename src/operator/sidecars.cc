#include "operator/sidecars.h"

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::operate {
namespace {

constexpr const char* kSidecar = "backup-restore";
constexpr const char* kStoppedAnnotation = "quorate.dev/stopped-sidecar";

const json::value& sidecar_in(const json::value& pod, const char* list) {
  for (const json::value& container : json::items(pod, list)) {
    if (json::text(container, "/name") == kSidecar) return container;
  }
  return json::at(pod, "/none");
}

}  // namespace

void observe_sidecars(View& view, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  if (!seen.status.migration || seen.status.migration->state != api::MigrationState::Retiring) return;
  const auto pods = lookups.list(
      kube::kPods, {.ns = seen.metadata.namespace_name, .labels = format("{}=etcd-druid", api::kManagedByLabel)},
      view.now, 0s);
  if (!pods) return void(seen.obstacle = pods.error().message());
  for (const json::value& pod : json::items(*pods, "")) {
    const std::string name = kube::name_of(pod);
    const json::value& status = sidecar_in(pod, "/status/containerStatuses");
    const auto annotations = json::strings(pod, "/metadata/annotations");
    const auto stopped = annotations.find(kStoppedAnnotation);
    const bool is_stopping = stopped != annotations.end();
    const bool still_runs = is_stopping && !json::at(status, "/state/running").is_null() &&
                            json::text(status, "/imageID") == stopped->second;
    if (sidecar_in(pod, "/spec/containers").is_null() || (is_stopping && !still_runs)) continue;
    for (const plan::Member& member : seen.members) {
      for (const api::Peer& peer : member.report ? member.report->membership : std::vector<api::Peer>()) {
        if (peer.peer_url.find("://" + name + ".") != std::string::npos)
          seen.sidecars.push_back({peer.id, name, is_stopping});
      }
    }
  }
}

// An image is all that can be changed of a running container. Quorate's own exits at once on the sidecar's arguments.
Status stop_sidecar(const kube::Client& client, const View& view, const std::string& pod) {
  const kube::Ref ref{view.seen.metadata.namespace_name, pod};
  const auto found = client.get(kube::kPods, ref);
  QUORATE_TRY(found);
  const std::string running = json::text(sidecar_in(*found, "/status/containerStatuses"), "/imageID");
  const json::object container{{"name", kSidecar}, {"image", view.seen.status.agent_image}};
  return client.patch(
      kube::kPods, ref, kube::PatchType::Strategic,
      json::object{{"metadata", json::object{{"annotations", json::object{{kStoppedAnnotation, running}}}}},
                   {"spec", json::object{{"containers", json::array(1, container)}}}});
}

}  // namespace quorate::operate
