#include "operator/operator.h"

#include <memory>

#include "cli/commands.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

struct OperatorArguments {
  operate::Options options;
  std::string default_version;
  std::string shard;
  std::vector<std::string> newest_releases;
};

Status run_operator(OperatorArguments arguments) {
  const auto refuse = [](std::string cause) { return Error{Code::InvalidFlag, "", std::move(cause)}; };
  operate::Options& options = arguments.options;
  options.defaults.version = api::parse_version(arguments.default_version);
  if (!api::is_supported(options.defaults.version)) {
    return refuse(format("--default-version={} is not a release of etcd 3.4 to 3.7", arguments.default_version));
  }
  for (const std::string& text : arguments.newest_releases) {
    const api::VersionChoice newest = api::parse_choice(text);
    if (newest.newest_patch || !api::is_supported(newest.release)) {
      return refuse(format("--newest-release={} is not a release of etcd 3.4 to 3.7", text));
    }
    options.defaults.newest.set(newest.release);
  }
  if (options.max_concurrent_rollouts < 0) return refuse("--max-concurrent-rollouts must not be negative");
  if (options.webhook_configuration.empty() != options.webhook_service.empty()) {
    return refuse("--webhook-configuration and --webhook-service go together");
  }
  if (!arguments.shard.empty() && options.enables_druid)
    return refuse("--enable-druid does not go with --shard, since etcd-druid's resources name no shard");
  options.defaults.shard = arguments.shard;
  return operate::run(options);
}

}  // namespace

Command operator_command() {
  const auto arguments = std::make_shared<OperatorArguments>();
  operate::Options& options = arguments->options;
  return {
      "operator",
      "Run the operator.",
      {{"--agent-image", &options.defaults.agent_image, "The image that members copy the agent from.", true},
       {"--etcd-image-repository", &options.images.etcd_repository, "etcd's image, without the tag.", true},
       {"--default-version", &arguments->default_version, "The release of etcd for a cluster that names none.", true},
       {"--newest-release", &arguments->newest_releases, "The newest patch of one minor version of etcd."},
       {"--cluster-domain", &options.defaults.cluster_domain, "Kubernetes's DNS domain."},
       {"--max-concurrent-rollouts", &options.max_concurrent_rollouts,
        "How many clusters take a new agent or patch at once."},
       {"--watch-namespace", &options.watched_namespaces, "A namespace to serve; if none is given, all."},
       {"--shard", &arguments->shard,
        "Serve the clusters with this label quorate.dev/shard; if omitted, those with none."},
       {"--image-pull-secret", &options.images.pull_secrets, "A pull Secret for members' Pods."},
       {"--priority-class", &options.images.priority_class, "The PriorityClass of members' Pods."},
       {"--enable-nodes", &options.enables_nodes, "Let clusters in the operator's own namespace use hosts.nodes."},
       {"--enable-druid", &options.enables_druid, "Serve etcd-druid's resources while no etcd-druid runs."},
       {"--druid-auto-reconcile", &options.druid_reconciles_always, "Apply an edit of an Etcd without its annotation."},
       {"--webhook-configuration", &options.webhook_configuration, "The ValidatingWebhookConfiguration to serve."},
       {"--webhook-service", &options.webhook_service, "The Service in front of the webhook."},
       {"--webhook-port", &options.webhook_port, "Where the webhook listens."},
       {"--health-port", &options.health_port, "Where /livez, /readyz and /metrics are served."},
       {"--identity", &options.identity, "This replica's name in the election.", true, "POD_NAME"},
       {"--namespace", &options.own_namespace, "Where the Lease is.", false, "POD_NAMESPACE"},
       {"--kubeconfig", &options.kubeconfig, "As for kubectl; in a Pod, its own account is used."},
       {"--context", &options.context, "As for kubectl."}},
      [arguments] { return run_operator(*arguments); }};
}

}  // namespace quorate::cli
