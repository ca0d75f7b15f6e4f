#include "operator/operator.h"

#include <malloc.h>

#include <csignal>
#include <thread>

#include "lib/base/log.h"
#include "lib/kube/leader_election.h"
#include "lib/net/http_server.h"
#include "operator/controller.h"
#include "operator/webhook.h"

namespace quorate::operate {
namespace {

sigset_t take_over_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

Result<std::unique_ptr<net::HttpServer>> serve_health(int port, const Webhook* webhook, const Metrics& figures) {
  return net::HttpServer::start(
      {.port = static_cast<uint16_t>(port)}, [webhook, &figures](const net::Request& request) {
        if (request.path() == "/metrics")
          return net::Response{.headers = {{"content-type", metrics::kMediaType}}, .body = figures.render()};
        if (request.path() == "/targets") {
          // Prometheus keeps the list that it has.
          const auto targets = figures.render_targets();
          if (!targets) return net::Response{.status = 503, .body = "another replica leads\n"};
          return net::Response{.headers = {{"content-type", "application/json"}}, .body = *targets};
        }
        if (request.path() != "/livez" && request.path() != "/readyz") return net::Response{.status = 404};
        // A replica that does not lead is ready too: it serves the webhook.
        const bool ready = request.path() == "/livez" || webhook == nullptr || webhook->is_ready();
        return ready ? net::Response{.body = "ok\n"} : net::Response{.status = 503, .body = "no webhook certificate\n"};
      });
}

}  // namespace

Status run(Options options) {
  const sigset_t signals = take_over_signals();
  // Each arena keeps its own free memory, and threads here mostly wait.
  mallopt(M_ARENA_MAX, 1);
  // Small chunks that are not merged when freed are merged at the next large request, which costs far more.
  mallopt(M_MXFAST, 0);

  auto config = kube::load_config(options.kubeconfig, options.context);
  if (!config) return config.error();
  const auto client = kube::Client::connect(std::move(*config), {.user_agent = "quorate"});
  if (!client) return client.error();
  const std::string own_namespace = options.own_namespace.empty() ? client->default_namespace() : options.own_namespace;
  if (options.enables_nodes) options.defaults.nodes_namespace = own_namespace;
  options.defaults.operator_namespace = own_namespace;

  std::unique_ptr<Webhook> webhook;
  if (!options.webhook_configuration.empty()) {
    webhook = std::make_unique<Webhook>(*client, options, own_namespace);
    QUORATE_TRY(webhook->start());
  }
  Metrics figures;
  const auto health = serve_health(options.health_port, webhook.get(), figures);
  if (!health) return health.error();

  Failover failover(*client, options);
  // The leader's node may have died, with members on it, and its Lease outlasts what their clients can bear.
  const kube::ElectionOptions candidacy{
      .lease = {own_namespace, "quorate"},
      .identity = options.identity,
      .on_late_renewal = [&](const std::string& leader) { failover.check_node_of({own_namespace, leader}); }};
  Status outcome;
  std::jthread election([&](const std::stop_token& stop) {
    outcome = kube::run_leader_election(*client, candidacy, stop, [&](const std::stop_token& term) {
      control_clusters(*client, options, figures, failover, term);
    });
    if (!stop.stop_requested()) kill(getpid(), SIGTERM);
  });
  int received = 0;
  sigwait(&signals, &received);
  Log().info("stopping");
  election.request_stop();
  election.join();
  return outcome;
}

}  // namespace quorate::operate
