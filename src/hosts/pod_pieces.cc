#include "hosts/pod_pieces.h"

#include <algorithm>

#include "api/names.h"
#include "hosts/objects.h"
#include "lib/base/format.h"

namespace quorate::hosts {
namespace {

using json::array;
using json::object;

}  // namespace

json::value parsed(const api::Opaque& opaque) {
  auto document = json::parse(opaque.text);
  return document ? std::move(*document) : object{};
}

object restricted() {
  return {{"allowPrivilegeEscalation", false},
          {"readOnlyRootFilesystem", true},
          {"capabilities", object{{"drop", list("ALL")}}}};
}

object mount(const std::string& name, const std::string& path, bool read_only) {
  return {{"name", name}, {"mountPath", path}, {"readOnly", read_only}};
}

std::string etcd_image(const api::HostSettings& settings, const Images& images) {
  return settings.image.empty() ? images.etcd_repository + ":v" + settings.version.text() : settings.image;
}

object common_spec(const api::HostSettings& settings, const Images& images) {
  const object install{
      {"name", "install-agent"}, {"securityContext", restricted()}, {"resources", parsed(settings.resources)}};
  object spec{{"automountServiceAccountToken", false},
              {"enableServiceLinks", false},
              {"securityContext", object{{"runAsNonRoot", true},
                                         {"runAsUser", kUser},
                                         {"runAsGroup", kUser},
                                         {"fsGroup", kUser},
                                         {"fsGroupChangePolicy", "OnRootMismatch"},
                                         {"seccompProfile", object{{"type", "RuntimeDefault"}}}}},
              {"initContainers", list(install)}};
  if (!images.pull_secrets.empty()) {
    array& secrets = spec["imagePullSecrets"].emplace_array();
    for (const std::string& name : images.pull_secrets) secrets.emplace_back(object{{"name", name}});
  }
  return spec;
}

object backup_container() {
  return {{"name", "backup"}, {"securityContext", restricted()}, {"terminationMessagePolicy", "FallbackToLogsOnError"}};
}

// It reaches etcd and the agent through the scratch directory alone, and listens on nothing.
object capture_container(const api::HostSettings& settings, const Images& images) {
  return {
      {"name", "backup"},
      {"image", etcd_image(settings, images)},
      {"command", list(kAgentPath, "capture")},
      {"args", list(kOrderFileFlag, "--report-file=/run/quorate/private/capture-report.json",
                    "--etcd-socket=/run/quorate/private/etcd.sock:0", "--jwt-key-file=/run/quorate/private/jwt.pem")},
      {"volumeMounts", list(mount("agent", "/opt/quorate", true), mount("scratch", "/run/quorate"))}};
}

object probe(const char* path, int port, int period, int failures) {
  return {{"httpGet", object{{"path", path}, {"port", port}}},
          {"periodSeconds", period},
          {"timeoutSeconds", 3},
          {"failureThreshold", failures}};
}

object install_container(const api::HostSettings& settings) {
  return {{"name", "install-agent"},
          {"image", settings.agent_image},
          {"command", list("/quorate", "install", kAgentPath)},
          {"volumeMounts", list(mount("agent", "/opt/quorate"))}};
}

void mount_stores(const std::vector<std::string>& claims, array& volumes, std::initializer_list<object*> containers) {
  for (size_t index = 0; index < claims.size(); ++index) {
    const std::string name = format("store-{}", index);
    volumes.emplace_back(object{{"name", name}, {"persistentVolumeClaim", object{{"claimName", claims[index]}}}});
    for (object* container : containers) {
      container->at("volumeMounts")
          .as_array()
          .emplace_back(mount(name, format("{}{}", api::kStoreMounts, claims[index])));
    }
  }
}

void drop_containers(json::value& wishes, const char* key, const std::function<bool(const std::string&)>& matches) {
  if (json::items(wishes, format("/spec/{}", key)).empty()) return;
  array& containers = wishes.at("spec").at(key).as_array();
  const auto dropped =
      std::ranges::remove_if(containers, matches, [](const json::value& it) { return json::text(it, "/name"); });
  containers.erase(dropped.begin(), dropped.end());
}

void merge_template(json::value& pod, json::value wishes) {
  // An empty list would replace Quorate's containers.
  if (json::at(wishes, "/spec").is_object()) {
    for (const char* key : {"containers", "initContainers"}) {
      if (json::items(wishes, format("/spec/{}", key)).empty()) wishes.at("spec").as_object().erase(key);
    }
  }
  merge(pod, wishes);
}

void request_resources(json::value& pod) {
  const std::map<std::string, object> requests{{"etcd", {{"cpu", "100m"}, {"memory", "128Mi"}}},
                                               {"backup", {{"cpu", "10m"}, {"memory", "64Mi"}}}};
  for (json::value& container : pod.at("spec").at("containers").as_array()) {
    const auto own = requests.find(json::text(container, "/name"));
    const json::value& given = json::at(container, "/resources");
    if (own != requests.end() && (given.is_null() || given == object{}))
      container.as_object()["resources"] = object{{"requests", own->second}};
  }
}

std::string url_in_pod(const api::StoreRef& store) {
  if (store.claim().empty()) return store.url;
  return format("file://{}{}", api::kStoreMounts, store.url.substr(store.url.find("://") + 3));
}

}  // namespace quorate::hosts
