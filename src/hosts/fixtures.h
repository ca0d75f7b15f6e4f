#pragma once

#include <optional>
#include <vector>

#include "api/cluster.h"
#include "lib/base/json.h"

// The Services, the NetworkPolicy, the disruption budget and the ConfigMap of endpoints.
namespace quorate::hosts {

// For clients, for peers, and then the aliases. With `excludes`, clients are sent only to Pods that are labelled as
// included.
std::vector<json::value> render_services(const api::EtcdCluster& cluster, bool excludes = false);
// Another's Service, as it is to be once it is `wanted`. It keeps its address, its type and its annotations.
json::value taken_over(json::value service, const json::value& wanted);
// Null if the spec asks for none.
json::value render_network_policy(const api::EtcdCluster& cluster, const std::string& operator_namespace);
json::value render_budget(const api::Metadata& cluster, int min_available);
json::value render_endpoints(const api::Metadata& cluster, const std::vector<std::string>& urls);
std::vector<std::string> observe_endpoints(const api::Metadata& cluster, const json::value& config_map);

bool is_current(const json::value& actual, const json::value& wanted);
// Its minAvailable, if it is otherwise as it should be.
std::optional<int> observe_budget(const api::Metadata& cluster, const json::value& budget);

}  // namespace quorate::hosts
