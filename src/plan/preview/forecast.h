#pragma once

#include <string>
#include <vector>

#include "plan/core/observation.h"

namespace quorate::plan {

// What the planner does about a new spec if nothing goes wrong.
struct Forecast {
  std::vector<api::Version> route;    // the release that runs now, and each that follows; empty if it stays
  std::vector<std::string> steps;     // those that are Events, as the operator words them
  std::vector<std::string> restarts;  // a member for each restart of its etcd
  std::vector<std::string> risks;
  std::string wait;               // why it stops short of the spec, if it does
  std::vector<Problem> problems;  // what Degraded then says
};

// `objects` is as PreviewCluster takes it, and has no members if there is no cluster yet.
Forecast forecast(Observation objects, const api::ClusterSpec& next, Time now, const std::string& unknown_fields = "");

}  // namespace quorate::plan
