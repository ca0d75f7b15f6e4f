#pragma once

#include <map>
#include <optional>
#include <string>

#include "hosts/lookups.h"
#include "hosts/machines/objects.h"
#include "hosts/nodes/observe.h"
#include "hosts/pods/parts.h"
#include "operator/agents.h"
#include "operator/cluster_objects.h"
#include "operator/control_ca.h"
#include "operator/keyring.h"
#include "operator/loop/loop.h"
#include "operator/topology.h"
#include "plan/core/observation.h"

namespace quorate::operate {

// For objects that a spec names, and that have no watch.
inline constexpr Duration kLookupMaxAge = 3s;

// On the control CA's Secret, which is kept with the volumes on every kind of host.
inline constexpr const char* kRestoresAnnotation = "quorate.dev/restores-v1";

// What an agent last said of the source.
struct SourceSighting {
  Time at;
  std::string member;
  Result<api::SourceReport> report;
};

// What the operator keeps of a cluster between reconciles. None of it is needed to carry on after a restart.
struct Memory {
  Agents agents;
  hosts::Lookups lookups;

  std::optional<SourceSighting> source = {};
  // These are absent where there is no API server.
  Topology* topology = nullptr;
  const kube::Client* client = nullptr;
  std::pair<std::string, std::string> unknown_fields = {};  // the UID and generation, and what was found
};

// An observation, and the objects and keys behind it that actions need.
struct View {
  plan::Observation seen;
  Time now;
  ClusterObjects objects;
  // By member. The cluster's driver fills one of these three.
  std::map<std::string, hosts::pods::Parts> pod_parts;
  std::map<std::string, hosts::nodes::Parts> node_parts;
  std::map<std::string, hosts::machines::Parts> machine_parts;
  std::vector<json::value> users_secrets;  // all that the spec refers to, for a cluster on nodes

  hosts::machines::Surroundings around;
  std::optional<ControlCa> control;
  Keyring client_keyring;
  Keyring peer_keyring;
  std::map<std::string, hosts::SecretData> store_secrets;
  std::map<std::string, std::vector<api::Account>> accounts;  // in etcd, for each EtcdUser
  std::string root_password;
  api::SourceAccess source_access;
  std::string source_caller;  // the member whose agent reaches it
  bool is_dialling = false;   // a ready member has had no time to report

  [[nodiscard]] const Keyring& keyring(api::Side side) const {
    return side == api::Side::Client ? client_keyring : peer_keyring;
  }
  [[nodiscard]] api::EtcdCluster cluster() const { return {seen.metadata, seen.spec, seen.status}; }
};

View observe(ClusterObjects objects, const plan::Defaults& defaults, Memory& memory, Freshness freshness);

// For the drivers.
hosts::MemberObjects objects_of(const View& view, const plan::Member& member);
// `holder` is a claim or a Machine.
void observe_volume(View& view, const json::value& holder, bool is_going);

}  // namespace quorate::operate
