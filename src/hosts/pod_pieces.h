#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "hosts/member_pod.h"

// What a member's Pod and a worker's have in common.
namespace quorate::hosts {

inline constexpr int kUser = 65532;
inline constexpr const char* kAgentPath = "/opt/quorate/quorate";
inline constexpr const char* kOrderFileFlag = "--order-file=/run/quorate/private/capture-order.json";
inline constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
inline constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

template <typename... Items>
json::array list(Items&&... items) {
  json::array made;
  (made.emplace_back(std::forward<Items>(items)), ...);
  return made;
}

json::value parsed(const api::Opaque& opaque);
json::object restricted();
json::object mount(const std::string& name, const std::string& path, bool read_only = false);
json::object probe(const char* path, int port, int period, int failures);
std::string etcd_image(const api::HostSettings& settings, const Images& images);

// What a template may override, of the Pod and of its container `backup`.
json::object common_spec(const api::HostSettings& settings, const Images& images);
json::object backup_container();
// What it may not, of that container.
json::object capture_container(const api::HostSettings& settings, const Images& images);
// Copies the executable into the volume `agent`.
json::object install_container(const api::HostSettings& settings);
void mount_stores(const std::vector<std::string>& claims, json::array& volumes,
                  std::initializer_list<json::object*> containers);

// `key` names a list of the template's spec.
void drop_containers(json::value& wishes, const char* key, const std::function<bool(const std::string&)>& matches);
void merge_template(json::value& pod, json::value wishes);
// For those of Quorate's containers that have been given none. A Pod with no requests is the first to be evicted.
void request_resources(json::value& pod);

// The URL at which a Pod that mounts it finds a pvc:// store. Any other is as it is.
std::string url_in_pod(const api::StoreRef& store);

}  // namespace quorate::hosts
