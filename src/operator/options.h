#pragma once

#include <string>
#include <vector>

#include "api/names.h"
#include "hosts/member_pod.h"
#include "lib/kube/resource.h"
#include "plan/core/observation.h"

namespace quorate::operate {

struct Options {
  std::string kubeconfig;
  std::string context;
  std::string identity;       // unique among the operator's replicas
  std::string own_namespace;  // for the Lease and the webhook's Secret; empty: that of the credentials
  std::vector<std::string> watched_namespaces;  // empty: all
  plan::Defaults defaults;
  hosts::Images images;
  int max_concurrent_rollouts = 1;
  bool enables_nodes = false;
  bool enables_druid = false;
  bool druid_reconciles_always = false;

  int health_port = 8081;
  int webhook_port = 9443;
  std::string webhook_configuration;  // empty: no webhook
  std::string webhook_service;

  // Each EtcdCluster has one value of the label, so no two shards serve the same.
  [[nodiscard]] bool serves(const json::value& cluster) const {
    return kube::label_of(cluster, api::kShardLabel) == defaults.shard.value_or("");
  }
};

}  // namespace quorate::operate
