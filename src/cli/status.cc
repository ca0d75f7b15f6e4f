#include <unistd.h>

#include <cstdio>
#include <memory>

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "cli/local.h"
#include "cli/status_text.h"
#include "lib/net/deadline.h"

namespace quorate::cli {
namespace {

constexpr Duration kBetweenLooks = 2s;

struct StatusArguments {
  std::string name;
  bool everywhere = false;
  std::string selector;
  bool watches = false;
  LocalFlags local;
  KubectlFlags kubectl;
  Output output;

  [[nodiscard]] bool is_fleet() const { return name.empty() && !local.given; }
};

// A fleet's clusters, or one cluster and then its members.
Result<std::vector<json::value>> read_objects(const StatusArguments& arguments, const std::stop_token& stop) {
  if (arguments.local.given) {
    const auto local_operator = arguments.local.open(arguments.name);
    QUORATE_TRY(local_operator);
    return (*local_operator)->status();
  }
  if (arguments.is_fleet()) {
    auto clusters = list_clusters(arguments.kubectl, arguments.everywhere, arguments.selector, stop);
    if (clusters) rank(*clusters);
    return clusters;
  }
  const auto cluster = Cluster::find(arguments.kubectl, arguments.name, stop);
  QUORATE_TRY(cluster);
  auto objects = cluster->members();
  if (objects) objects->insert(objects->begin(), cluster->object());
  return objects;
}

void show(const StatusArguments& arguments, const std::vector<json::value>& objects) {
  const Output& output = arguments.output;
  if (arguments.is_fleet()) {
    return output.is_text() ? print_fleet(objects)
                            : output.print(json::object{{"clusters", json::array(objects.begin(), objects.end())}});
  }
  if (output.is_text()) return print_cluster(objects.front(), std::span(objects).subspan(1));
  output.print(
      json::object{{"cluster", objects.front()}, {"members", json::array(objects.begin() + 1, objects.end())}});
}

// An outage is just what one watches for, so an error does not end it.
Status watch(const StatusArguments& arguments, std::vector<json::value> shown, const std::stop_token& stop) {
  const bool redraws = isatty(STDOUT_FILENO) != 0 && arguments.output.is_text();
  std::string last_error;
  while (std::fflush(stdout) == 0 && net::sleep_for(kBetweenLooks, stop)) {
    auto objects = read_objects(arguments, stop);
    if (!objects) {
      if (!stop.stop_requested() && std::exchange(last_error, objects.error().message()).empty()) remark(last_error);
      continue;
    }
    if (std::exchange(last_error, "").empty() && *objects == shown && !redraws) continue;
    std::fputs(redraws ? "\x1b[H\x1b[2J" : "\n", stdout);
    shown = *std::move(objects);
    show(arguments, shown);
  }
  return Error{Code::Cancelled, "", ""};
}

Status show_status(const StatusArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  if (!arguments.is_fleet())
    QUORATE_TRY(refuse_flags({{"--all-namespaces", arguments.everywhere}, {"--selector", !arguments.selector.empty()}},
                             "takes neither a name nor --local"));
  const Interruption interruption;
  auto objects = read_objects(arguments, interruption.token());
  QUORATE_TRY(objects);
  show(arguments, *objects);
  return arguments.watches ? watch(arguments, *std::move(objects), interruption.token()) : Status();
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  return {
      "status",
      "Show a cluster's members and what is being waited for, or many clusters, the worst first.",
      Parameters{{"NAME", &arguments->name, "The EtcdCluster; if omitted, each in the namespace."},
                 {"-A,--all-namespaces", &arguments->everywhere, "Every cluster that you may see."},
                 {"-l,--selector LABELS", &arguments->selector, "Only the clusters with these labels, as for kubectl."},
                 {"-w,--watch", &arguments->watches, "Go on showing it until interrupted."}} +
          arguments->local.parameters() + arguments->kubectl.parameters() + arguments->output.parameters(),
      [arguments] { return show_status(*arguments); },
      {"quorate status demo -n prod --watch", "quorate status -A -l tier=gold", "quorate status --local"}};
}

}  // namespace quorate::cli
