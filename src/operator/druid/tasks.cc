#include "hosts/objects.h"
#include "hosts/worker.h"
#include "lib/base/format.h"
#include "operator/druid/objects.h"

namespace quorate::operate {
namespace {

constexpr Duration kWhileRunning = 1s;
constexpr Duration kOnceEnded = 1h;
constexpr Duration kNoTimeout = std::chrono::days(365);

std::string child_name(const json::value& task) { return "druid-" + kube::uid_of(task); }

bool has_ended(const std::string& state) { return state == "Succeeded" || state == "Failed" || state == "Rejected"; }

struct Progress {
  std::string state;
  std::string message;
};

Result<Progress> take_snapshot(const kube::Client& client, const json::value& task) {
  const json::value& wish = json::at(task, "/spec/config/onDemandSnapshot");
  const std::string name = json::text(task, "/spec/etcdName");
  auto own = find_child(client, hosts::kTasks, task, child_name(task));
  QUORATE_TRY(own);
  if (own->is_null()) {
    const auto cluster = find_beside(client, hosts::kClusters, task, name);
    QUORATE_TRY(cluster);
    if (kube::label_of(*cluster, kFromDruidLabel).empty())
      return Progress{"Rejected", format("Quorate runs no Etcd {} here", name)};
    json::object spec{{"cluster", name}};
    const bool is_final = json::flag(wish, "/isFinal");
    spec[is_final ? "handOver" : "snapshot"] = json::object{};
    if (is_final) spec["epoch"] = json::integer(*cluster, "/status/epoch");
    own = client.create(hosts::kTasks,
                        json::object{{"metadata", child_metadata(task, child_name(task))}, {"spec", spec}});
    QUORATE_TRY(own);
  }
  Progress progress{json::text(*own, "/status/state"), json::text(*own, "/status/message")};
  if (!has_ended(progress.state)) progress.state = progress.state == "Running" ? "InProgress" : "Pending";
  if (json::text(wish, "/type") == "delta") progress.message += "; it is a full one, since deltas are stored anyway";
  progress.message += "; the timeouts have no effect";
  return progress;
}

// Nothing while the Pod is at work.
Result<std::optional<Progress>> copy_backups(const kube::Client& client, const Options& options,
                                             const json::value& task) {
  const std::string name = kube::name_of(task) + "-worker";
  const auto pod = find_child(client, kube::kPods, task, name);
  QUORATE_TRY(pod);
  if (!pod->is_null()) {
    const auto worker = hosts::observe_worker(*pod);
    if (!worker || !worker->outcome) return std::optional<Progress>();
    const bool succeeded = worker->outcome->state == api::JobReport::State::Succeeded;
    Progress progress{succeeded ? "Succeeded" : "Failed", worker->outcome->message};
    if (json::integer(task, "/spec/maxBackups") + json::integer(task, "/spec/maxBackupAge") > 0) {
      progress.message += "; spec.maxBackups and spec.maxBackupAge have no effect";
    }
    return std::optional(progress);
  }

  std::vector<api::StoreRef> stores;
  for (const char* side : {"source", "target"}) {
    const auto store = druid::translate_store(task, format("/{}Store", side), format("{}-{}", name, side));
    if (!store) return std::optional(Progress{"Failed", store.error().message()});
    stores.push_back({.url = store->url});
    if (store->secret.name.empty()) continue;
    QUORATE_TRY(compose_secret(client, task, store->secret));
    stores.back().secret_ref = api::SecretRef{store->secret.name};
  }
  const api::HostSettings settings{.version = options.defaults.version, .agent_image = options.defaults.agent_image};
  api::CopyTask copy{stores.back()};
  if (json::flag(task, "/spec/waitForFinalSnapshot/enabled")) {
    const std::string timeout = json::text(task, "/spec/waitForFinalSnapshot/timeout");
    const auto limit = parse_duration(timeout.empty() ? "0s" : timeout);
    if (!limit)
      return std::optional(Progress{"Failed", "spec.waitForFinalSnapshot.timeout: " + limit.error().message()});
    copy.wait_for_handover = *limit > 0s ? *limit : kNoTimeout;
  }
  json::value worker =
      hosts::render_worker({}, {stores.front()}, {.spec = {.copy_backups = copy}}, settings, options.images);
  json::value metadata = json::object{{"labels", json::from_strings(json::strings(task, "/spec/podLabels"))}};
  hosts::merge(metadata, child_metadata(task, name));
  metadata.at("labels").as_object()[hosts::kNameLabel] = hosts::kWorkerName;
  worker.as_object()["metadata"] = std::move(metadata);
  QUORATE_TRY(client.create(kube::kPods, std::move(worker)));
  return std::optional<Progress>();
}

}  // namespace

Result<Duration> serve_ops_task(const kube::Client& client, const Options& /*options*/, const json::value& task) {
  const Time now = wall_clock();
  const std::string before = json::text(task, "/status/state");
  if (has_ended(before)) {
    const auto ended = parse_time(json::text(task, "/status/lastTransitionTime"));
    const Time due = (ended ? *ended : now) + 1s * json::integer(task, "/spec/ttlSecondsAfterFinished");
    if (now < due) return due - now;
    QUORATE_TRY(hosts::remove_seen(client, kOpsTasks, task));
    return kOnceEnded;
  }
  const auto progress = take_snapshot(client, task);
  QUORATE_TRY(progress);
  const auto& [state, message] = *progress;
  const auto kept = [&](const char* path, bool holds) { return holds ? json::text(task, path) : format_time(now); };
  const char* outcome = state == "Succeeded" ? "Completed" : "Failed";
  json::object status{{"state", state},
                      {"startedAt", kept("/status/startedAt", !before.empty())},
                      {"lastTransitionTime", kept("/status/lastTransitionTime", state == before)},
                      {"lastOperation", druid::operation(task, state == "Rejected" ? "Admit" : "Execution",
                                                         has_ended(state) ? outcome : "InProgress", message, now)}};
  if (has_ended(state) && state != "Succeeded") {
    status["lastErrors"] =
        json::array(1, json::object{{"code", state}, {"description", message}, {"observedAt", format_time(now)}});
  }
  QUORATE_TRY(show_status(client, kOpsTasks, task, std::move(status)));
  return kWhileRunning;
}

Result<Duration> serve_copy_task(const kube::Client& client, const Options& options, const json::value& task) {
  if (kube::condition_is_true(task, "Succeeded") || kube::condition_is_true(task, "Failed")) return kOnceEnded;
  // It is etcd-druid's if that has begun it.
  if (!json::items(task, "/metadata/finalizers").empty() || kube::is_being_deleted(task)) return kOnceEnded;
  const auto outcome = copy_backups(client, options, task);
  json::object status{{"observedGeneration", json::integer(task, "/metadata/generation")}};
  if (!outcome) {
    status["lastError"] = outcome.error().message();
  } else if (const auto& end = *outcome) {
    status["conditions"] =
        json::array(1, druid::condition(task, end->state, "True", end->state, end->message, wall_clock()));
  }
  QUORATE_TRY(show_status(client, kCopyTasks, task, std::move(status)));
  return outcome ? kWhileRunning : Duration(5s);
}

}  // namespace quorate::operate
