#include "hosts/static_pod.h"

#include "hosts/objects.h"
#include "hosts/pod_pieces.h"
#include "lib/base/format.h"

namespace quorate::hosts {
namespace {

using json::array;
using json::object;

// That of system-node-critical, which no admission fills in for a static pod.
constexpr int kPriority = 2000001000;

object local_probe(const char* path, const api::MemberSpec& spec, int period, int failures) {
  object made = probe(path, api::port_beside(spec.client_port, api::kProbePort), period, failures);
  made["httpGet"].as_object()["host"] = "127.0.0.1";
  return made;
}

// What a template may override.
object static_pod_defaults(const api::MemberSpec& member) {
  const api::Settings& settings = member.settings;
  const object etcd{{"name", "etcd"},
                    {"securityContext", restricted()},
                    {"resources", parsed(settings.resources)},
                    {"terminationMessagePolicy", "FallbackToLogsOnError"},
                    {"livenessProbe", local_probe("/livez", member, 10, 6)},
                    {"readinessProbe", local_probe("/readyz", member, 2, 2)}};
  // A pull Secret is among the things to which a static pod cannot refer.
  object spec = common_spec(settings, {});
  spec["securityContext"] = as_plain_root();
  spec["priorityClassName"] = "system-node-critical";
  spec["priority"] = kPriority;
  spec["containers"] = settings.captures ? list(etcd, backup_container()) : list(etcd);
  return {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", object{}}, {"spec", std::move(spec)}};
}

// What it may not.
object static_pod_essentials(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images,
                             const StaticPodSite& site) {
  const api::MemberSpec& spec = member.spec;
  const auto port = [&](const char* name, int usual) {
    return format("--{}-port={}", name, api::port_beside(spec.client_port, usual));
  };
  const object etcd{
      {"name", "etcd"},
      {"image", etcd_image(spec.settings, images)},
      {"command", list(kAgentPath, "agent")},
      {"args", list("--cluster=" + cluster.namespace_name + "/" + cluster.name, "--member=" + member.metadata.name,
                    format("--volume={}", kVolumeMount), "--control-directory=/etc/quorate",
                    "--scratch-directory=/run/quorate", port("metrics", api::kMetricsPort),
                    port("control", api::kControlPort), port("probe", api::kProbePort), "--manifest=" + site.digest)},
      {"volumeMounts", list(mount("data", kVolumeMount), mount("agent", "/opt/quorate", true),
                            mount("control", "/etc/quorate", true), mount("scratch", "/run/quorate"))}};
  const array volumes =
      list(host_path("data", site.data_directory), object{{"name", "agent"}, {"emptyDir", object{}}},
           site.control_volume, object{{"name", "scratch"}, {"emptyDir", object{{"medium", "Memory"}}}});
  return {{"metadata", site.metadata},
          {"spec", object{{"hostNetwork", true},
                          {"restartPolicy", "Always"},
                          {"initContainers", list(install_container(spec.settings))},
                          {"containers",
                           spec.settings.captures ? list(etcd, capture_container(spec.settings, images)) : list(etcd)},
                          {"volumes", volumes}}}};
}

}  // namespace

json::value render_static_pod(const api::Metadata& cluster, const api::EtcdMember& member, const Images& images,
                              const StaticPodSite& site) {
  const api::Settings& settings = member.spec.settings;
  json::value pod = static_pod_defaults(member.spec);
  json::value wishes = parsed(settings.pod_template);
  if (!settings.captures)
    drop_containers(wishes, "containers", [](const std::string& name) { return name == "backup"; });
  merge_template(pod, std::move(wishes));
  merge(pod, static_pod_essentials(cluster, member, images, site));
  request_resources(pod);
  return pod;
}

// The data directory is root's, as kubeadm leaves it, and SELinux lets no ordinary container into a host's folders.
object as_plain_root() {
  return {{"runAsUser", 0},
          {"runAsGroup", 0},
          {"seLinuxOptions", object{{"type", "spc_t"}}},
          {"seccompProfile", object{{"type", "RuntimeDefault"}}}};
}

object host_path(const std::string& name, const std::string& path, const char* type) {
  return {{"name", name}, {"hostPath", object{{"path", path}, {"type", type}}}};
}

}  // namespace quorate::hosts
