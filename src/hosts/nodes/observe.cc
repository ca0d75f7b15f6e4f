#include "hosts/nodes/observe.h"

#include "lib/base/format.h"

namespace quorate::hosts::nodes {
namespace {

using plan::HostState;
using Kind = api::NodeOrder::Kind;

// A new revision has come up, or its kubelet has begun to say why not, well before this.
constexpr Duration kSilenceWorthALook = 45s;
constexpr Duration kAfterAProblem = 15s;
constexpr Duration kGraceForPulls = 15s;
// A little less than the planner waits before it tries a rejected change again.
constexpr Duration kRefusalLasts = 55min;

Time time_at(const json::value& object, std::string_view path, Time otherwise) {
  const auto time = parse_time(json::text(object, path));
  return time ? *time : otherwise;
}

bool is_cordoned(const json::value& node) { return json::flag(node, "/spec/unschedulable"); }
bool is_ready(const json::value& node) { return kube::condition_is_true(node, "Ready"); }
std::string wanted_digest(const Parts& parts) {
  return digest_of(parts.own.member.metadata.name, parts.own.member.spec);
}

// It cannot start, and what it was to install is no longer wanted.
bool is_overtaken(const Parts& parts, const Installer& installer) {
  return !installer.obstacle.empty() && installer.order.kind != Kind::Remove &&
         installer.order.digest != wanted_digest(parts);
}

bool is_being_removed(const std::optional<Installer>& installer) {
  return installer && installer->order.kind == Kind::Remove;
}

void observe_guard(const Parts& parts, plan::Host& host, Time now) {
  const json::value& guard = parts.guard;
  host.ready = kube::condition_is_true(guard, "Ready") && !kube::is_being_deleted(guard);
  const auto& transitions = parts.own.member.status.transitions;
  const bool was_down = !transitions.empty() && transitions.back().state != api::MemberState::Serving;
  host.since =
      time_at(kube::condition_of(guard, "Ready"), "/lastTransitionTime", was_down ? transitions.back().at : now);
  if (guard.is_null() && is_cordoned(parts.node)) host.problem = "its node is drained";
}

void add_installers_word(const Parts& parts, const Installer& installer, int64_t generation, Time now,
                         plan::Host& host) {
  const bool replaces = installer.order.kind == Kind::Replace;
  if (!installer.has_ended) {
    const bool is_stuck = !installer.obstacle.empty() && now - installer.created >= kGraceForPulls;
    // No change comes to the aid of a member that is leaving.
    const bool is_leaving = parts.own.member.spec.retirement || installer.order.kind == Kind::Remove;
    host.busy =
        !is_overtaken(parts, installer) && !(is_stuck && is_leaving && now - installer.created >= kSilenceWorthALook);
    if (is_stuck) host.problem = installer.obstacle;
    host.problem_is_final = is_stuck && !replaces;
    if (is_stuck && (replaces || host.fit == plan::Fit::Stale) && !is_overtaken(parts, installer))
      host.refusal = installer.obstacle;
    if (replaces && !is_stuck) {
      host.state = HostState::Stopping;
      host.problem = format("{} is trying a new revision", kube::name_of(parts.installer));
    }
    return;
  }
  const api::NodeReport& report = *installer.report;
  if (!report.problem.empty()) {
    host.problem = format("on {}, {}", host.node, report.problem);
    host.problem_is_final = true;
    host.busy = now - installer.created < kAfterAProblem;
  }
  const auto& refusal = report.refusal;
  if (refusal && refusal->digest == wanted_digest(parts) && refusal->generation == generation &&
      now - refusal->at < kRefusalLasts) {
    host.refusal = refusal->last_error;
  }
}

}  // namespace

std::string hook_of(const std::string& cluster) {
  return "pre-drain.delete.hook.machine.cluster.x-k8s.io/quorate-" + cluster;
}

std::string machine_of(const json::value& node) {
  const kube::Ref ref{kube::annotation_of(node, "cluster.x-k8s.io/cluster-namespace"),
                      kube::annotation_of(node, "cluster.x-k8s.io/machine")};
  return ref.ns.empty() || ref.name.empty() ? "" : ref.key();
}

std::string address_of(const json::value& node, const std::string& preferred) {
  std::string first;
  for (const json::value& entry : json::items(node, "/status/addresses")) {
    const std::string address = json::text(entry, "/address");
    if (address == preferred) return preferred;
    if (first.empty() && json::text(entry, "/type") == "InternalIP") first = address;
  }
  return first;
}

plan::Node observe_node(const json::value& node, const json::value& machine, const json::value& surveyor,
                        const std::string& known_address) {
  plan::Node seen_node{
      .name = kube::name_of(node),
      .address = address_of(node, known_address),
      .machine = machine_of(node),
      .doomed = kube::is_being_deleted(machine) || kube::is_being_deleted(node),
      .ready = is_ready(node),
      .cordoned = is_cordoned(node),
      .has_other_owner = kube::annotation_of(node, "cluster.x-k8s.io/owner-kind") == "KubeadmControlPlane"};
  seen_node.zone = kube::label_of(node, kZoneLabel);
  for (const json::value& owner : json::items(machine, "/metadata/ownerReferences")) {
    seen_node.has_other_owner = seen_node.has_other_owner || json::text(owner, "/kind") == "KubeadmControlPlane";
  }
  if (auto survey = observe_installer(surveyor)) {
    seen_node.has_surveyor = true;
    seen_node.surveyed_at = survey->created;
    seen_node.surveying = !survey->has_ended && survey->obstacle.empty();
    seen_node.survey = std::move(survey->report);
    if (!survey->obstacle.empty()) seen_node.survey = api::NodeReport{.problem = survey->obstacle};
  }
  return seen_node;
}

bool needs_installer(const Parts& parts, bool agent_answers, Time now) {
  const std::optional<Installer> installer = observe_installer(parts.installer);
  if (parts.own.member.spec.node->name.empty() || is_being_removed(installer)) return false;
  // A drain takes the record away, and must not find a new Pod each time that it looks.
  if (!installer) return !agent_answers || !is_cordoned(parts.node);
  if (!installer->has_ended) return is_overtaken(parts, *installer);
  return installer->report->stamp != parts.stamp || (!agent_answers && now - installer->created >= kSilenceWorthALook);
}

bool needs_guard(const Parts& parts) {
  return parts.guard.is_null() && !parts.node.is_null() && !is_cordoned(parts.node) &&
         !is_being_removed(observe_installer(parts.installer));
}

bool has_useless_guard(const Parts& parts) {
  const json::value& guard = parts.guard;
  if (guard.is_null() || kube::is_being_deleted(guard)) return false;
  const std::string phase = json::text(guard, "/status/phase");
  const bool lacks_its_image =
      phase == "Pending" && json::text(guard, "/spec/containers/0/image") != parts.own.member.spec.settings.agent_image;
  return phase == "Failed" || phase == "Succeeded" || lacks_its_image ||
         controller_uid(guard) != parts.own.member.metadata.uid ||
         json::text(guard, "/spec/containers/0/readinessProbe/httpGet/host") != parts.own.member.spec.address;
}

bool needs_hook(const Parts& parts) {
  return !parts.machine.is_null() && !kube::is_being_deleted(parts.machine) &&
         kube::annotation_of(parts.machine, hook_of(parts.own.cluster.name)).empty();
}

plan::Host observe(const Parts& parts, const std::optional<api::Report>& report, int64_t generation, Time now) {
  const api::Metadata& member = parts.own.member.metadata;
  plan::Host host{.state = report ? HostState::Running : HostState::Pending,
                  .complete = true,
                  .node = parts.own.member.spec.node->name,
                  .zone = kube::label_of(parts.node, kZoneLabel)};
  host.volume.state = plan::VolumeState::Bound;
  host.needs_housekeeping = !contains(json::at(parts.own.member_object, "/metadata"),
                                      owned_metadata(parts.own.cluster, member.name, kClusters, parts.own.cluster));
  if (host.node.empty()) {
    host.ready = report && report->state == api::EtcdState::Serving;
    host.since = report ? report->state_since : parts.own.member.spec.changed_at;
    host.node_lost = !report;
    return host;
  }

  observe_guard(parts, host, now);
  const std::optional<Installer> installer = observe_installer(parts.installer);
  const api::NodeReport* outcome = installer && installer->has_ended ? &*installer->report : nullptr;
  const std::string installed = report ? report->manifest : (outcome != nullptr ? outcome->installed : "");
  if (!installed.empty() && installed != wanted_digest(parts)) host.fit = plan::Fit::Stale;
  if (!is_ready(parts.node)) {
    // No kubelet is there to run an installer, and the agent may well answer all the same.
    host.node_lost = !report;
    host.busy = !parts.own.member.spec.retirement;
    return host;
  }
  if (!report && !installer) host.state = HostState::Absent;
  if (installer) add_installers_word(parts, *installer, generation, now, host);
  const bool is_labelled =
      parts.guard.is_null() || contains(json::at(parts.guard, "/metadata"), epoch_metadata(parts.own));
  const bool is_taken = outcome != nullptr && outcome->resident && !report;
  if (is_taken) host.volume.state = plan::VolumeState::Absent;
  // An unused founder is released with no retirement, and must not be wanted again halfway.
  if (is_being_removed(installer) && !parts.own.member.spec.retirement) host.volume.state = plan::VolumeState::Doomed;
  host.needs_housekeeping = host.needs_housekeeping || !is_labelled ||
                            needs_installer(parts, report.has_value(), now) || needs_guard(parts) ||
                            has_useless_guard(parts) || needs_hook(parts);
  // Its files are not yet what they should be.
  if (installer && !installer->has_ended && host.busy) host.needs_housekeeping = true;
  return host;
}

}  // namespace quorate::hosts::nodes
