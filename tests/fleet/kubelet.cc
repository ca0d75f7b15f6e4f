#include "fleet/kubelet.h"

#include "api/codec.h"
#include "api/names.h"
#include "hosts/member_pod.h"
#include "hosts/objects.h"
#include "lib/pki/digest.h"

namespace quorate::fleet {
namespace {

using json::object;

// As large as a real one, since the operator keeps it.
object status_of(const json::value& pod, const std::string& address, bool is_ready) {
  const std::string now = format_time(wall_clock());
  object status{{"phase", "Running"}, {"podIP", address}, {"hostIP", "10.0.0.1"}, {"startTime", now}};
  json::array& conditions = status["conditions"].emplace_array();
  for (const std::string type :
       {"PodReadyToStartContainers", "Initialized", "PodScheduled", "ContainersReady", "Ready"}) {
    const bool holds = is_ready || !type.ends_with("Ready");
    conditions.emplace_back(object{{"type", type}, {"status", holds ? "True" : "False"}, {"lastTransitionTime", now}});
  }
  for (const auto& [kind, state] : {std::pair("initContainer", "terminated"), {"container", "running"}}) {
    json::array& statuses = status[format("{}Statuses", kind)].emplace_array();
    for (const json::value& container : json::items(pod, format("/spec/{}s", kind))) {
      const std::string image = json::text(container, "/image");
      statuses.emplace_back(object{{"name", json::text(container, "/name")},
                                   {"image", image},
                                   {"imageID", "sha256:" + pki::sha256(image)},
                                   {"containerID", "containerd://" + pki::sha256(address + image)},
                                   {"ready", is_ready},
                                   {"volumeMounts", json::at(container, "/volumeMounts")},
                                   {"state", object{{state, object{{"startedAt", now}}}}}});
    }
  }
  return {{"status", std::move(status)}};
}

}  // namespace

Kubelet::Kubelet(const kube::Client& client, Fleet& fleet)
    : client_(client),
      fleet_(fleet),
      queue_([this](const std::string& key, const std::stop_token&) {
        if (!tend(kube::Ref::from_key(key))) queue_.add_after(key, 1s);
      }),
      pods_(client, kube::kPods,
            {.labels = std::string(api::kManagedSelector),
             .on_change = [this](const json::value& before, const json::value& after) {
               queue_.add(kube::ref_of(after.is_null() ? before : after).key());
             }}) {
  fleet_.on_readiness = [this](const kube::Ref& pod) { queue_.add(pod.key()); };
}

Status Kubelet::tend(const kube::Ref& ref) {
  const std::optional<json::value> pod = pods_.get(ref);
  std::unique_lock lock(fleet_.mutex);
  if (!pod) {
    fleet_.stop(ref.name);
    return {};
  }
  if (!fleet_.addresses.contains(ref.name)) {
    lock.unlock();
    const auto secret = client_.get(kube::kSecrets, ref);
    QUORATE_TRY(secret);
    const object bound{{"status", object{{"phase", "Bound"}}}};
    QUORATE_TRY(client_.patch(kube::kClaims, ref, kube::PatchType::Merge, bound, "status"));
    const auto settings = api::read_host_settings(*json::parse(kube::annotation_of(*pod, hosts::kSettingsAnnotation)));
    lock.lock();
    fleet_.start(ref, hosts::read_secret(*secret)["token"], *settings);
  }
  const std::string address = fleet_.addresses.at(ref.name);
  const bool is_ready = fleet_.members.at(address).site->pod->ready;
  lock.unlock();
  if (json::text(*pod, "/status/podIP") == address && kube::condition_is_true(*pod, "Ready") == is_ready) return {};
  return client_.patch(kube::kPods, ref, kube::PatchType::Merge, status_of(*pod, address, is_ready), "status");
}

}  // namespace quorate::fleet
