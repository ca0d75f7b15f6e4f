#include "cli/local.h"

#include "cli/arguments.h"
#include "cli/console.h"

namespace quorate::cli {

Parameters LocalFlags::parameters() {
  return {{"--local", &given, "As root on a node of a cluster with hosts.nodes, with no API server."},
          {"--root DIR", &root, "With --local: where the node's files are mounted, if not at /."}};
}

Status run_local_task(local::LocalOperator& local_operator, const std::string& kind, const json::object& request,
                      const std::stop_token& stop) {
  Meter meter;
  const auto outcome = local_operator.run_task(kind, request, std::bind_front(&Meter::say, &meter), stop);
  meter.erase();
  QUORATE_TRY(outcome);
  print(*outcome);
  if (!json::flag(request, "/dryRun")) print("The operator brings back the other members once the API server answers.");
  return {};
}

Command renew_command() {
  struct Arguments {
    std::string name;
    LocalFlags local;
  };
  const auto arguments = std::make_shared<Arguments>();
  const auto renew = [arguments]() -> Status {
    if (!arguments->local.given)
      return invalid_flag("the operator renews certificates by itself; without one, add --local");
    const auto local_operator = arguments->local.open(arguments->name);
    QUORATE_TRY(local_operator);
    const auto done = (*local_operator)->renew();
    QUORATE_TRY(done);
    for (const std::string& line : *done) print(line);
    return {};
  };
  return {"renew",
          "Renew the certificates of a cluster on nodes, when no operator can.",
          Parameters{{"NAME", &arguments->name, "The EtcdCluster, if the node has several."}} +
              arguments->local.parameters(),
          renew,
          {"quorate renew --local"}};
}

}  // namespace quorate::cli
