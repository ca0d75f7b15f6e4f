#include "plan/preview/forecast.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/plan.h"
#include "plan/preview/preview_cluster.h"
#include "plan/status/problems.h"

namespace quorate::plan {
namespace {

constexpr int kMostSteps = 2000;

void add_once(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

void weigh(const PlanContext& cluster, const Action& action, Forecast& forecast) {
  const auto restarts = [&](const std::string& name) {
    if (!is_serving(*cluster.named(name))) return;
    if (cluster.hibernating()) return add_once(forecast.risks, "etcd stops, and serves nobody until it is scaled up");
    forecast.restarts.push_back(name);
    if (cluster.voters() == 1) add_once(forecast.risks, "the only member restarts, so there is a short outage");
  };
  if (const auto* assign = std::get_if<Assign>(&action); assign != nullptr && assign->restart) restarts(assign->member);
  if (const auto* stop = std::get_if<StopHost>(&action)) restarts(stop->member);
  if (const auto* release = std::get_if<ReleaseMember>(&action); release != nullptr && !release->set_aside) {
    add_once(forecast.risks, "the members that leave have their data deleted");
  }
  if (const auto* steer = std::get_if<SteerControlPlane>(&action)) {
    const ControlPlane& plane = *cluster.seen.capi_cluster.control_plane;
    if (!plane.credentials.empty() &&
        (steer->endpoints != plane.endpoints || steer->credentials != plane.credentials)) {
      add_once(forecast.risks, "the control plane rolls");
    }
  }
  if (std::holds_alternative<Run>(action) && cluster.voters() == 2) {
    add_once(forecast.risks, "for a while there are two voters, and the loss of either costs quorum");
  }
}

Forecast play(PreviewCluster& preview, Time now) {
  Forecast forecast;
  for (int count = 0; count < kMostSteps; ++count) {
    const Decision decision = plan(PlanContext(preview.seen(), now));
    const Step* step = std::get_if<Step>(&decision);
    if (step == nullptr) {
      if (const Wait* wait = std::get_if<Wait>(&decision)) forecast.wait = wait->message;
      return forecast;
    }
    if (step->notice == Step::Notice::Event || step->notice == Step::Notice::Warning)
      forecast.steps.push_back(step->description);
    for (const Action& action : step->actions) {
      weigh(PlanContext(preview.seen(), now), action, forecast);
      preview.apply(action);
    }
    if (!step->ledger) continue;
    const api::Ledger& before = preview.seen().status;
    if (before.bootstrapped && step->ledger->version != before.version) {
      if (forecast.route.empty()) forecast.route.push_back(before.version);
      forecast.route.push_back(step->ledger->version);
    }
    preview.record(*step->ledger);
  }
  forecast.wait = "what follows cannot be foreseen";
  return forecast;
}

}  // namespace

Forecast forecast(Observation objects, const api::ClusterSpec& next, Time now, const std::string& unknown_fields) {
  const bool exists = objects.status.bootstrapped;
  if (!exists) objects.spec = next;
  objects.spec.paused = false;
  PreviewCluster preview(std::move(objects), now);
  // This fills in what the objects do not tell, such as the members' certificates.
  if (exists) play(preview, now);
  const api::Version before = preview.seen().status.version;
  preview.edit(next, unknown_fields);
  Forecast forecast = play(preview, now);

  const PlanContext after(preview.seen(), now);
  if (exists && after.ledger.version.minor > before.minor) {
    forecast.risks.push_back(format("once every member runs {}, only a downgrade or a restore leads back{}",
                                    after.ledger.version.series(), next.backup ? "" : ", and there is no backup"));
  }
  if (next.replicas == 1) forecast.risks.emplace_back("one member survives no failure");
  for (std::string& warning : warnings_of(after)) forecast.risks.push_back(std::move(warning));
  forecast.problems = problems_of(after);
  // Whether a store works, only the members can find out.
  std::erase_if(forecast.problems,
                [](const Problem& it) { return it.reason == "BackupFailing" || it.reason == "MirrorFailing"; });
  return forecast;
}

}  // namespace quorate::plan
