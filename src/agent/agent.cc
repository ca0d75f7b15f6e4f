#include "agent/agent.h"

#include <malloc.h>

#include "agent/health.h"
#include "agent/inherited.h"
#include "agent/latency_monitor.h"
#include "agent/orders.h"
#include "agent/supervisor.h"
#include "lib/net/http_server.h"

namespace quorate::agent {
namespace {

Result<std::unique_ptr<net::HttpServer>> serve_probes(const Options& options,
                                                      const protocol::ReportPublisher& publisher) {
  return net::HttpServer::start(
      {.address = options.listen_address,
       .port = static_cast<uint16_t>(options.probe_port),
       .max_body = 1024,
       .max_handlers = 1},
      [&publisher](const net::Request& request) { return answer_probe(request, publisher, net::Clock::now()); });
}

}  // namespace

Status run(const Options& options) {
  // An arena for each thread would cost more memory than the agent uses.
  mallopt(M_ARENA_MAX, 1);
  const Log log = Log().with("cluster", options.cluster).with("member", options.member);
  auto events = Events::open();
  QUORATE_TRY(events);
  auto volume = Volume::open(options.volume, options.cluster, options.member);
  QUORATE_TRY(volume);
  const auto workspace = Workspace::create(options.scratch_directory);
  QUORATE_TRY(workspace);

  SharedFacts shared(*std::move(volume), log);
  // An image without etcd is something to report, which an agent that exits could not.
  const auto executable = find_etcd(options.etcd, *events);
  Supervisor supervisor(options, executable, *workspace, shared, *events, log);
  const bool inherits = !options.inherited_directory.empty();
  // Before anyone can ask, so that the first report is a whole one.
  shared.lock()->manifest = options.manifest;
  if (inherits) {
    QUORATE_TRY(attach_inherited(options, executable, *shared.lock()));
  } else {
    supervisor.step();
  }

  Prober prober(shared);
  const LatencyMonitor latencies(shared, options.probe_port);
  Orders orders(shared, prober, *workspace, *events);
  const auto probes = serve_probes(options, shared.publisher());
  QUORATE_TRY(probes);
  const auto server =
      protocol::serve({options.listen_address, options.control_port, options.control_directory, workspace->path()},
                      orders, shared.publisher());
  QUORATE_TRY(server);

  inherits ? watch_inherited(shared, *events) : supervisor.run();
  return {};
}

}  // namespace quorate::agent
