#include "hosts/worker.h"

#include <algorithm>

#include "api/backup_codec.h"
#include "hosts/objects.h"
#include "hosts/pod_pieces.h"
#include "lib/base/format.h"
#include "plan/core/settings.h"

namespace quorate::hosts {
namespace {

using json::array;
using json::object;

// The template is written for members: their identity and their nodes carry over, their sidecars and spread do not.
json::value wishes_for_worker(const api::HostSettings& settings) {
  json::value wishes = parsed(settings.pod_template);
  drop_containers(wishes, "containers", [](const std::string& name) { return name != "backup"; });
  drop_containers(wishes, "initContainers", [](const std::string& name) { return name != "install-agent"; });
  if (json::at(wishes, "/spec/affinity").is_object()) {
    for (const char* kind : {"podAntiAffinity", "podAffinity"})
      wishes.at("spec").at("affinity").as_object().erase(kind);
  }
  if (json::at(wishes, "/spec").is_object()) wishes.at("spec").as_object().erase("topologySpreadConstraints");
  return wishes;
}

// A member's anti-affinity also keeps away any later Pod that it selects.
void drop_labels_that_members_avoid(json::value& pod, const api::HostSettings& settings) {
  object& labels = pod.at("metadata").at("labels").as_object();
  labels.erase(api::kInstanceLabel);
  const json::value wishes = parsed(settings.pod_template);
  const auto drop = [&](const std::string& key) {
    if (key != kNameLabel && key != api::kManagedByLabel && key != api::kWorksForLabel) labels.erase(key);
  };
  for (const json::value& term : json::items(wishes, format("/spec/affinity/podAntiAffinity/{}", kRequired))) {
    for (const auto& [key, value] : json::strings(term, "/labelSelector/matchLabels")) drop(key);
    for (const json::value& expression : json::items(term, "/labelSelector/matchExpressions"))
      drop(json::text(expression, "/key"));
  }
}

object essentials(const api::Metadata& cluster, const api::Backup& backup, const api::EtcdTask& task,
                  const api::HostSettings& settings, const Images& images) {
  const auto& copy = task.spec.copy_backups;
  const char* verb = task.spec.verify_backup ? "verify" : "compact";
  array arguments = list(copy ? "copy" : verb, url_in_pod(backup), "--outcome-file=/dev/termination-log");
  array volumes =
      list(object{{"name", "agent"}, {"emptyDir", object{}}}, object{{"name", "work"}, {"emptyDir", object{}}});
  array mounts = list(mount("agent", "/opt/quorate", true), mount("work", "/var/lib/quorate"));
  const auto pass_secret = [&](const std::string& flag, const std::optional<api::SecretRef>& secret) {
    if (!secret) return;
    volumes.emplace_back(object{{"name", flag}, {"secret", object{{"secretName", secret->name}}}});
    mounts.emplace_back(mount(flag, "/etc/quorate/" + flag, true));
    arguments.emplace_back(format("--{0}-dir=/etc/quorate/{0}", flag));
  };
  pass_secret("credentials", backup.secret_ref);
  if (backup.encryption) pass_secret("keys", backup.encryption->secret_ref);
  arguments.emplace_back(copy ? "--to=" + url_in_pod(copy->to) : "--scratch-dir=/var/lib/quorate");
  if (copy) pass_secret("to-credentials", copy->to.secret_ref);
  if (copy && copy->wait_for_handover)
    arguments.emplace_back("--wait-for-handover=" + format_duration(*copy->wait_for_handover));

  std::vector<std::string> claims{backup.claim(), copy ? copy->to.claim() : ""};
  if (claims.front() == claims.back()) claims.pop_back();
  std::erase(claims, "");
  object container{{"name", "backup"},
                   {"image", etcd_image(settings, images)},
                   {"command", list(kAgentPath, "backups")},
                   {"args", std::move(arguments)},
                   {"volumeMounts", std::move(mounts)}};
  mount_stores(claims, volumes, {&container});

  const std::string name = format("{}-w{}", cluster.name, plan::fingerprint(task.metadata.uid).substr(0, 8));
  object metadata = owned_metadata(cluster, name, kTasks, task.metadata);
  metadata["labels"].as_object()[kNameLabel] = kWorkerName;
  metadata["labels"].as_object()[api::kWorksForLabel] = cluster.name;
  return {{"metadata", std::move(metadata)},
          {"spec", object{{"restartPolicy", "Never"},
                          {"initContainers", list(install_container(settings))},
                          {"containers", list(std::move(container))},
                          {"volumes", std::move(volumes)}}}};
}

api::JobReport outcome_of(const json::value& pod, const json::value& ended) {
  const std::string message = json::text(ended, "/message");
  if (auto outcome = api::decode<api::JobReport>(message);
      outcome && outcome->state != api::JobReport::State::Running) {
    return *std::move(outcome);
  }
  std::vector<std::string> causes{json::text(ended, "/reason"), json::text(pod, "/status/message"), message};
  std::erase(causes, "");
  return {.state = api::JobReport::State::Failed,
          .code = Code::WorkerFailed,
          .message = format("the Pod {} ended without a result: {}", kube::name_of(pod), join(causes, ": "))};
}

}  // namespace

json::value render_worker(const api::Metadata& cluster, const api::Backup& backup, const api::EtcdTask& task,
                          const api::HostSettings& settings, const Images& images) {
  object spec = common_spec(settings, images);
  spec["containers"] = list(backup_container());
  json::value pod = object{{"metadata", object{}}, {"spec", std::move(spec)}};
  merge_template(pod, wishes_for_worker(settings));
  merge(pod, essentials(cluster, backup, task, settings, images));
  request_resources(pod);
  drop_labels_that_members_avoid(pod, settings);
  return pod;
}

std::optional<plan::Worker> observe_worker(const json::value& pod) {
  if (kube::label_of(pod, kNameLabel) != kWorkerName || kube::is_being_deleted(pod)) return std::nullopt;
  plan::Worker worker{.name = kube::name_of(pod), .task_uid = controller_uid(pod)};
  if (const auto created = parse_time(json::text(pod, "/metadata/creationTimestamp"))) worker.created = *created;
  worker.problem = json::text(kube::condition_of(pod, "PodScheduled"), "/message");
  json::value state;
  for (const json::value& status : json::items(pod, "/status/containerStatuses")) {
    if (json::text(status, "/name") == "backup") state = json::at(status, "/state");
  }
  worker.started = !json::at(state, "/running").is_null();
  const json::value& ended = json::at(state, "/terminated");
  if (!ended.is_null() || json::text(pod, "/status/phase") == "Failed") worker.outcome = outcome_of(pod, ended);
  return worker;
}

}  // namespace quorate::hosts
