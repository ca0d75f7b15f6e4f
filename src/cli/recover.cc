#include <memory>

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "cli/local.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

struct RecoverArguments {
  std::string name;
  std::string assume_dead;
  bool dry_run = false;
  bool yes = false;
  TaskFlags task;
  LocalFlags local;
};

// Has the operator say what the recovery would do.
Status preview_change(const Cluster& cluster, json::object request) {
  request["dryRun"] = true;
  auto task = cluster.create_task("recoverQuorum", std::move(request));
  QUORATE_TRY(task);
  task = cluster.follow(*std::move(task));
  QUORATE_TRY(task);
  QUORATE_TRY(outcome_of(*task));
  remark(json::text(*task, "/status/message"));
  return {};
}

Status ask(const RecoverArguments& arguments, const std::string& cluster, const std::stop_token& stop) {
  std::string consequence = format(
      "This stops the members of {} for good, and begins a new epoch from the freshest survivor or backup. Writes that "
      "reached neither are lost.",
      cluster);
  if (!arguments.assume_dead.empty()) {
    consequence +=
        format("\nShould {} ever serve again, there will be two clusters.", join(split_names(arguments.assume_dead)));
  }
  return confirm(consequence, arguments.yes, stop);
}

Status recover_locally(const RecoverArguments& arguments, const json::object& request, const std::stop_token& stop) {
  QUORATE_TRY(refuse_flags({{"--no-wait", arguments.task.no_wait}, {"--output", !arguments.task.output.is_text()}},
                           "does not go with --local"));
  const auto local_operator = arguments.local.open(arguments.name);
  QUORATE_TRY(local_operator);
  json::object preview = request;
  preview["dryRun"] = true;
  QUORATE_TRY(run_local_task(**local_operator, "recoverQuorum", preview, stop));
  if (arguments.dry_run) return {};
  QUORATE_TRY(ask(arguments, (*local_operator)->name(), stop));
  return run_local_task(**local_operator, "recoverQuorum", request, stop);
}

Status recover(const RecoverArguments& arguments) {
  QUORATE_TRY(arguments.task.output.check());
  const Interruption interruption;
  json::object request;
  const std::vector<std::string> dead = split_names(arguments.assume_dead);
  if (!dead.empty()) request["assumeDead"] = json::array(dead.begin(), dead.end());
  if (arguments.local.given) return recover_locally(arguments, request, interruption.token());
  if (arguments.name.empty()) return invalid_flag("give a cluster's name, or --local on one of its nodes");

  const auto cluster = Cluster::find(arguments.task.kubectl, arguments.name, interruption.token());
  QUORATE_TRY(cluster);
  if (arguments.dry_run) {
    request["dryRun"] = true;
    return cluster->run_task("recoverQuorum", std::move(request), arguments.task);
  }
  if (!arguments.yes || !arguments.task.no_wait) QUORATE_TRY(preview_change(*cluster, request));
  QUORATE_TRY(ask(arguments, cluster->title(), interruption.token()));
  return cluster->run_task("recoverQuorum", std::move(request), arguments.task);
}

}  // namespace

Command recover_command() {
  const auto arguments = std::make_shared<RecoverArguments>();
  return {"recover",
          "Bring back a cluster that has lost its quorum for good.",
          Parameters{{"NAME", &arguments->name, "The EtcdCluster; with --local, only if the node has several."},
                     {"--dry-run", &arguments->dry_run, "Only say what would be done."},
                     assume_dead_parameter(arguments->assume_dead),
                     yes_parameter(arguments->yes)} +
              arguments->local.parameters() + arguments->task.parameters(),
          [arguments] { return recover(*arguments); },
          {"quorate recover demo --dry-run", "quorate recover demo --assume-dead demo-1,demo-2",
           "quorate recover --local"}};
}

}  // namespace quorate::cli
