#include <algorithm>
#include <memory>
#include <sstream>

#include "api/names.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/redaction.h"
#include "hosts/cluster_api.h"
#include "hosts/objects.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

constexpr int kLogLines = 2000;

struct ReportArguments {
  std::string name;
  std::string operator_namespace = "quorate-system";
  KubectlFlags kubectl;
  Output output;
};

// What cannot be read is noted, and the rest is gathered all the same.
class Gatherer {
 public:
  explicit Gatherer(const Cluster& cluster) : client_(cluster.client()), ref_(kube::ref_of(cluster.object())) {
    add(cluster.object());
  }

  void gather_objects() {
    for (const kube::Resource& kind :
         {hosts::kMembers, kube::kPods, kube::kClaims, kube::kServices, kube::kBudgets, hosts::kMachines}) {
      for (const json::value& object : list(kind, {.ns = ref_.ns, .labels = api::cluster_selector(ref_.name)})) {
        add(object);
        if (kind == kube::kPods) add_logs(object, "");
      }
    }
    for (const json::value& pod :
         list(kube::kPods, {.ns = ref_.ns, .labels = format("{}={}", api::kWorksForLabel, ref_.name)})) {
      add(pod);
      add_logs(pod, "");
    }
    for (const json::value& task : list(hosts::kTasks, {.ns = ref_.ns})) {
      if (json::text(task, "/spec/cluster") == ref_.name) add(task);
    }
    for (const json::value& event : list(kube::kEvents, {.ns = ref_.ns})) {
      const std::string about = json::text(event, "/involvedObject/name");
      if (std::ranges::count(objects_, about, kube::name_of) > 0) events_.push_back(event);
    }
  }

  void gather_operator(const std::string& ns) {
    const auto pods = list(kube::kPods, {.ns = ns, .labels = "app.kubernetes.io/name=quorate"});
    if (pods.empty()) gaps_.emplace_back(format("no operator was found in {}: give --operator-namespace", ns));
    for (const json::value& pod : pods) add_logs(pod, format("\"{}\"", ref_.key()));
  }

  json::value finish() && {
    for (const json::value& gap : gaps_) remark("Left out: " + json::text(gap, ""));
    json::value bundle = json::object{{"format", 1},
                                      {"version", QUORATE_VERSION},
                                      {"time", format_time(wall_clock())},
                                      {"leftOut", std::move(gaps_)},
                                      {"objects", std::move(objects_)},
                                      {"events", std::move(events_)},
                                      {"logs", std::move(logs_)}};
    redact(bundle);
    return bundle;
  }

 private:
  void add(const json::value& object) { objects_.push_back(object); }

  std::vector<json::value> list(const kube::Resource& kind, const kube::ListOptions& options) {
    auto listed = client_.list(kind, options);
    if (listed) return std::move(listed->items);
    if (!listed.failed_with(Code::NotFound)) gaps_.emplace_back(listed.error().message());
    return {};
  }

  // Only the lines that hold `mark`: the operator's also tell of other people's clusters.
  void add_logs(const json::value& pod, const std::string& mark) {
    for (const json::value& status : json::items(pod, "/status/containerStatuses")) {
      const std::string container = json::text(status, "/name");
      // A sidecar's log is not Quorate's to judge.
      if (mark.empty() && container != "etcd" && container != "backup") continue;
      for (const bool previous : {true, false}) {
        if (previous && json::integer(status, "/restartCount") == 0) continue;
        const auto text =
            client_.get_text(kube::kPods, kube::ref_of(pod),
                             format("log?container={}&tailLines={}&previous={}", container, kLogLines, previous));
        if (!text) {
          gaps_.emplace_back(text.error().message());
          continue;
        }
        json::array& lines =
            logs_[format("{}/{}{}", kube::name_of(pod), container, previous ? "/previous" : "")].emplace_array();
        std::istringstream input(*text);
        for (std::string line; std::getline(input, line);) {
          if (line.find(mark) != std::string::npos) lines.emplace_back(mark.empty() ? redact_log_line(line) : line);
        }
      }
    }
  }

  const kube::Client& client_;
  kube::Ref ref_;
  json::array objects_;
  json::array events_;
  json::array gaps_;
  json::object logs_;
};

Status write_report(ReportArguments arguments) {
  if (arguments.output.is_text()) arguments.output.kind = "yaml";
  QUORATE_TRY(arguments.output.check());
  const auto cluster = Cluster::find(arguments.kubectl, arguments.name, {});
  QUORATE_TRY(cluster);
  Gatherer gatherer(*cluster);
  gatherer.gather_objects();
  gatherer.gather_operator(arguments.operator_namespace);
  arguments.output.print(std::move(gatherer).finish());
  return {};
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {"report",
          "Print a support bundle: a cluster's objects, Events and logs. It reads no Secret.",
          Parameters{cluster_parameter(arguments->name),
                     {"--operator-namespace NAME", &arguments->operator_namespace, "Where the operator's logs are."}} +
              arguments->kubectl.parameters() + arguments->output.parameters(),
          [arguments] { return write_report(*arguments); },
          {"quorate report demo -n prod > demo.yaml"}};
}

}  // namespace quorate::cli
