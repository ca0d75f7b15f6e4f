#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/cluster_spec.h"
#include "api/names.h"

// The EtcdMember resource: its spec is Quorate's intent, and its status what was seen. member_fields.cc describes
// each field.
namespace quorate::api {

// What a host is made from. A change here may need a new Pod.
struct HostSettings {
  Version version;
  std::string image;
  std::string agent_image;
  Opaque resources;
  Opaque pod_template;
  bool captures = false;
  std::vector<std::string> store_claims;
  std::optional<MachineRecipe> machine;

  bool operator==(const HostSettings&) const = default;
};

// All that is rolled over the members one at a time, and taken back if it breaks one.
struct Settings : HostSettings {
  std::map<std::string, std::string> flags;

  bool operator==(const Settings&) const = default;
};

enum class RetirementReason {
  ScaledDown,
  Requested,
  StorageChanged,
  DataLost,
  Corrupt,
  Failed,
  NeverJoined,
  Removed,
  Superseded,
  GivenUp,
  NodeLeft,
  Outdated,
};

struct Retirement {
  RetirementReason reason = RetirementReason::ScaledDown;
  std::string message;

  bool operator==(const Retirement&) const = default;
};

struct Placement {
  std::string name;  // empty for a first member on a machine that is no node
  std::string machine;
  bool kubeadm = false;

  bool operator==(const Placement&) const = default;
};

struct MachinePlacement {
  std::string failure_domain;

  bool operator==(const MachinePlacement&) const = default;
};

// Where a new member's first Pod should not go.
struct Avoidance {
  std::vector<std::string> nodes;
  std::vector<std::string> zones;
  bool required = false;
  bool operator==(const Avoidance&) const = default;
};

struct MemberSpec {
  std::string cluster;
  int ordinal = 0;
  int64_t epoch = 0;
  std::string etcd_name;
  std::string address;
  std::string former_address;
  int client_port = 2379;
  int peer_port = 2380;
  bool peer_tls = false;
  std::string claim;
  std::string data_directory;
  Storage storage;
  std::optional<Placement> node;
  std::optional<MachinePlacement> machine;
  std::optional<Avoidance> avoid;

  bool founder = false;
  bool begins_epoch = false;
  std::string cluster_token;
  std::string initial_cluster;
  std::string volume_id;

  Settings settings;
  std::string restart_request;
  Time changed_at;
  bool changed_while_down = false;
  std::optional<Retirement> retirement;

  [[nodiscard]] std::string peer_url() const {
    return (peer_tls ? "https://" : "http://") + host_and_port(address, peer_port);
  }
  bool operator==(const MemberSpec&) const = default;
};

enum class MemberRole { Unknown, None, Learner, Follower, Leader };
enum class MemberState {
  Unknown,
  Provisioning,
  Starting,
  Learning,
  Serving,
  WaitingForQuorum,
  Unresponsive,
  Crashing,
  DataLost,
  Leaving,
  Hibernated,
};

struct Transition {
  MemberState state = MemberState::Unknown;
  std::string message;
  Time at;

  bool operator==(const Transition&) const = default;
};

struct MemberStatus {
  std::string id;
  std::string cluster_id;
  MemberRole role = MemberRole::Unknown;
  MemberState state = MemberState::Unknown;
  std::string message;
  std::vector<Transition> transitions;
  std::string host;
  std::string version;
  int64_t db_size = 0;
  int64_t db_size_in_use = 0;
  int64_t growth = 0;
  Duration sync_latency{};
  int etcd_starts = 0;
  std::optional<Time> last_defragmentation;
  std::optional<Point> last_restore;
  std::optional<Time> silent_since;
  int64_t lag = 0;

  bool operator==(const MemberStatus&) const = default;
};

struct EtcdMember {
  Metadata metadata;
  MemberSpec spec;
  MemberStatus status;
};

}  // namespace quorate::api
