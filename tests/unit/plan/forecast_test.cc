#include "plan/preview/forecast.h"

#include <gmock/gmock.h>

#include "plan/plan.h"
#include "sim/events.h"
#include "unit/plan/scenario.h"

namespace quorate::sim {
namespace {

using testing::Contains;
using testing::HasSubstr;

// No more of it than the command line can read.
plan::Observation objects_of(const World& world) {
  const plan::Observation seen = observe_objects(world);
  plan::Observation objects{
      .metadata = seen.metadata, .spec = seen.spec, .status = seen.status, .defaults = seen.defaults};
  for (const plan::Member& member : seen.members) {
    objects.members.push_back({member.name, member.spec, member.status, {.volume = member.host.volume}});
  }
  if (seen.capi_cluster.control_plane) objects.capi_cluster.control_plane = plan::ControlPlane{.name = "prod"};
  return objects;
}

plan::Forecast foresee(Scenario& scenario, const std::string& edits) {
  const plan::Observation objects = objects_of(scenario.world);
  scenario.run(edits);
  return plan::forecast(objects, scenario.world.manifest, scenario.world.now);
}

// No forecast knows revisions or new addresses.
std::vector<std::string> comparable(std::vector<std::string> steps) {
  for (std::string& step : steps)
    step.resize(
        std::min({step.size(), step.find(" at revision"), step.find(" before etcd"), step.find(" the endpoints")}));
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  return steps;
}

using Change = std::pair<const char*, const char*>;
class Forecast : public testing::TestWithParam<Change> {};

TEST_P(Forecast, IsWhatThenHappens) {
  Scenario scenario;
  scenario.run(GetParam().first);
  const plan::Forecast forecast = foresee(scenario, GetParam().second);

  std::vector<std::string> events;
  Operator watched(scenario.world, [&](const plan::PlanContext& cluster) {
    plan::Decision decision = plan::plan(cluster);
    const auto* step = std::get_if<plan::Step>(&decision);
    if (step != nullptr && step->notice >= plan::Step::Notice::Event) events.push_back(step->description);
    return decision;
  });
  for (const Time end = scenario.world.now + 10min; scenario.world.now < end;) watched.run_once();
  EXPECT_EQ(comparable(forecast.steps), comparable(events));
  EXPECT_FALSE(events.empty());
  EXPECT_EQ(forecast.wait, "");
  EXPECT_TRUE(forecast.problems.empty());
}

INSTANTIATE_TEST_SUITE_P(
    Edits, Forecast,
    testing::Values(Change{"cluster 3", "flag max-wals"}, Change{"cluster 3", "replicas 5"},
                    Change{"cluster 5", "replicas 1"}, Change{"cluster 3", "replicas 0"},
                    Change{"cluster 3", "resources more"}, Change{"cluster 3", "size 32Gi"},
                    Change{"cluster 3", "class fast"}, Change{"class fixed\ncluster 3", "size 32Gi"},
                    Change{"cluster 3", "backup on"}, Change{"backup on\ncluster 3", "version 3.6.11"},
                    Change{"version 3.6.11\ncluster 3", "version 3.5.32"}, Change{"cluster 3", "client-tls off"},
                    Change{"backup on\nversion 3.4.23\ncluster 3", "version 3.7"},
                    Change{"peer-tls off\ncluster 1", "peer-tls on\nreplicas 3"},
                    Change{"peer-tls off\ncluster 3", "peer-tls on"}, Change{"machines\ncluster 3", "version 3.6.11"}));

TEST(Risks, NameAnOutageAndARefusal) {
  Scenario scenario;
  scenario.run("cluster 1");
  const plan::Forecast restart = foresee(scenario, "flag max-wals");
  EXPECT_EQ(restart.restarts, std::vector<std::string>{"demo-0"});
  EXPECT_THAT(restart.risks, Contains(HasSubstr("short outage")));
  scenario.run("settle");
  EXPECT_EQ(foresee(scenario, "version 3.4.23").problems.at(0).reason, "VersionRefused");
}

TEST(Route, IsForeseenOrNamedWhereTheImageIsPinned) {
  Scenario scenario;
  scenario.run("version 3.5.30\ncluster 3");
  EXPECT_THAT(foresee(scenario, "version 3.7.1").route,
              testing::ElementsAre(api::Version{5, 30}, api::Version{5, 37}, api::Version{6, 18}, api::Version{7, 1}));
  Scenario pinned;
  pinned.run("version 3.5.30\ncluster 3");
  EXPECT_THAT(foresee(pinned, "version 3.7.1\nimage mine").problems.at(0).message,
              HasSubstr("leads through 3.5.37, then 3.6.18, then 3.7.1"));
}

}  // namespace
}  // namespace quorate::sim
