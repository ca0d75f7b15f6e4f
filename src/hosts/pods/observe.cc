#include "hosts/pods/observe.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "api/codec.h"
#include "hosts/member_pod.h"
#include "lib/base/format.h"

namespace quorate::hosts::pods {
namespace {

using plan::HostState;
using plan::VolumeState;

constexpr Duration kNodeMaxAge = 5s;
// Most claims bind and most Pods start before their Events are worth reading.
constexpr Duration kQuietStart = 3s;
constexpr Duration kQuietPodStart = 20s;
constexpr Duration kMemoryOfAKill = 2min;
constexpr int64_t kExitCodeOfSignals = 128;
constexpr size_t kLongestCause = 600;
constexpr std::array<std::string_view, 7> kFinalReasons{
    "ErrImagePull",         "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError",
    "CreateContainerError", "CrashLoopBackOff"};

Time time_at(const json::value& object, std::string_view path, Time otherwise) {
  const auto time = parse_time(json::text(object, path));
  return time ? *time : otherwise;
}

Time creation_of(const json::value& object) { return time_at(object, "/metadata/creationTimestamp", {}); }

plan::Volume observe_volume(const json::value& claim, Lookups& lookups, Time now) {
  plan::Volume volume;
  if (claim.is_null()) return volume;
  const std::string phase = json::text(claim, "/status/phase");
  volume.state = phase == "Bound" ? VolumeState::Bound : VolumeState::Pending;
  if (phase == "Lost" || kube::is_being_deleted(claim)) volume.state = VolumeState::Doomed;
  if (const auto size = api::parse_quantity(json::text(claim, "/spec/resources/requests/storage"))) volume.size = *size;
  volume.class_name = json::text(claim, "/spec/storageClassName");
  if (volume.state == VolumeState::Pending && now - creation_of(claim) >= kQuietStart) {
    volume.problem = lookups.last_warning(claim, now);
  }
  for (const char* type : {"ControllerResizeError", "NodeResizeError"}) {
    if (kube::condition_is_true(claim, type)) volume.problem = json::text(kube::condition_of(claim, type), "/message");
  }
  return volume;
}

HostState state_of(const Parts& parts) {
  const json::value& pod = parts.pod;
  if (pod.is_null()) return HostState::Absent;
  if (kube::is_being_deleted(pod)) return HostState::Stopping;
  const std::string phase = json::text(pod, "/status/phase");
  const std::string owner = controller_uid(pod);
  const bool is_of_earlier_member = !owner.empty() && owner != parts.own.member.metadata.uid;
  if (phase == "Failed" || phase == "Succeeded" || is_of_earlier_member) return HostState::Ended;
  const bool all_up = std::ranges::all_of(json::items(pod, "/status/containerStatuses"), [](const json::value& status) {
    return !json::at(status, "/state/running").is_null();
  });
  return phase == "Running" && all_up ? HostState::Running : HostState::Pending;
}

plan::Fit fit_of(const Parts& parts) {
  const auto stored = json::parse(kube::annotation_of(parts.pod, kSettingsAnnotation));
  auto made_from = stored ? api::read_host_settings(*stored) : stored.error();
  if (!made_from) return plan::Fit::Stale;
  // A resize that the node has no room for, whether today or ever, would wait with no end.
  if (kube::condition_is_true(parts.pod, "PodResizePending")) return plan::Fit::Stale;
  const api::HostSettings& wanted = parts.own.member.spec.settings;
  if (*made_from == wanted) return plan::Fit::Current;
  made_from->resources = wanted.resources;
  const bool may_resize =
      kube::annotation_of(parts.pod, kRecreateAnnotation).empty() && state_of(parts) == HostState::Running;
  return *made_from == wanted && may_resize ? plan::Fit::Adjustable : plan::Fit::Stale;
}

// A Pod's deletion shows that its containers have stopped only if a kubelet saw to it, or a person vouches for it.
void observe_last_node(const Parts& parts, Lookups& lookups, Time now, plan::Host& host) {
  const std::string placed = json::text(parts.pod, "/spec/nodeName");
  const std::string& last = placed.empty() ? parts.own.member.status.host : placed;
  if (last.empty() || parts.own.member.spec.volume_id.empty()) return;
  const auto node = lookups.get(kube::kNodes, {"", last}, now, kNodeMaxAge);
  if (!node) return;
  host.out_of_service = std::ranges::any_of(json::items(*node, "/spec/taints"), [](const json::value& taint) {
    return json::text(taint, "/key") == "node.kubernetes.io/out-of-service";
  });
  host.vacated = host.out_of_service || (placed.empty() && kube::condition_is_true(*node, "Ready"));
}

bool is_complete(const Parts& parts) {
  const auto has_metadata = [](const json::value& object, const json::object& metadata) {
    return contains(json::at(object, "/metadata"), metadata);
  };
  const api::Metadata& member = parts.own.member.metadata;
  const bool is_labelled = parts.pod.is_null() || has_metadata(parts.pod, pod_metadata(parts));
  return is_labelled && contains(parts.own.secret, render_credentials(parts.own)) &&
         has_metadata(parts.claim, claim_metadata(parts.own)) &&
         has_metadata(parts.own.member_object,
                      owned_metadata(parts.own.cluster, member.name, kClusters, parts.own.cluster));
}

// With FallbackToLogsOnError, a container's message is the end of its log. Only the last line can be the cause, and
// not even that if it was killed.
std::string last_ending(const json::value& status) {
  const json::value& ended = json::at(status, "/lastState/terminated");
  std::string reason = json::text(ended, "/reason");
  if (const int64_t code = json::integer(ended, "/exitCode"); code > kExitCodeOfSignals)
    return reason == "OOMKilled" ? reason : format("it was killed by signal {}", code - kExitCodeOfSignals);
  const std::vector<std::string> lines = absl::StrSplit(json::text(ended, "/message"), '\n', absl::SkipWhitespace());
  if (!lines.empty()) return shorten(lines.back(), kLongestCause);
  // The kubelet's own message changes with every attempt.
  return reason.empty() ? json::text(status, "/state/waiting/message") : reason;
}

}  // namespace

// Where the kernel kills the agent with etcd, only the kubelet can tell why. Empty unless that has just happened.
std::string lack_of_memory(const json::value& pod, Time now) {
  for (const json::value& status : json::items(pod, "/status/containerStatuses")) {
    for (const char* state : {"/state/terminated", "/lastState/terminated"}) {
      const json::value& ended = json::at(status, state);
      const bool is_recent = json::at(status, "/state/running").is_null() ||
                             now - time_at(status, "/state/running/startedAt", {}) < kMemoryOfAKill;
      if (json::text(ended, "/reason") != "OOMKilled" || !is_recent) continue;
      return format("the container {} {}: raise its limit", json::text(status, "/name"), api::kOutOfMemory);
    }
  }
  return "";
}

void explain_pending(const json::value& pod, plan::Host& host) {
  const json::value& scheduled = kube::condition_of(pod, "PodScheduled");
  if (json::text(scheduled, "/status") == "False") host.problem = json::text(scheduled, "/message");
  for (const char* statuses : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const json::value& status : json::items(pod, statuses)) {
      const std::string reason = json::text(status, "/state/waiting/reason");
      if (std::ranges::count(kFinalReasons, reason) == 0) continue;
      host.problem =
          reason.find("Image") != std::string::npos
              ? format("the image {} cannot be pulled", json::text(status, "/image"))
              : format("the container {} does not run: {}", json::text(status, "/name"), last_ending(status));
      host.problem_is_final = true;
      return;
    }
  }
}

plan::Host observe(const Parts& parts, Lookups& lookups, Time now) {
  const json::value& pod = parts.pod;
  plan::Host host;
  host.volume = observe_volume(parts.claim, lookups, now);
  host.complete = is_complete(parts);
  host.state = state_of(parts);
  if (json::text(pod, "/spec/nodeName").empty() || host.state == HostState::Stopping) {
    observe_last_node(parts, lookups, now, host);
  }
  if (host.state == HostState::Absent) return host;

  const bool is_live = host.state == HostState::Pending || host.state == HostState::Running;
  host.is_being_replaced = is_live && !kube::annotation_of(pod, kReplacingAnnotation).empty();
  if (is_live) host.fit = host.is_being_replaced ? plan::Fit::Stale : fit_of(parts);
  host.ready = is_live && kube::condition_is_true(pod, "Ready");
  if (is_live) host.exclusion = exclusion_of(pod).value_or(plan::Exclusion::None);
  host.since = time_at(kube::condition_of(pod, "Ready"), "/lastTransitionTime", creation_of(pod));
  if (!is_live && kube::condition_is_true(pod, "Ready")) {
    const std::chrono::seconds grace(json::integer(pod, "/metadata/deletionGracePeriodSeconds"));
    host.since = time_at(pod, "/metadata/deletionTimestamp", now + grace) - grace;
  }
  host.node = json::text(pod, "/spec/nodeName");
  if (host.state == HostState::Pending) explain_pending(pod, host);
  if (std::string lack = lack_of_memory(pod, now); !host.ready && !lack.empty()) host.problem = std::move(lack);
  if (host.ready || host.node.empty() || now - creation_of(pod) < kQuietPodStart) return host;

  if (const auto node = lookups.get(kube::kNodes, {"", host.node}, now, kNodeMaxAge)) {
    host.node_lost = !kube::condition_is_true(*node, "Ready");
  }
  if (host.state == HostState::Pending && host.problem.empty()) host.problem = lookups.last_warning(pod, now);
  return host;
}

std::string agent_address(const Parts& parts) {
  return state_of(parts) == HostState::Ended ? "" : json::text(parts.pod, "/status/podIP");
}

}  // namespace quorate::hosts::pods
