#include "cli/status_text.h"

#include <algorithm>

#include "api/advisories.h"
#include "api/codec.h"
#include "cli/console.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/kube/resource.h"

namespace quorate::cli {
namespace {

constexpr int64_t kBarWidth = 10;
constexpr size_t kLongestNote = 100;

std::string size_against(int64_t size, api::Quantity quota) {
  const auto filled = static_cast<size_t>(std::min(kBarWidth, size * kBarWidth / std::max<int64_t>(quota.bytes, 1)));
  return format("[{}{}] {} of {}", std::string(filled, '#'), std::string(kBarWidth - filled, '.'),
                api::approximate_size(size), api::format_quantity(quota));
}

std::string lag_of(const api::MemberStatus& status) {
  if (status.lag > 0) return format(">{}", status.lag);
  return status.state == api::MemberState::Serving ? "<1000" : "";
}

void print_members(api::Quantity quota, std::span<const json::value> members) {
  std::vector<std::vector<std::string>> rows{{"MEMBER", "HOST", "ROLE", "STATE", "LAG", "VERSION", ""}};
  std::vector<std::vector<std::string>> sizes{{"MEMBER", "SIZE", "IN USE", "GROWTH", "SYNC P99"}};
  for (const json::value& object : members) {
    const api::EtcdMember member = api::read_member(object);
    const api::MemberStatus& status = member.status;
    rows.push_back({member.metadata.name, status.host.empty() ? member.spec.address : status.host,
                    json::text(object, "/status/role"), json::text(object, "/status/state"), lag_of(status),
                    status.version, status.message == "is serving" ? "" : status.message});
    if (status.db_size <= 0) continue;
    sizes.push_back({member.metadata.name, size_against(status.db_size, quota),
                     api::approximate_size(status.db_size_in_use), signed_size(status.growth) + "/h",
                     status.sync_latency > 0s ? format_duration(status.sync_latency) : ""});
  }
  print_table(rows);
  if (sizes.size() == 1) return;
  print("");
  print_table(sizes);
}

// Status lags the store by minutes, so the window is drawn up to now while the condition says that capture keeps up.
std::string timeline_of(const api::ClusterStatus& status, Time now) {
  constexpr int64_t kWidth = 40;
  const api::BackupStatus& backup = *status.backup;
  const Time start = backup.restorable->from.time;
  const auto place = [&](Time time) {
    return static_cast<size_t>(
        std::clamp<int64_t>((time - start) * kWidth / std::max<Duration>(now - start, 1s), 0, kWidth - 1));
  };
  const api::Condition* deltas = status.condition("DeltaSnapshotBackupReady");
  const bool keeps_up = deltas != nullptr && deltas->status == api::Truth::True;
  std::string bar(keeps_up ? kWidth : place(backup.restorable->to.time) + 1, '=');
  bar.resize(kWidth, '.');
  if (backup.last_verified) bar[place(backup.last_verified->time)] = 'V';
  if (backup.last_full) bar[place(backup.last_full->time)] = 'F';
  return format("{} [{}] now\nF: last full snapshot{}", format_time(start), bar,
                backup.last_verified ? ", V: last verified" : "");
}

// Of the newest object that status knows. An idle cluster stores none, so the conditions tell whether that is too old.
std::string backup_age(const api::EtcdCluster& cluster, Time now) {
  if (!cluster.spec.backup) return "off";
  const auto& backup = cluster.status.backup;
  if (!backup || !backup->last_full) return "none";
  const Duration age = std::max<Duration>(
      now - std::max<Time>(backup->last_full->time, backup->last_delta.value_or(api::Point()).time), 0s);
  const Duration unit = age >= 48h ? 24h : age >= 2h ? Duration(1h) : Duration(1min);
  const bool fails = std::ranges::any_of(cluster.status.conditions, [](const api::Condition& it) {
    return it.type.ends_with("BackupReady") && it.status == api::Truth::False;
  });
  return (age < unit ? "<1m" : format_duration(age - age % unit)) + (fails ? ", failing" : "");
}

struct Standing {
  int rank;
  const char* word;
  std::string note;
};

Standing standing_of(const json::value& cluster) {
  const auto part = [&](const char* type, const char* path) {
    return json::text(kube::condition_of(cluster, type), path);
  };
  const auto is = [&](const char* type, const char* truth) { return part(type, "/status") == truth; };
  const std::string quorum = part("QuorumReached", "/reason");
  if (quorum == "NoQuorum") return {0, "NoQuorum", part("QuorumReached", "/message")};
  if (quorum == "Standby" && is("Ready", "True") && !is("Degraded", "True"))
    return {6, "Standby", part("Ready", "/message")};
  if ((quorum == "HandedOver" || quorum == "Moved") && !is("Degraded", "True"))
    return {7, "Fenced", part("Ready", "/message")};
  if (is("QuorumReached", "True") && is("Writable", "False")) return {1, "NotWritable", part("Writable", "/message")};
  if (is("QuorumReached", "Unknown")) return {2, "Unknown", part("QuorumReached", "/message")};
  if (is("Degraded", "True")) return {3, "Degraded", part("Degraded", "/message")};
  if (json::integer(cluster, "/status/observedGeneration") != json::integer(cluster, "/metadata/generation")) {
    return {4, "Unknown", "the operator has not seen the latest spec"};
  }
  if (quorum == "Hibernated") return {7, "Hibernated", ""};
  if (!is("Ready", "True")) return {5, "NotReady", part("Ready", "/message")};
  return {6, "Ready", is("Progressing", "True") ? part("Progressing", "/message") : ""};
}

}  // namespace

void print_cluster(const json::value& object, std::span<const json::value> members) {
  std::vector<std::string> invalid;
  const api::EtcdCluster cluster = api::read_cluster(object, invalid);
  const api::ClusterStatus& status = cluster.status;
  const std::string title = kube::ref_of(object).key();
  if (status.conditions.empty()) return print(title + " has no status yet: is the operator running?");
  print(format("{}: etcd {}, epoch {}\n", title, status.version.text(), status.epoch));
  print_members((cluster.status.last_known_good ? cluster.status.last_known_good->spec : cluster.spec).quota(),
                members);
  print("");
  std::vector<std::vector<std::string>> rows;
  for (const json::value& condition : json::items(object, "/status/conditions")) {
    // These only repeat others, for GitOps tools.
    if (const std::string type = json::text(condition, "/type"); type == api::kReconciling || type == api::kStalled)
      continue;
    rows.push_back(
        {json::text(condition, "/type"), json::text(condition, "/status"), json::text(condition, "/message")});
  }
  print_table(rows);
  if (status.backup && status.backup->restorable) {
    const auto& [from, to] = *status.backup->restorable;
    print_prose(format("\n{} can be restored from revision {} ({}) to {} ({}).", status.backup->url, from.revision,
                       format_time(from.time), to.revision, format_time(to.time)));
    print(timeline_of(status, wall_clock()));
  }
  if (const auto& mirror = status.backup ? status.backup->mirror : std::nullopt; mirror && mirror->restorable) {
    print_prose(format("The mirror {} reaches revision {} ({}).", mirror->url, mirror->restorable->to.revision,
                       format_time(mirror->restorable->to.time)));
  }
  if (const auto& standby = status.standby) {
    print_prose(format("\nThe standby has revision {} of {}. At {} it was {} revisions and {}s behind.",
                       standby->revision, standby->source, format_time(standby->updated_at), standby->lag_revisions,
                       standby->lag_seconds));
  }
  for (const api::EarlierEpoch& earlier :
       status.backup ? status.backup->earlier_epochs : std::vector<api::EarlierEpoch>()) {
    print_prose(format("Epoch {} can still be restored from revision {} ({}) to {} ({}).", earlier.epoch,
                       earlier.from.revision, format_time(earlier.from.time), earlier.to.revision,
                       format_time(earlier.to.time)));
  }
  for (const std::string& warning : status.warnings) remark("Warning: " + warning);
}

void rank(std::vector<json::value>& clusters) {
  std::ranges::stable_sort(clusters, {}, [](const json::value& it) { return standing_of(it).rank; });
}

void print_fleet(std::span<const json::value> clusters) {
  if (clusters.empty()) return print("There is no EtcdCluster here.");
  std::vector<std::vector<std::string>> rows{
      {"NAMESPACE", "NAME", "STATE", "VOTERS", "VERSION", "ADVISORIES", "BACKUP", ""}};
  for (const json::value& cluster : clusters) {
    const Standing standing = standing_of(cluster);
    std::vector<std::string> invalid;
    const api::EtcdCluster read = api::read_cluster(cluster, invalid);
    rows.push_back({kube::namespace_of(cluster), kube::name_of(cluster), standing.word,
                    format("{}/{}", json::integer(cluster, "/status/voters"), json::integer(cluster, "/spec/replicas")),
                    read.status.version.text(), std::to_string(api::advisories_for(read.status.version).size()),
                    backup_age(read, wall_clock()), shorten(standing.note, kLongestNote)});
  }
  print_table(rows);
}

}  // namespace quorate::cli
