#include <algorithm>
#include <array>

#include "backup/druid/resources.h"
#include "lib/base/format.h"

namespace quorate::druid {
namespace {

const json::value& entry_with(const json::value& object, const char* list, const char* key, const std::string& wanted) {
  static const json::value none;
  const json::array& entries = json::items(object, list);
  const auto* found = std::ranges::find(entries, wanted, [&](const json::value& it) { return json::text(it, key); });
  return found == entries.end() ? none : *found;
}

const json::value& condition_of(const json::value& object, const std::string& type) {
  return entry_with(object, "/status/conditions", "/type", type);
}

std::string truth_of(const json::value& cluster, const char* type) {
  const std::string status = json::text(condition_of(cluster, type), "/status");
  return status.empty() ? "Unknown" : status;
}

// `key` is the time now, unless the entry is as it was in each of `parts`.
void stamp(json::object& entry, const json::value& earlier, const char* key, std::initializer_list<const char*> parts,
           Time now) {
  const bool is_same = std::ranges::all_of(
      parts, [&](const char* part) { return entry[part] == json::at(earlier, format("/{}", part)); });
  entry[key] = is_same ? json::text(earlier, format("/{}", key)) : format_time(now);
}

json::array members_of(const json::value& etcd, const Standing& standing, Time now) {
  json::array members;
  for (const json::value& member : standing.members) {
    const std::string name = json::text(member, "/metadata/name");
    const bool serves = json::text(member, "/status/state") == "Serving";
    json::object entry{{"name", name},
                       {"role", name == json::text(standing.cluster, "/status/leader") ? "Leader" : "Member"},
                       {"status", serves ? "Ready" : "NotReady"},
                       {"reason", serves ? "LeaseSucceeded" : "ContainersNotReady"}};
    if (const std::string id = json::text(member, "/status/id"); !id.empty()) entry["id"] = id;
    stamp(entry, entry_with(etcd, "/status/members", "/name", name), "lastTransitionTime", {"status"}, now);
    members.emplace_back(std::move(entry));
  }
  return members;
}

json::array conditions_of(const json::value& etcd, const Standing& standing, bool all_ready, Time now) {
  const json::value& cluster = standing.cluster;
  const bool sleeps = json::text(condition_of(cluster, "Ready"), "/reason") == "Hibernated";
  json::array conditions;
  // The reasons are for True, False and Unknown.
  const auto add = [&](const char* type, std::string status, std::array<const char*, 3> reasons, const char* like) {
    std::string reason = reasons[2];
    if (status != "Unknown") reason = status == "True" ? reasons[0] : reasons[1];
    std::string message = json::text(condition_of(cluster, like), "/message");
    if (message.empty()) message = "nothing is known yet";
    if (sleeps) std::tie(status, reason) = std::pair(truth_of(etcd, type), "NotChecked");
    conditions.emplace_back(condition(etcd, type, status, reason, message, now));
  };
  const auto truth = [&](bool holds) -> std::string {
    if (standing.members.empty()) return "Unknown";
    return holds ? "True" : "False";
  };
  const bool is_applied =
      json::integer(cluster, "/status/appliedGeneration") == json::integer(cluster, "/metadata/generation");
  add("Ready", truth_of(cluster, "QuorumReached"), {"Quorate", "QuorumLost", "NoMembersInStatus"}, "QuorumReached");
  add("AllMembersReady", truth(all_ready), {"AllMembersReady", "NotAllMembersReady", "NoMembersInStatus"},
      "AllMembersAlive");
  add("AllMembersUpdated", truth(is_applied), {"AllMembersUpdated", "NotAllMembersUpdated", "StatefulSetNotFound"},
      "Progressing");
  add("DataVolumesReady", truth_of(cluster, "DataVolumesReady"),
      {"NoWarningsFoundForDataVolumes", "FoundWarningsForDataVolumes", "StatefulSetNotFound"}, "DataVolumesReady");
  if (!json::at(cluster, "/spec/backup").is_null()) {
    const char* worse =
        truth_of(cluster, "FullSnapshotBackupReady") == "True" ? "DeltaSnapshotBackupReady" : "FullSnapshotBackupReady";
    add("BackupReady", truth_of(cluster, worse), {"BackupSucceeded", "BackupFailed", "Unknown"}, worse);
  }
  if (!json::at(etcd, "/spec/etcd/bootstrapWithExistingCluster").is_null()) {
    const char* type = "BootstrappedWithExistingCluster";
    add(type, all_ready || truth_of(etcd, type) == "True" ? "True" : "False",
        {"BootstrapSucceeded", "BootstrapInProgress", ""}, "Progressing");
  }
  const bool honours_all = standing.ignored.empty();
  conditions.emplace_back(condition(
      etcd, "SettingsHonoured", honours_all ? "True" : "False", honours_all ? "AllHonoured" : "SettingsIgnored",
      honours_all ? "every setting has its effect" : "these have no effect: " + join(standing.ignored), now));
  return conditions;
}

}  // namespace

json::object condition(const json::value& object, const std::string& type, const std::string& status,
                       const std::string& reason, const std::string& message, Time now) {
  json::object entry{{"type", type}, {"status", status}, {"reason", reason}, {"message", message}};
  stamp(entry, condition_of(object, type), "lastTransitionTime", {"status"}, now);
  stamp(entry, condition_of(object, type), "lastUpdateTime", {"status", "reason", "message"}, now);
  return entry;
}

json::object operation(const json::value& object, const std::string& type, const std::string& state,
                       const std::string& description, Time now) {
  json::object entry{
      {"type", type},
      {"state", state},
      {"description", description},
      {"runID", format("{}-{}", json::text(object, "/metadata/uid"), json::integer(object, "/metadata/generation"))}};
  stamp(entry, json::at(object, "/status/lastOperation"), "lastUpdateTime", {"type", "state", "description"}, now);
  return entry;
}

json::object etcd_status(const json::value& etcd, const Standing& standing, Time now) {
  const json::value& cluster = standing.cluster;
  json::array members = members_of(etcd, standing, now);
  const int64_t ready =
      std::ranges::count(members, "Ready", [](const json::value& it) { return json::text(it, "/status"); });
  const int64_t wanted = json::integer(cluster, "/spec/replicas");
  const int64_t present = wanted == 0 ? 0 : std::ssize(members);
  const bool all_ready = ready == wanted && ready == present;
  const bool is_seen = !cluster.is_null() && json::integer(cluster, "/status/observedGeneration") ==
                                                 json::integer(cluster, "/metadata/generation");
  const bool is_done =
      is_seen && (wanted == 0 ? truth_of(cluster, "Progressing") == "False" : truth_of(cluster, "Ready") == "True");

  json::object status{
      {"replicas", present},
      {"currentReplicas", present},
      {"readyReplicas", ready},
      {"ready", is_done && all_ready},
      {"members", std::move(members)},
      {"conditions", conditions_of(etcd, standing, all_ready, now)},
      {"observedGeneration", is_seen ? standing.applied_generation : json::integer(etcd, "/status/observedGeneration")},
      {"selector", json::text(cluster, "/status/selector")}};
  json::array errors = json::items(cluster, "/status/lastErrors");
  std::string state = is_done ? "Succeeded" : "Processing";
  std::string description = json::text(cluster, "/status/lastOperation/description");
  if (truth_of(cluster, "Degraded") == "True") {
    state = "Error";
    description = json::text(condition_of(cluster, "Degraded"), "/message");
  }
  if (const auto& error = standing.error) {
    state = "Error";
    description = error->message();
    json::object entry{{"code", name_of(error->code)}, {"description", description}};
    stamp(entry, json::at(etcd, "/status/lastErrors/0"), "observedAt", {"description"}, now);
    errors.insert(errors.begin(), std::move(entry));
  }
  const bool is_new = json::integer(cluster, "/status/appliedGeneration") == 0;
  status["lastOperation"] = operation(etcd, is_new ? "Create" : "Reconcile", state, description, now);
  status["lastErrors"] = std::move(errors);
  return status;
}

}  // namespace quorate::druid
