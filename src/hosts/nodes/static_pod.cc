#include "hosts/nodes/static_pod.h"

#include "api/codec.h"
#include "hosts/objects.h"
#include "hosts/pod_pieces.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"
#include "plan/core/settings.h"

namespace quorate::hosts::nodes {
namespace {

using json::array;
using json::object;

constexpr const char* kInheritedMount = "/etc/quorate-inherited";

// Neither the Services nor the budget select it: its guard stands for it there.
object metadata_of(const api::Metadata& cluster, const api::EtcdMember& member, bool as_kubeadms) {
  object annotations{{api::kClusterAnnotation, cluster.name},
                     {"quorate.dev/member-name", member.metadata.name},
                     {"kubectl.kubernetes.io/default-container", "etcd"}};
  object labels = selector_labels(cluster.name);
  labels["app.kubernetes.io/name"] = "etcd-static";
  if (as_kubeadms) {
    labels = {{"component", "etcd"}, {"tier", "control-plane"}};
    annotations["kubeadm.kubernetes.io/etcd.advertise-client-urls"] =
        "https://" + api::host_and_port(member.spec.address, member.spec.client_port);
  }
  return {{"name", as_kubeadms ? "etcd" : cluster.name},
          {"namespace", as_kubeadms ? "kube-system" : cluster.namespace_name},
          {"labels", std::move(labels)},
          {"annotations", std::move(annotations)}};
}

void make_observer(json::value& pod) {
  json::value& etcd = pod.at("spec").at("containers").at(0);
  array& volumes = pod.at("spec").at("volumes").as_array();
  etcd.at("args").as_array().emplace_back(format("--inherited-directory={}", kInheritedMount));
  // One by one, since the CA's key lies beside them.
  for (const auto& [file, as] :
       {std::pair("ca.crt", "ca.crt"), {"healthcheck-client.crt", "tls.crt"}, {"healthcheck-client.key", "tls.key"}}) {
    const std::string name = format("inherited-{}", volumes.size());
    volumes.emplace_back(host_path(name, format("{}/{}", api::kKubeadmPki, file), "File"));
    etcd.at("volumeMounts").as_array().emplace_back(mount(name, format("{}/{}", kInheritedMount, as), true));
  }
}

std::string render_manifest(const api::EtcdCluster& cluster, api::EtcdMember member, const Images& images,
                            bool observes) {
  api::Settings& settings = member.spec.settings;
  if (observes)
    std::tie(settings.captures, settings.pod_template, settings.resources) =
        std::tuple(false, api::Opaque{}, api::Opaque{});
  json::value pod =
      render_static_pod(cluster.metadata, member, images,
                        {.metadata = metadata_of(cluster.metadata, member, member.spec.node->kubeadm && !observes),
                         .data_directory = cluster.spec.hosts.nodes->data_directory,
                         .control_volume = host_path("control", api::node_home(cluster.metadata.name) + "/control"),
                         .digest = observes ? api::kInherited : digest_of(member.metadata.name, member.spec)});
  if (observes) make_observer(pod);
  return "# Quorate writes this file, and undoes changes to it. Edit the EtcdCluster instead.\n" + kube::to_yaml(pod);
}

}  // namespace

std::string digest_of(const std::string& member, const api::MemberSpec& spec) {
  const json::value settings = api::to_json(static_cast<const api::HostSettings&>(spec.settings));
  return plan::fingerprint(
      format("{} {} {}", member, spec.node->kubeadm ? spec.address : "", json::canonical(settings)));
}

api::NodeOrder survey_order(const api::EtcdCluster& cluster) {
  const api::NodesHost& host = *cluster.spec.hosts.nodes;
  return {.cluster = cluster.metadata.name,
          .namespace_name = cluster.metadata.namespace_name,
          .data_directory = host.data_directory,
          .manifest_directory = host.manifest_directory,
          .client_port = host.client_port,
          .patience = cluster.spec.recovery.start_timeout,
          .generation = cluster.metadata.generation};
}

api::NodeOrder order_for(const api::EtcdCluster& cluster, const api::EtcdMember& member, api::NodeOrder::Kind kind,
                         const Images& images) {
  api::NodeOrder order = survey_order(cluster);
  order.kind = kind;
  order.member = member.metadata.name;
  order.spec = member.spec;
  if (kind == api::NodeOrder::Kind::Remove) return order;
  order.digest = digest_of(order.member, member.spec);
  order.manifest = render_manifest(cluster, member, images, false);
  if (member.spec.node->kubeadm) order.observer = render_manifest(cluster, member, images, true);
  return order;
}

}  // namespace quorate::hosts::nodes
