#include "agent/health.h"

#include "agent/metrics.h"
#include "lib/base/metrics.h"

namespace quorate::agent {
namespace {

// A posting this old means that the agent is stuck on its disk.
constexpr Duration kStale = 5s;
// More than it takes to try the proven flags too.
constexpr int kCrashesThatGiveUp = 6;

}  // namespace

net::Response answer_probe(const net::Request& request, const protocol::ReportPublisher& publisher,
                           protocol::ReportPublisher::Instant now) {
  // A restart of the container repairs nothing that can be wrong with etcd.
  if (request.path() == "/livez") return {.body = "ok\n"};
  if (request.path() == "/metrics") {
    return {.headers = {{"content-type", metrics::kMediaType}}, .body = render_metrics(publisher.read().report)};
  }
  if (request.path() != "/readyz") return {.status = 404, .body = "not found\n"};
  const protocol::ReportPublisher::Posting posting = publisher.read();
  const api::Report& report = posting.report;
  net::Response response{.body = "ok\n"};
  if (report.state != api::EtcdState::Serving || now - posting.posted >= kStale) {
    response = {.status = 503, .body = "not a serving voter\n"};
  }
  if (!report.client_port_problem.empty()) response = {.status = 503, .body = report.client_port_problem + "\n"};
  if (report.manifest.empty()) return response;
  response.headers[kManifestHeader] = report.manifest;
  if (!response.ok() && report.crashes >= kCrashesThatGiveUp) response = {500, response.headers, report.last_error};
  return response;
}

}  // namespace quorate::agent
