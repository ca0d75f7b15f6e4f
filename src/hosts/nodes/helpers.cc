#include "hosts/nodes/helpers.h"

#include "hosts/pod_pieces.h"
#include "hosts/pods/observe.h"
#include "lib/base/format.h"
#include "plan/core/settings.h"
#include "plan/hosts/node_facts.h"

namespace quorate::hosts::nodes {
namespace {

using json::array;
using json::object;
using Kind = api::NodeOrder::Kind;

constexpr const char* kEarlierAnnotation = "quorate.dev/earlier-survey";
constexpr std::string_view kOrderFlag = "--order=";
// For putting the good revision back, and waiting for it.
constexpr Duration kTimeToGoBack = 4min;

// On the node's own network, since the Pods' may not be there yet. No scheduler is needed either.
object pinned_spec(const std::string& node, const std::string& agent_image, const Images& images) {
  object spec = common_spec({.agent_image = agent_image}, images);
  spec.erase("initContainers");
  spec["nodeName"] = node;
  spec["hostNetwork"] = true;
  spec["priorityClassName"] = "system-node-critical";
  spec["tolerations"] = list(object{{"operator", "Exists"}});
  return spec;
}

json::value render_pod(object metadata, const api::NodeOrder& order, const std::string& node,
                       const std::string& agent_image, const Images& images) {
  const bool reads_only = order.kind == Kind::Survey;
  array volumes;
  array mounts;
  for (const std::string& path :
       {api::node_home(order.cluster), order.data_directory, order.manifest_directory, std::string(api::kNodePki)}) {
    const std::string name = format("host-{}", volumes.size());
    volumes.emplace_back(host_path(name, path));
    mounts.emplace_back(mount(name, path, reads_only));
  }
  array arguments = list(std::string(kOrderFlag) + api::encode_order(order), "--report-file=/dev/termination-log");
  if (order.kind == Kind::Provide || order.kind == Kind::Replace) {
    volumes.emplace_back(object{{"name", "files"}, {"secret", object{{"secretName", order.member}}}});
    mounts.emplace_back(mount("files", "/etc/quorate", true));
    arguments.emplace_back(format("--files=/etc/quorate/{}", kFilesKey));
  }
  object security = restricted();
  // The folders may have been made by, or for, another user.
  security["capabilities"].as_object()["add"] = list("DAC_OVERRIDE", "FOWNER");
  object spec = pinned_spec(node, agent_image, images);
  spec["securityContext"] = as_plain_root();
  spec["restartPolicy"] = "OnFailure";
  // An eviction must not end a trial halfway.
  spec["terminationGracePeriodSeconds"] = order.kind == Kind::Replace ? (order.patience + kTimeToGoBack) / 1s : 30;
  spec["volumes"] = std::move(volumes);
  spec["containers"] = list(object{{"name", "installer"},
                                   {"image", agent_image},
                                   {"command", list("/quorate", "installer")},
                                   {"args", std::move(arguments)},
                                   {"securityContext", std::move(security)},
                                   {"terminationMessagePolicy", "FallbackToLogsOnError"},
                                   {"volumeMounts", std::move(mounts)}});
  metadata["labels"].as_object()["app.kubernetes.io/name"] = "quorate-installer";
  return object{{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

}  // namespace

std::string installer_name(const std::string& member) { return member + "-installer"; }

std::string surveyor_name(const std::string& cluster, const std::string& node) {
  return format("{}-s{}", cluster, plan::fingerprint(node).substr(0, 8));
}

json::value render_guard(const MemberObjects& objects, const Images& images) {
  const api::MemberSpec& member = objects.member.spec;
  json::value metadata =
      owned_metadata(objects.cluster, objects.member.metadata.name, kMembers, objects.member.metadata);
  merge(metadata, epoch_metadata(objects));
  object spec = pinned_spec(member.node->name, member.settings.agent_image, images);
  spec["terminationGracePeriodSeconds"] = 5;
  spec["containers"] =
      list(object{{"name", "guard"},
                  {"image", member.settings.agent_image},
                  {"command", list("/quorate", "guard")},
                  {"securityContext", restricted()},
                  {"readinessProbe", probe("/readyz", api::port_beside(member.client_port, api::kProbePort), 1, 2)}});
  // The Pod's own address does not follow a node that moves.
  spec["containers"].at(0).at("readinessProbe").at("httpGet").as_object()["host"] = member.address;
  return object{{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

json::value render_installer(const MemberObjects& objects, const api::NodeOrder& order, const Images& images) {
  const api::EtcdMember& member = objects.member;
  json::value pod =
      render_pod(owned_metadata(objects.cluster, installer_name(member.metadata.name), kMembers, member.metadata),
                 order, member.spec.node->name, order.spec.settings.agent_image, images);
  if (order.kind != Kind::Replace && !member.spec.volume_id.empty()) return pod;
  if (order.kind == Kind::Remove) return pod;
  // The image is then on the node before the member stops, and was pulled with Secrets that a static pod cannot have.
  pod.at("spec").as_object()["initContainers"] = list(object{{"name", "pull-etcd"},
                                                             {"image", etcd_image(member.spec.settings, images)},
                                                             {"command", list("etcd", "--version")},
                                                             {"securityContext", restricted()}});
  return pod;
}

json::value render_surveyor(const api::EtcdCluster& cluster, const std::string& node,
                            const std::optional<api::NodeReport>& earlier, const Images& images) {
  const api::Metadata& owner = cluster.metadata;
  object metadata = owned_metadata(owner, surveyor_name(owner.name, node), kClusters, owner);
  if (earlier) metadata["annotations"].as_object()[kEarlierAnnotation] = api::encode_report(*earlier);
  return render_pod(std::move(metadata), survey_order(cluster), node, plan::proven_agent_image(cluster.status), images);
}

std::optional<Installer> observe_installer(const json::value& pod) {
  if (pod.is_null()) return std::nullopt;
  Installer installer;
  const std::string argument = json::text(pod, "/spec/containers/0/args/0");
  if (auto order = api::decode_order(argument.substr(std::min(argument.size(), kOrderFlag.size()))))
    installer.order = *std::move(order);
  if (const auto created = parse_time(json::text(pod, "/metadata/creationTimestamp"))) installer.created = *created;
  if (auto earlier = api::decode_report(kube::annotation_of(pod, kEarlierAnnotation)))
    installer.report = *std::move(earlier);

  // The Pod's phase follows its container by a second or two.
  const json::value& ended = json::at(pod, "/status/containerStatuses/0/state/terminated");
  const bool succeeded = !ended.is_null() && json::integer(ended, "/exitCode") == 0;
  installer.has_ended = succeeded || json::text(pod, "/status/phase") == "Failed";
  if (installer.has_ended) {
    auto report = api::decode_report(json::text(ended, "/message"));
    installer.report = succeeded && report
                           ? *std::move(report)
                           : api::NodeReport{.problem = format("the Pod {} ended without a report: {}",
                                                               kube::name_of(pod), json::text(pod, "/status/message"))};
    return installer;
  }
  plan::Host waiting;
  pods::explain_pending(pod, waiting);
  if (waiting.problem_is_final) installer.obstacle = std::move(waiting.problem);
  return installer;
}

}  // namespace quorate::hosts::nodes
