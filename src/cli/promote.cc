#include <memory>

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

struct PromoteArguments {
  std::string name;
  bool force = false;
  bool yes = false;
  TaskFlags task;
};

Result<std::string> consequence_for(const Cluster& cluster, bool force) {
  const json::value& standby = json::at(cluster.object(), "/status/standby");
  if (standby.is_null()) {
    const std::string state = json::text(kube::condition_of(cluster.object(), "Ready"), "/message");
    return Error{Code::TaskRejected, "",
                 format("{} is no standby with data. Its status says: {}", cluster.title(), state)};
  }
  const std::string source =
      format("{} (which writes {})", json::text(standby, "/source"), json::text(cluster.object(), "/spec/standby/url"));
  if (!force) {
    return format(
        "This stops {} for good, and makes {} the primary. No write is lost. Clients have no etcd until they "
        "are sent here.",
        source, cluster.title());
  }
  return format(
      "This makes {} the primary without asking {}. The standby has at least its writes up to revision {} ({}). "
      "Any that did not reach its backup are lost.\nIf that cluster comes back, it takes writes until it has "
      "read its store.",
      cluster.title(), source, json::integer(standby, "/revision"), json::text(standby, "/time"));
}

Status promote(const PromoteArguments& arguments) {
  QUORATE_TRY(arguments.task.output.check());
  const Interruption interruption;
  const auto cluster = Cluster::find(arguments.task.kubectl, arguments.name, interruption.token());
  QUORATE_TRY(cluster);
  const auto consequence = consequence_for(*cluster, arguments.force);
  QUORATE_TRY(consequence);
  QUORATE_TRY(confirm(*consequence, arguments.yes, interruption.token()));
  return cluster->run_task("promote", arguments.force ? json::object{{"force", true}} : json::object(), arguments.task);
}

}  // namespace

Command promote_command() {
  const auto arguments = std::make_shared<PromoteArguments>();
  return {
      "promote",
      "Make a standby the primary.",
      Parameters{cluster_parameter(arguments->name),
                 {"--force", &arguments->force, "Do not ask the source, which is lost. Its last writes may be too."},
                 yes_parameter(arguments->yes)} +
          arguments->task.parameters(),
      [arguments] { return promote(*arguments); },
      {"quorate promote demo --context west", "quorate promote demo --force"}};
}

}  // namespace quorate::cli
