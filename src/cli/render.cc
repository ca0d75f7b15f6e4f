#include "operator/local/render.h"

#include <memory>

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/manifest.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/resource.h"
#include "lib/net/address.h"

namespace quorate::cli {
namespace {

struct RenderArguments {
  std::string file;
  std::string default_version = api::kDefaultVersion.text();
  // As in the chart.
  local::RenderOptions options{.images = {.etcd_repository = "gcr.io/etcd-development/etcd"}};
};

Status render(RenderArguments arguments) {
  local::RenderOptions& options = arguments.options;
  if (!net::ip_address(options.address, 0))
    return invalid_flag(format("--address '{}' is not an IP address", options.address));
  options.default_version = api::parse_version(arguments.default_version);
  if (!api::is_supported(options.default_version))
    return invalid_flag("--default-version is not a release of etcd 3.4 to 3.7");
  auto cluster = read_manifest(arguments.file);
  QUORATE_TRY(cluster);
  const std::string own = kube::namespace_of(*cluster);
  if (!own.empty() && !options.namespace_name.empty() && own != options.namespace_name) {
    return invalid_flag(format("the manifest is for the namespace {}, and -n says {}", own, options.namespace_name));
  }
  if (options.namespace_name.empty()) options.namespace_name = own.empty() ? "quorate-system" : own;
  if (options.root == "/") options.root.clear();

  const auto rendered = local::render(*std::move(cluster), options);
  QUORATE_TRY(rendered);
  print(format("The kubelet now starts etcd. Start the API server with:\n  --etcd-servers={}", rendered->endpoint));
  if (!rendered->client_directory.empty()) {
    print(format("  --etcd-cafile={0}/ca.crt\n  --etcd-certfile={0}/client.pem\n  --etcd-keyfile={0}/client.pem",
                 rendered->client_directory));
  }
  print(
      format("Then install Quorate in the namespace {} with hosts.nodes.enabled=true, and hand it the cluster:\n"
             "  kubectl create -f {}",
             options.namespace_name, rendered->objects_file));
  return {};
}

}  // namespace

Command render_command() {
  const auto arguments = std::make_shared<RenderArguments>();
  local::RenderOptions& options = arguments->options;
  return {"render",
          "Write a cluster's first member onto this machine, before there is an API server.",
          {{"-f,--filename FILE", &arguments->file, "The EtcdCluster, with hosts.nodes; - is standard input.", true},
           {"--address IP", &options.address, "At which the API servers and the nodes reach this machine.", true},
           {"--agent-image IMAGE", &options.agent_image, "Quorate's image, as the chart will name it.", true},
           {"--etcd-image-repository NAME", &options.images.etcd_repository, "etcd's image, without the tag."},
           {"--default-version VERSION", &arguments->default_version, "If the manifest names none."},
           {"-n,--namespace NAME", &options.namespace_name,
            "The operator's; if omitted, the manifest's, or quorate-system."},
           {"--root DIR", &options.root, "Write under this directory, for a machine's image."}},
          [arguments] { return render(*arguments); },
          {"quorate render -f cluster.yaml --address 10.0.0.5 --agent-image registry.example/quorate:0.1.0"}};
}

}  // namespace quorate::cli
