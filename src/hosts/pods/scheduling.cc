#include "hosts/pods/scheduling.h"

#include <algorithm>

#include "hosts/pod_pieces.h"
#include "lib/base/format.h"
#include "lib/kube/resource.h"

namespace quorate::hosts::pods {
namespace {

// One that has only just come back may be about to go again.
constexpr Duration kSettledNode = 20s;

// Gt and Lt are left to the scheduler.
bool meets(const std::map<std::string, std::string>& labels, const json::value& requirement) {
  const auto label = labels.find(json::text(requirement, "/key"));
  const bool is_listed =
      label != labels.end() && std::ranges::count(json::items(requirement, "/values"), json::value(label->second)) > 0;
  const std::string relation = json::text(requirement, "/operator");
  if (relation == "In" || relation == "NotIn") return is_listed == (relation == "In");
  return (label == labels.end()) == (relation == "DoesNotExist");
}

bool matches_term(const Node& node, const json::value& term) {
  return std::ranges::all_of(json::items(term, "/matchExpressions"),
                             [&](const auto& it) { return meets(node.labels, it); }) &&
         std::ranges::all_of(json::items(term, "/matchFields"),
                             [&](const auto& it) { return meets({{"metadata.name", node.name}}, it); });
}

bool tolerates(const json::value& toleration, const json::value& taint) {
  const auto fits = [&](const char* field) {
    return json::text(toleration, field).empty() || json::text(toleration, field) == json::text(taint, field);
  };
  return fits("/key") && fits("/effect") &&
         (json::text(toleration, "/operator") == "Exists" ||
          json::text(toleration, "/value") == json::text(taint, "/value"));
}

}  // namespace

Node read_node(const json::value& node, Time now) {
  const auto ready_since = parse_time(json::text(kube::condition_of(node, "Ready"), "/lastTransitionTime"));
  return {.name = kube::name_of(node),
          .labels = json::strings(node, "/metadata/labels"),
          .taints = json::array(json::items(node, "/spec/taints"), json::array().storage()),
          .takes_pods = kube::condition_is_true(node, "Ready") && !json::flag(node, "/spec/unschedulable") &&
                        !kube::is_being_deleted(node) && ready_since && now - *ready_since >= kSettledNode};
}

bool allows(const json::value& pod_template, const Node& node) {
  const json::value& spec = json::at(pod_template, "/spec");
  const json::array& terms = json::items(spec, format("/affinity/nodeAffinity/{}/nodeSelectorTerms", kRequired));
  const auto is_tolerated = [&](const json::value& taint) {
    return json::text(taint, "/effect") == "PreferNoSchedule" ||
           std::ranges::any_of(json::items(spec, "/tolerations"), [&](const auto& it) { return tolerates(it, taint); });
  };
  const std::string named = json::text(spec, "/nodeName");
  return (named.empty() || named == node.name) &&
         std::ranges::includes(node.labels, json::strings(spec, "/nodeSelector")) &&
         (terms.empty() || std::ranges::any_of(terms, [&](const auto& it) { return matches_term(node, it); })) &&
         std::ranges::all_of(node.taints, is_tolerated);
}

}  // namespace quorate::hosts::pods
