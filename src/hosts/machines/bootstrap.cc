#include "hosts/machines/bootstrap.h"

#include <boost/algorithm/string/replace.hpp>

#include "hosts/machines/formats.h"
#include "hosts/pod_pieces.h"
#include "hosts/static_pod.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::hosts::machines {
namespace {

using boost::algorithm::replace_all_copy;
using json::object;

constexpr const char* kScript = "/etc/quorate/bootstrap.sh";

// It has no server, and evicts nothing: etcd is all that runs here.
constexpr const char* kKubeletConfig = R"(apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /etc/quorate/manifests
enableServer: false
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
failSwapOn: false
evictionHard: {nodefs.available: 0%, imagefs.available: 0%, nodefs.inodesFree: 0%}
)";

// The image's own unit waits for a kubeadm that never runs. Flatcar's images keep the kubelet in /opt/bin.
constexpr const char* kKubeletUnit = R"([Unit]
Description=A standalone kubelet for this machine's etcd member
Wants=network-online.target containerd.service
After=network-online.target containerd.service
Conflicts=kubelet.service
RequiresMountsFor=/var/lib/etcd
StartLimitIntervalSec=0

[Service]
Environment=PATH=/opt/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
EnvironmentFile=-/etc/default/kubelet
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=/usr/bin/env kubelet --config=/etc/quorate/kubelet.yaml $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
)";

std::string for_shell(const std::string& text) { return "'" + replace_all_copy(text, "'", R"('\'')") + "'"; }

std::vector<std::pair<std::string, std::string>> environment_of(const api::Proxy& proxy) {
  const std::string exempt = join(proxy.no_proxy, ",");
  return {{"HTTP_PROXY", proxy.url}, {"HTTPS_PROXY", proxy.url}, {"NO_PROXY", exempt},
          {"http_proxy", proxy.url}, {"https_proxy", proxy.url}, {"no_proxy", exempt}};
}

// Each command has a shell of its own, so that one's open quote or `exit` cannot take Quorate's lines with it.
std::string script_for(const api::MachineRecipe& recipe) {
  std::string script = "set -e\n";
  const auto run = [&](const std::vector<std::string>& commands) {
    for (const std::string& command : commands) script += format("/bin/sh -ec -- {}\n", for_shell(command));
  };
  if (recipe.proxy) {
    for (const auto& [name, value] : environment_of(*recipe.proxy))
      script += format("export {}={}\n", name, for_shell(value));
  }
  run(recipe.commands_before);
  script += "systemctl daemon-reload\n";
  if (recipe.proxy) script += "systemctl restart containerd.service\n";
  script += "systemctl enable --now quorate-kubelet.service\n";
  run(recipe.commands_after);
  return script + "mkdir -p /run/cluster-api\necho success >/run/cluster-api/bootstrap-success.complete\n";
}

void add_mirror(const api::RegistryMirror& mirror, std::vector<api::MachineFile>& files) {
  const std::string folder = "/etc/containerd/certs.d/" + mirror.registry;
  std::string hosts = format("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\n", in_double_quotes(mirror.url));
  if (!mirror.ca_certificate.empty()) {
    files.push_back({folder + "/quorate-ca.crt", mirror.ca_certificate});
    hosts += format("ca = {}\n", in_double_quotes(files.back().path));
  }
  files.push_back({folder + "/hosts.toml", hosts});
}

Result<Installation> installation_of(const api::MachineRecipe& recipe, const std::string& manifest) {
  std::vector<api::MachineFile> files{{"/etc/quorate/manifests/etcd.yaml", manifest, "0600"},
                                      {"/etc/quorate/kubelet.yaml", kKubeletConfig},
                                      {"/etc/systemd/system/quorate-kubelet.service", kKubeletUnit},
                                      {kScript, script_for(recipe), "0600"}};
  if (recipe.proxy) {
    std::string unit = "[Service]\n";
    for (const auto& [name, value] : environment_of(*recipe.proxy)) {
      unit += format("Environment=\"{}={}\"\n", name, replace_all_copy(value, "%", "%%"));
    }
    files.push_back({"/etc/systemd/system/containerd.service.d/quorate-proxy.conf", unit, "0600"});
  }
  for (const api::RegistryMirror& mirror : recipe.registry_mirrors) add_mirror(mirror, files);
  std::string sudoers;
  for (const api::MachineUser& user : recipe.users) {
    if (user.sudo) sudoers += user.name + " ALL=(ALL) NOPASSWD:ALL\n";
  }
  if (!sudoers.empty()) files.push_back({"/etc/sudoers.d/quorate-users", sudoers, "0440"});

  for (const api::MachineFile& file : recipe.files) {
    if (std::ranges::count(files, file.path, &api::MachineFile::path) > 0) {
      return Error{Code::Invalid, "", format("hosts.machines.files has {}, which Quorate writes itself", file.path)};
    }
    files.push_back(file);
  }
  return Installation{std::move(files), recipe.users, kScript};
}

}  // namespace

// Bottlerocket takes no files, so the manifest carries the credentials in every format. With no API server it has no
// mirror pod to show them.
std::string render_manifest(const api::Metadata& cluster, const api::EtcdMember& member, const SecretData& credentials,
                            const Images& images) {
  object annotations;
  json::array items;
  for (const auto& [name, content] : credentials) {
    annotations["quorate.dev/" + name] = content;
    const object field{{"fieldPath", format("metadata.annotations['quorate.dev/{}']", name)}};
    items.emplace_back(object{{"path", name}, {"fieldRef", field}});
  }
  const StaticPodSite site{
      .metadata = {{"name", "etcd"}, {"namespace", "kube-system"}, {"annotations", std::move(annotations)}},
      .data_directory = kVolumeMount,
      .control_volume = {{"name", "control"}, {"downwardAPI", object{{"items", std::move(items)}}}},
      .digest = member.metadata.name};
  return kube::to_yaml(render_static_pod(cluster, member, images, site));
}

Result<std::string> render_bootstrap(const api::MachineRecipe& recipe, const std::string& manifest) {
  if (recipe.format == api::BootstrapFormat::Bottlerocket) {
    if (recipe.files.empty() && recipe.users.empty() && recipe.commands_before.empty() &&
        recipe.commands_after.empty()) {
      return as_bottlerocket(recipe, manifest);
    }
    return Error{Code::Invalid, "",
                 "the format bottlerocket cannot carry files, users, commandsBefore or commandsAfter"};
  }
  const auto installation = installation_of(recipe, manifest);
  QUORATE_TRY(installation);
  return recipe.format == api::BootstrapFormat::Ignition ? as_ignition(*installation) : as_cloud_config(*installation);
}

std::string objection_to_format(const api::MachineRecipe& recipe) {
  const std::string& kind = recipe.infrastructure_ref.kind;
  if (kind == "VSphereMachineTemplate" && recipe.format == api::BootstrapFormat::Bottlerocket)
    return "vSphere's provider drops Bottlerocket data, so the Machines would boot with no etcd: use another format";
  // It deletes that object once the Machine has a Node, and these never do.
  if (kind == "AWSMachineTemplate" && recipe.format == api::BootstrapFormat::Ignition)
    return "AWS's provider would leave the Ignition data, with each member's token, in S3: use the format cloud-config";
  return "";
}

}  // namespace quorate::hosts::machines
