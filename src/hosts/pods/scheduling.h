#pragma once

#include <map>
#include <string>

#include "lib/base/json.h"
#include "lib/base/time.h"

// The part of the scheduler's judgement that depends only on a node and a template.
namespace quorate::hosts::pods {

struct Node {
  std::string name;
  std::map<std::string, std::string> labels;
  json::array taints;
  bool takes_pods = false;  // it is not cordoned, and has been ready for a while
};

Node read_node(const json::value& node, Time now);
// By the template's nodeName, nodeSelector, required node affinity and tolerations.
bool allows(const json::value& pod_template, const Node& node);

}  // namespace quorate::hosts::pods
