#pragma once

#include "api/fields.h"
#include "api/machines_spec.h"

namespace quorate::api {

constexpr auto names(Of<BootstrapFormat>) { return std::array{"cloud-config", "ignition", "bottlerocket"}; }
constexpr auto names(Of<AddressType>) { return std::array{"InternalIP", "InternalDNS", "ExternalIP", "ExternalDNS"}; }

// They become parts of URLs.
inline constexpr const char* kObjectName = R"({"maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"})";
// Such a URL needs no escape in a unit file or in TOML, but for its percent signs.
inline constexpr const char* kPlainUrl = R"({"maxLength":2000,"pattern":"^https?://[!#-\\[\\]-~]+$"})";

void fields(Of<ObjectRef>, auto& field) {
  field("apiGroup", &ObjectRef::api_group, "Its API group.", Rules{.required = true, .schema = kObjectName});
  field("kind", &ObjectRef::kind, "Its kind.",
        Rules{.required = true, .schema = R"({"maxLength":63,"pattern":"^[A-Z][A-Za-z0-9]*$"})"});
  field("name", &ObjectRef::name, "Its name, in this namespace.", Rules{.required = true, .schema = kObjectName});
}

void fields(Of<MachineFile>, auto& field) {
  field("path", &MachineFile::path, "Where it is written.",
        Rules{.required = true,
              .checks = {{"self.matches('^(/[^/[:cntrl:]]+)+$') && !self.matches('/[.][.]?(/|$)')",
                          "must be an absolute path, with no . or .. in it"},
                         {"!self.matches('^/etc/(quorate(/|$)|.*[/-]quorate[-.][^/]*$)')",
                          "Quorate keeps its own files under /etc/quorate and under names with quorate in them"}},
              .schema = R"({"maxLength":255})"});
  field("content", &MachineFile::content, "Its text, which is written as it is.",
        Rules{.schema = R"({"maxLength":65536})"});
  field("permissions", &MachineFile::permissions, "In octal, and in quotes.",
        Rules{.schema = R"({"pattern":"^0?[0-7]{3}$"})"});
  field("owner", &MachineFile::owner, "USER or USER:GROUP; if omitted, root.",
        Rules{.schema = R"({"pattern":"^[a-z_][-a-z0-9_]{0,31}(:[a-z_][-a-z0-9_]{0,31})?$"})"});
}

void fields(Of<MachineUser>, auto& field) {
  field("name", &MachineUser::name, "The account, which has no password.",
        Rules{.required = true, .schema = R"({"maxLength":32,"pattern":"^[a-z_][-a-z0-9_]*$"})"});
  field("groups", &MachineUser::groups, "Further groups, which the image must have.",
        Rules{.schema = R"({"maxItems":20,"items":{"type":"string","pattern":"^[a-z_][-a-z0-9_]{0,31}$"}})"});
  field("sshAuthorizedKeys", &MachineUser::ssh_authorized_keys, "Public keys, one line each.",
        Rules{.schema = R"({"maxItems":20,"items":{"type":"string","maxLength":8192,)"
                        R"("pattern":"^[^\\x00-\\x1f]+[\\r\\n]*$"}})"});
  field("shell", &MachineUser::shell, "Its login shell.", Rules{.schema = R"({"pattern":"^/[-/._A-Za-z0-9]+$"})"});
  field("sudo", &MachineUser::sudo, "Whether it may become root.");
}

void fields(Of<Proxy>, auto& field) {
  field("url", &Proxy::url, "The proxy, for HTTP and HTTPS.", Rules{.required = true, .schema = kPlainUrl});
  field("noProxy", &Proxy::no_proxy, "Hosts, domains and networks that are reached without it.",
        Rules{.schema = R"({"maxItems":100,"items":{"type":"string","pattern":"^[-*.:/_A-Za-z0-9]+$"}})"});
}

void fields(Of<RegistryMirror>, auto& field) {
  field("registry", &RegistryMirror::registry, "The registry that images name, such as docker.io.",
        Rules{.required = true, .schema = R"({"maxLength":260,"pattern":"^[a-z0-9][-.a-z0-9]*(:[0-9]+)?$"})"});
  field("url", &RegistryMirror::url, "What is asked first.", Rules{.required = true, .schema = kPlainUrl});
  field("caCertificate", &RegistryMirror::ca_certificate, "The mirror's CA, in PEM.",
        Rules{.checks = {{"self.contains('-----BEGIN CERTIFICATE-----') && !self.contains('PRIVATE KEY')",
                          "must be a certificate in PEM, and no key"}},
              .schema = R"({"maxLength":16384})"});
}

void fields(Of<MachineRecipe>, auto& field) {
  const auto keyed_by = [](const std::string& key) {
    return Rules{.schema =
                     R"({"maxItems":50,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":[")" + key + "\"]}"};
  };
  const Rules commands{.schema = R"({"maxItems":100,"items":{"type":"string","minLength":1,"maxLength":16384,)"
                                 R"("pattern":"^[^\\x00]*$"}})"};
  field("infrastructureRef", &MachineRecipe::infrastructure_ref,
        "Any provider's machine template. Its image must have containerd and a kubelet.",
        Rules{.required = true,
              .checks = {{"self.kind.matches('.Template$')", "must name a template, such as an AWSMachineTemplate"}}});
  field("kubernetesVersion", &MachineRecipe::kubernetes_version,
        "A Machine's spec.version, by which some providers choose its image. If omitted, the control plane's at the "
        "time.",
        Rules{.schema = R"({"maxLength":100,"pattern":"^v?[0-9]+[.][0-9]+[.][0-9]+[-+.A-Za-z0-9]*$"})"});
  field("format", &MachineRecipe::format, "The kind of bootstrap data that the image reads.");
  field("files", &MachineRecipe::files, "Further files.", keyed_by("path"));
  field("users", &MachineRecipe::users, "Further accounts.", keyed_by("name"));
  field("commandsBefore", &MachineRecipe::commands_before,
        "Shell commands that run once, before the kubelet starts. If one fails, the Machine does not start etcd.",
        commands);
  field("commandsAfter", &MachineRecipe::commands_after, "The same, after the kubelet has been started.", commands);
  field("proxy", &MachineRecipe::proxy, "For pulling images, and for the commands.");
  field("registryMirrors", &MachineRecipe::registry_mirrors, "Where images are pulled from.", keyed_by("registry"));
}

void fields(Of<MachinesHost>, auto& field) {
  field("clusterName", &MachinesHost::cluster_name, "The Cluster that this etcd serves, in this namespace.",
        Rules{.required = true,
              .checks = {{"self == oldSelf", "cannot be changed"}},
              .schema = R"({"maxLength":63,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"})"});
  field("controlPlaneRef", &MachinesHost::control_plane_ref,
        "The KubeadmControlPlane that is given the endpoints. If omitted, the Cluster's, if it is of that kind.",
        Rules{.checks = {{"self.kind == 'KubeadmControlPlane' && self.apiGroup == 'controlplane.cluster.x-k8s.io'",
                          "must name a KubeadmControlPlane of controlplane.cluster.x-k8s.io; leave it out for any "
                          "other kind of control plane"}}});
  fields(Of<MachineRecipe>{}, field);
  field("addressType", &MachinesHost::address_type,
        "Which of a new Machine's addresses is used. If omitted, the first that it has of InternalIP, ExternalIP, "
        "InternalDNS and ExternalDNS.");
  field("bootTimeout", &MachinesHost::boot_timeout,
        "How long a new Machine's agent may take to answer before the Machine is replaced.");
  field("resources", &MachinesHost::resources, "The requests and limits of the etcd container.");
  field("template", &MachinesHost::pod_template, "Merged over each static pod, as on nodes.");
}

}  // namespace quorate::api
