#include "cli/diagnosis.h"

#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "api/advisories.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

using Kind = Finding::Kind;
using Findings = std::vector<Finding>;

constexpr const char* kSyncs = "etcd_disk_wal_fsync_duration_seconds";
constexpr const char* kCommits = "etcd_disk_backend_commit_duration_seconds";
constexpr const char* kRoundTrips = "etcd_network_peer_round_trip_time_seconds";
// etcd asks for 10 and 25 ms. These are the bounds of the buckets that hold those.
constexpr double kSlowSync = 0.016;
constexpr double kSlowCommit = 0.032;
constexpr double kSlowRead = 0.1;
constexpr double kSlowRoundTrip = 0.06;
constexpr double kMuchThrottled = 0.25;
constexpr double kNearlyFull = 0.8;

// Of the few seconds if they have enough samples, and else since etcd started.
std::optional<double> quantile_of(const Examined& it, const std::string& name, double share, double fewest,
                                  std::string_view label = {}) {
  const metrics::Scrape lately = it.after.since(it.before);
  const metrics::Scrape& samples = lately.sum(name + "_count", label) >= fewest ? lately : it.after;
  return samples.sum(name + "_count", label) >= fewest ? samples.quantile(name, share, label) : std::nullopt;
}

std::optional<double> ratio_of(const metrics::Scrape& scrape, const char* part, const char* whole) {
  return scrape.sum(whole) > 0 ? std::optional(scrape.sum(part) / scrape.sum(whole)) : std::nullopt;
}

int64_t quota_of(const api::EtcdCluster& cluster) {
  return (cluster.status.last_known_good ? cluster.status.last_known_good->spec : cluster.spec).quota().bytes;
}

const api::MemberStatus& largest_of(const Examination& examination) {
  return std::ranges::max_element(examination.members, {}, [](const Examined& it) { return it.member.status.db_size; })
      ->member.status;
}

void judge_conditions(const Examination& examination, Findings& findings) {
  const api::ClusterStatus& status = examination.cluster.status;
  const auto add = [&](const char* type, api::Truth bad, Kind kind, const char* problem, const std::string& next_step) {
    const api::Condition* condition = status.condition(type);
    if (condition == nullptr || condition->status != bad) return false;
    findings.push_back({kind, 0, "", problem, condition->message, next_step});
    return true;
  };
  using enum api::Truth;
  const std::string& tail = examination.command_tail;
  if (status.conditions.empty())
    findings.push_back({Kind::Outage, 0, "", "The cluster has no status", "no operator has taken it up",
                        "Check that the operator runs."});
  if (examination.cluster.spec.replicas == 0) return;
  if (!add("QuorumReached", False, Kind::Outage, "The cluster has no quorum",
           "Bring the members back, or see: quorate recover --dry-run " + tail))
    add("Writable", False, Kind::Outage, "The cluster refuses writes", "See what fills it: quorate top " + tail);
  add("QuorumReached", Unknown, Kind::Outage, "The operator cannot tell whether there is quorum",
      "Check its way to the members' port 2382.");
  add("Degraded", True, Kind::Degraded, "The cluster needs a person", "Do as that says.");
  add("FaultTolerant", False, Kind::Placement, "One failure would cost quorum",
      "Run three members or more, on as many nodes and zones.");
  if (!add("DeltaSnapshotBackupReady", False, Kind::Backup, "Recent writes are in no backup",
           "Repair the store or its Secret."))
    add("FullSnapshotBackupReady", False, Kind::Backup, "The full snapshot is overdue",
        "Repair the store or its Secret.");
  if (!findings.empty() && findings.back().kind == Kind::Backup && status.backup && status.backup->restorable) {
    findings.back().evidence += format(". The newest stored change is {} old",
                                       rough_duration(examination.now - status.backup->restorable->to.time));
  }
  if (!examination.cluster.spec.backup)
    findings.push_back({Kind::Backup, 0, "", "The cluster is not backed up", "it has no spec.backup",
                        "Name a store in spec.backup.url."});
  if (!status.warnings.empty()) {
    const bool is_release = !api::advisories_for(status.version).empty();
    findings.push_back({Kind::Advisory, 0, "",
                        is_release ? format("etcd {} has known faults", status.version.text()) : "Status has warnings",
                        status.warnings.front() +
                            (status.warnings.size() > 1 ? format("; and {} more", status.warnings.size() - 1) : ""),
                        "See them all: quorate status " + tail});
  }
}

void judge_resources(const Examined& examined, const Vitals& vitals, Findings& findings) {
  const std::string& name = examined.member.metadata.name;
  if (vitals.throttled >= kMuchThrottled) {
    const double share = vitals.throttled.value_or(0);
    findings.push_back({Kind::Cpu, share, name, name + " is starved of CPU",
                        format("its CPU limit stopped it in {:.0f}% of the periods", 100 * share),
                        "Raise the CPU limit in `resources`, or remove it."});
  }
  const double kills = examined.after.sum("quorate_agent_oom_kills_total");
  if (vitals.memory >= kNearlyFull || kills > 0) {
    const double share = vitals.memory.value_or(0);
    findings.push_back({Kind::Memory, share + kills, name, name + " is short of memory",
                        format("it holds {:.0f}% of its limit{}", 100 * share,
                               kills > 0 ? format(", and was killed for that {:.0f} times", kills) : ""),
                        "Raise the memory limit in `resources`."});
  }
}

void judge_latency(const Examination& examination, const Examined& examined, const Vitals& vitals, Findings& findings) {
  const std::string& name = examined.member.metadata.name;
  const double sync = vitals.sync.value_or(0);
  const double commit = vitals.commit.value_or(0);
  if (sync > kSlowSync || commit > kSlowCommit) {
    // One in a hundred is that slow, where each read and each round trip is.
    findings.push_back({Kind::Latency, std::max(sync, commit) / 4, name, name + " has a slow disk",
                        format("99 in 100 syncs end within {}, and commits within {}. etcd wants 10ms and 25ms",
                               describe_seconds(sync), describe_seconds(commit)),
                        "Move other work off that disk, or choose faster storage."});
  }
  const std::string replace = format("quorate replace {} {}", examination.command_tail, name);
  if (const double trip = vitals.round_trip.value_or(0); trip > kSlowRoundTrip) {
    findings.push_back({Kind::Latency, trip, name, name + " is far from its peers",
                        format("a round trip from the nearest takes up to {}", describe_seconds(trip)),
                        "Check its node's network, or move it: " + replace});
  }
  if (vitals.read <= kSlowRead) return;
  // Every linearizable read waits for the leader.
  const auto leader = std::ranges::find(examination.members, api::MemberRole::Leader,
                                        [](const Examined& it) { return it.member.status.role; });
  const bool leads = leader != examination.members.end() && &*leader == &examined;
  const double read = vitals.read.value_or(0);
  if (!leads && leader != examination.members.end() && vitals_of(examination, *leader).read > read / 3) return;
  findings.push_back({Kind::Latency, read, name, format("{}{} answers slowly", name, leads ? ", the leader," : ""),
                      format("a linearizable read takes {} on average", describe_seconds(read)),
                      "Look at the load on its node, or move it: " + replace});
}

void judge_member(const Examination& examination, const Examined& examined, Findings& findings) {
  const std::string& name = examined.member.metadata.name;
  const api::MemberStatus& status = examined.member.status;
  if (status.state != api::MemberState::Serving && status.state != api::MemberState::Hibernated) {
    findings.push_back({Kind::MemberDown, 0, name, name + " does not serve", "it " + status.message,
                        "See what is being done: quorate status " + examination.command_tail});
  }
  const Vitals vitals = vitals_of(examination, examined);
  judge_resources(examined, vitals, findings);
  judge_latency(examination, examined, vitals, findings);
  constexpr const char* kBehind = "etcd_debugging_mvcc_slow_watcher_total";
  if (const double behind = std::min(examined.before.sum(kBehind), examined.after.sum(kBehind)); behind > 0) {
    findings.push_back({Kind::Watchers, behind, name, name + " has watchers that fall behind",
                        format("{:.0f} of {:.0f} do", behind, vitals.watchers.value_or(0)),
                        "Find the client that does not read its watches, or watches too much."});
  }
}

void judge_leader_changes(const Examination& examination, Findings& findings) {
  for (const Examined& it : examination.members) {
    const double changes = it.after.sum("etcd_server_leader_changes_seen_total");
    const Duration up =
        examination.now - Time(std::chrono::seconds(static_cast<int64_t>(it.after.sum("process_start_time_seconds"))));
    // A rolling change moves it once or twice.
    if (changes <= 4 * std::max(std::chrono::duration<double>(up) / 1h, 1.0)) continue;
    return findings.push_back(
        {Kind::LeaderChanges, 0, "", "The leader keeps changing",
         format("{} has seen {:.0f} changes in {}", it.member.metadata.name, changes, rough_duration(up)),
         "Mend slow disks, CPU or network first. Then raise the flag election-timeout."});
  }
}

void judge_size(const Examination& examination, Findings& findings) {
  if (examination.members.empty()) return;
  const api::MemberStatus& size = largest_of(examination);
  if (const auto left = time_until_full(examination)) {
    std::string evidence = format("{} of {} is in use", api::approximate_size(size.db_size_in_use),
                                  api::approximate_size(quota_of(examination.cluster)));
    if (size.growth > 0)
      evidence += format(", and at {} an hour it is full in {}", signed_size(size.growth), rough_duration(*left));
    if (!examination.busiest_prefix.empty()) evidence += ". " + examination.busiest_prefix;
    findings.push_back({Kind::Growth, 0, "", "The database is filling its quota", evidence,
                        "See what fills it: quorate top " + examination.command_tail});
  }
  const int64_t waste = size.db_size - size.db_size_in_use;
  if (waste > size.db_size / 2 && waste > 100 * api::kMebibyte) {
    findings.push_back(
        {Kind::Fragmentation, 0, "", "The database is fragmented",
         format("{} of its {} is unused", api::approximate_size(waste), api::approximate_size(size.db_size)),
         "Wait for a maintenance window, or run: quorate defragment " + examination.command_tail});
  }
}

void judge_requests(const Examination& examination, Findings& findings) {
  std::vector<SlowRequests> requests = examination.slow_requests;
  if (requests.empty()) return;
  std::ranges::sort(requests, std::greater(), [](const SlowRequests& it) { return it.count * it.longest; });
  std::vector<std::string> parts;
  for (const SlowRequests& it : requests | std::views::take(2)) {
    parts.push_back(format("{} {} from {}, up to {} and {}", it.count, it.call, it.caller, format_duration(it.longest),
                           api::approximate_size(it.largest) + (it.largest < 1024 ? "B" : "")));
  }
  const bool are_large = requests.front().largest > api::kMebibyte;
  findings.push_back(
      {Kind::SlowRequests, 0, "", format("Requests have been slow{} in the last hour", are_large ? " and large" : ""),
       join(parts, "; "),
       are_large ? "Have that client ask for less at a time." : "If nothing above explains it, look at that client."});
}

}  // namespace

const char* name_of(Finding::Kind kind) {
  constexpr std::array kNames{"Outage",  "Degraded",      "CPU",           "Memory",       "MemberDown",
                              "Latency", "Growth",        "LeaderChanges", "SlowRequests", "Watchers",
                              "Backup",  "Fragmentation", "Placement",     "Advisory"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string describe_seconds(double seconds) {
  return seconds < 1 ? format("{:.0f}ms", std::max(seconds * 1000, 1.0)) : format("{:.1f}s", seconds);
}

void read_slow_requests(std::string_view log, std::vector<SlowRequests>& requests) {
  for (const auto piece : std::views::split(log, '\n')) {
    const std::string_view text(piece.begin(), piece.end());
    if (text.find("\"request stats\"") == std::string_view::npos) continue;
    const auto line = json::parse(text);
    absl::Duration took;
    if (!line || !absl::ParseDuration(json::text(*line, "/time spent"), &took)) continue;
    std::string caller = json::text(*line, "/remote");
    // Quorate's own calls come over a Unix socket, and have no port.
    if (caller.find(':') == std::string::npos || caller.find(".sock") != std::string::npos) continue;
    caller.resize(caller.rfind(':'));
    std::erase_if(caller, [](char it) { return it == '[' || it == ']'; });
    const std::string method = json::text(*line, "/response type");
    const SlowRequests one{printable(caller), printable(method.substr(method.rfind('/') + 1))};
    auto same = std::ranges::find_if(
        requests, [&](const SlowRequests& it) { return it.caller == one.caller && it.call == one.call; });
    SlowRequests& all = same != requests.end() ? *same : requests.emplace_back(one);
    ++all.count;
    all.longest = std::max(all.longest, absl::ToChronoMilliseconds(took));
    all.largest =
        std::max({all.largest, json::integer(*line, "/request size"), json::integer(*line, "/response size")});
  }
}

Vitals vitals_of(const Examination& examination, const Examined& examined) {
  constexpr double kFewestSamples = 50;
  const metrics::Scrape lately = examined.after.since(examined.before);
  Vitals vitals{
      .sync = quantile_of(examined, kSyncs, 0.99, kFewestSamples),
      .commit = quantile_of(examined, kCommits, 0.99, kFewestSamples),
      .read = ratio_of(lately, "quorate_agent_read_seconds_total", "quorate_agent_reads_total"),
      .throttled = ratio_of(lately, "quorate_agent_cpu_throttled_periods_total", "quorate_agent_cpu_periods_total"),
      .memory = ratio_of(examined.after, "quorate_agent_memory_held_bytes", "quorate_agent_memory_limit_bytes")};
  if (constexpr const char* kWatchers = "etcd_debugging_mvcc_watcher_total"; examined.after.has(kWatchers))
    vitals.watchers = examined.after.sum(kWatchers);
  for (const Examined& peer : examination.members) {
    const auto trip = quantile_of(peer, kRoundTrips, 0.5, 1, format("To=\"{}\"", examined.member.status.id));
    if (trip && (!vitals.round_trip || trip < vitals.round_trip)) vitals.round_trip = trip;
  }
  return vitals;
}

std::optional<Duration> time_until_full(const Examination& examination) {
  if (examination.members.empty()) return std::nullopt;
  const api::MemberStatus& size = largest_of(examination);
  const auto quota = static_cast<double>(quota_of(examination.cluster));
  const auto in_use = static_cast<double>(size.db_size_in_use);
  const double hours = size.growth > 0 ? std::max(quota - in_use, 0.0) / static_cast<double>(size.growth) : 1e6;
  if (hours > 24 && in_use < kNearlyFull * quota) return std::nullopt;
  return std::chrono::duration_cast<Duration>(hours * 1h);
}

std::vector<Finding> diagnose(const Examination& examination) {
  Findings findings;
  judge_conditions(examination, findings);
  for (const Examined& examined : examination.members) judge_member(examination, examined, findings);
  judge_leader_changes(examination, findings);
  judge_size(examination, findings);
  judge_requests(examination, findings);
  std::ranges::stable_sort(findings, {}, [](const Finding& it) { return std::pair(it.kind, -it.weight); });
  return findings;
}

}  // namespace quorate::cli
