#include <future>
#include <memory>

#include "api/codec.h"
#include "api/names.h"
#include "backup/query/prefixes.h"
#include "cli/diagnosis.h"
#include "cli/interruption.h"
#include "cli/member_access.h"
#include "cli/target.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/net/deadline.h"
#include "lib/net/http_client.h"

namespace quorate::cli {
namespace {

constexpr Duration kPatienceWithMembers = 10s;

struct DoctorArguments {
  std::string name;
  std::string length = "5s";
  bool direct = false;
  KubectlFlags kubectl;
  Output output;
};

Result<std::string> fetch_metrics(const Result<std::string>& address) {
  QUORATE_TRY(address);
  const auto http = net::HttpClient::create({.url = "http://" + *address});
  QUORATE_TRY(http);
  auto response = http->send({.target = "/metrics"}, kPatienceWithMembers);
  QUORATE_TRY(response);
  return std::move(response->body);
}

Examined examine(const DoctorArguments& arguments, const json::value& member, Duration length,
                 const std::stop_token& stop) {
  Examined examined{api::read_member(member)};
  if (examined.member.status.state == api::MemberState::Hibernated) return examined;
  Tunnel to_agent;
  Tunnel to_etcd;
  const std::array addresses{reach(member, api::kProbePort, arguments.direct, arguments.kubectl, to_agent),
                             reach(member, api::kMetricsPort, arguments.direct, arguments.kubectl, to_etcd)};
  const auto look = [&] {
    std::string pages;
    for (const auto& address : addresses) {
      const auto page = fetch_metrics(address);
      if (page) pages += *page;
      if (!page && examined.obstacle.empty()) examined.obstacle = page.error().message();
    }
    return metrics::Scrape(pages);
  };
  examined.before = look();
  if (net::sleep_for(length, stop)) examined.after = look();
  return examined;
}

void read_logs(const Cluster& cluster, Examination& examination, std::vector<std::string>& gaps) {
  const auto pods = cluster.pods();
  if (!pods || pods->empty())
    return gaps.push_back("etcd's logs: " + (pods ? "no member runs in a Pod" : pods.error().message()));
  for (const json::value& pod : *pods) {
    const auto log = cluster.client().get_text(kube::kPods, kube::ref_of(pod),
                                               "log?container=etcd&sinceSeconds=3600&tailLines=5000");
    if (log) read_slow_requests(*log, examination.slow_requests);
    if (!log) gaps.push_back(format("the log of {}: {}", kube::name_of(pod), log.error().cause));
  }
  for (SlowRequests& requests : examination.slow_requests) {
    const auto callers = cluster.client().list(kube::kPods, {.fields = "status.podIP=" + requests.caller});
    // Pods on a host's network share its address.
    if (callers && callers->items.size() == 1)
      requests.caller = "the Pod " + kube::ref_of(callers->items.front()).key();
  }
}

Result<std::string> find_busiest_prefix(const DoctorArguments& arguments, const std::stop_token& stop) {
  const Time since = wall_clock() - 5min;
  const auto target =
      Target::open({.name = arguments.name, .kubectl = arguments.kubectl}, {.backup = true, .since = since}, stop);
  QUORATE_TRY(target);
  auto prefixes = query::Prefixes::create((*target)->reader().scratch());
  QUORATE_TRY(prefixes);
  QUORATE_TRY((*target)->reader().visit_changes({.from = {.to_time = since}}, [&](const merge::Change& it) {
    return prefixes->add(it.entry.key, {.size = static_cast<int32_t>(it.entry.key.size() + it.entry.value.size())});
  }));
  const auto groups = prefixes->divide(4);
  QUORATE_TRY(groups);
  if (groups->empty()) return std::string();
  return format("{} took {}% of the bytes written in the last 5m", fit(groups->front().name(), 100),
                100 * groups->front().figures.bytes / prefixes->total().bytes);
}

Result<Examination> gather(const DoctorArguments& arguments, std::vector<std::string>& gaps,
                           const std::stop_token& stop) {
  const auto length = parse_duration(arguments.length);
  if (!length || *length < 1s)
    return invalid_flag(format("--for '{}' is not a length of time from 1s up", arguments.length));
  const auto cluster = Cluster::find(arguments.kubectl, arguments.name, stop);
  QUORATE_TRY(cluster);
  const auto members = cluster->members();
  QUORATE_TRY(members);
  std::vector<std::string> invalid;
  Examination examination{.cluster = api::read_cluster(cluster->object(), invalid),
                          .command_tail = arguments.name + arguments.kubectl.for_shell()};

  Meter meter;
  meter.show(format("watching the members for {}", format_duration(*length)), 0, 0);
  std::vector<std::future<Examined>> looks;
  looks.reserve(members->size());
  for (const json::value& member : *members)
    looks.push_back(std::async(std::launch::async, examine, arguments, member, *length, stop));
  read_logs(*cluster, examination, gaps);
  for (auto& look : looks) {
    const Examined& examined = examination.members.emplace_back(look.get());
    if (!examined.obstacle.empty())
      gaps.push_back(format("the metrics of {}: {}", examined.member.metadata.name, examined.obstacle));
  }
  meter.erase();
  examination.now = wall_clock();
  if (time_until_full(examination) && examination.cluster.spec.backup) {
    const auto busiest = find_busiest_prefix(arguments, stop);
    if (busiest) examination.busiest_prefix = *busiest;
    if (!busiest) gaps.push_back("the latest writes: " + busiest.error().message());
  }
  if (stop.stop_requested()) return Error{Code::Cancelled, "", "interrupted"};
  return examination;
}

void print_vitals(const Examination& examination) {
  std::vector<std::vector<std::string>> rows{
      {"MEMBER", "SYNC", "COMMIT", "READ", "PEERS", "THROTTLED", "MEMORY", "WATCHERS"}};
  const auto time = [](std::optional<double> seconds) { return seconds ? describe_seconds(*seconds) : "-"; };
  const auto percent = [](std::optional<double> share) { return share ? format("{:.0f}%", 100 * *share) : "-"; };
  for (const Examined& examined : examination.members) {
    const Vitals it = vitals_of(examination, examined);
    rows.push_back(
        {examined.member.metadata.name + (examined.member.status.role == api::MemberRole::Leader ? " (leader)" : ""),
         time(it.sync), time(it.commit), time(it.read), time(it.round_trip), percent(it.throttled), percent(it.memory),
         it.watchers ? format("{:.0f}", *it.watchers) : "-"});
  }
  if (rows.size() > 1) print_columns(rows, "<>>>>>>>");
}

void print_findings(const std::vector<Finding>& findings) {
  for (size_t index = 0; index < findings.size(); ++index) {
    const Finding& it = findings[index];
    // Later ones of a kind have much the same remedy.
    const bool repeats = index > 0 && findings[index - 1].next_step == it.next_step;
    print_prose(format("{}. {}: {}.", index + 1, it.problem, printable_lines(it.evidence)), 3);
    if (repeats) continue;
    // A command is never broken, so that it can be copied.
    const size_t command =
        it.next_step.size() + 3 > screen_width() ? it.next_step.find(" quorate ") : std::string::npos;
    print_prose("   " + it.next_step.substr(0, command), 3);
    if (command != std::string::npos) print("    " + it.next_step.substr(command));
  }
  print(findings.empty() ? "Nothing is wrong.\n" : "");
}

json::object to_json(const Examination& examination, const std::vector<Finding>& findings,
                     const std::vector<std::string>& gaps) {
  json::array found;
  for (const Finding& it : findings) {
    json::object entry{
        {"kind", name_of(it.kind)}, {"problem", it.problem}, {"evidence", it.evidence}, {"nextStep", it.next_step}};
    if (!it.member.empty()) entry["member"] = it.member;
    found.push_back(std::move(entry));
  }
  json::array members;
  for (const Examined& examined : examination.members) {
    const Vitals it = vitals_of(examination, examined);
    json::object entry{{"name", examined.member.metadata.name}};
    for (const auto& [name, figure] : {std::pair("syncSeconds", it.sync),
                                       {"commitSeconds", it.commit},
                                       {"readSeconds", it.read},
                                       {"roundTripSeconds", it.round_trip},
                                       {"throttledShare", it.throttled},
                                       {"memoryShare", it.memory},
                                       {"watchers", it.watchers}}) {
      if (figure) entry[name] = *figure;
    }
    members.push_back(std::move(entry));
  }
  return {{"findings", std::move(found)},
          {"members", std::move(members)},
          {"notChecked", json::array(gaps.begin(), gaps.end())}};
}

Status run_doctor(const DoctorArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  const Interruption interruption;
  std::vector<std::string> gaps;
  const auto examination = gather(arguments, gaps, interruption.token());
  QUORATE_TRY(examination);
  const std::vector<Finding> findings = diagnose(*examination);
  if (arguments.output.is_text()) {
    print_findings(findings);
    print_vitals(*examination);
    for (const std::string& gap : gaps) remark("Not checked: " + gap);
  } else {
    arguments.output.print(to_json(*examination, findings, gaps));
  }
  if (!findings.empty()) return Error{Code::Unwell, "", ""};
  // A member that could not be looked at has not been found well.
  const bool has_seen_all = std::ranges::all_of(examination->members, &std::string::empty, &Examined::obstacle);
  return has_seen_all ? Status() : Error{Code::ApiUnreachable, "", ""};
}

}  // namespace

Command doctor_command() {
  const auto arguments = std::make_shared<DoctorArguments>();
  return {"doctor",
          "Say why a cluster is slow or unwell, the worst first, and what to do. It exits with 1 on a finding.",
          Parameters{cluster_parameter(arguments->name),
                     {"--for DURATION", &arguments->length, "How long to watch the members."},
                     direct_parameter(arguments->direct)} +
              arguments->kubectl.parameters() + arguments->output.parameters(),
          [arguments] { return run_doctor(*arguments); },
          {"quorate doctor demo -n prod", "quorate doctor demo --for 30s -o json"}};
}

}  // namespace quorate::cli
