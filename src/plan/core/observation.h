#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/cluster.h"
#include "api/member.h"
#include "api/node.h"
#include "api/report.h"
#include "api/source.h"
#include "api/task.h"
#include "api/user.h"

// All that the planner knows about one cluster.
namespace quorate::plan {

enum class VolumeState { Absent, Pending, Bound, Doomed };  // Doomed: being deleted, or its storage is gone

struct Volume {
  VolumeState state = VolumeState::Absent;
  api::Quantity size;  // as requested
  std::string class_name;
  bool cannot_grow = false;
  std::string problem;
};

enum class HostState {
  Absent,
  Pending,   // made, and the agent does not run
  Running,   // every container is up
  Stopping,  // being deleted
  Ended,     // will never run again
};

// How a host compares with its member's settings.
enum class Fit { Current, Adjustable, Stale };

// Why a member is left out of the client Service. A later reason outranks an earlier one.
enum class Exclusion { None, Slow, Maintenance, Unreachable };

struct Host {
  HostState state = HostState::Absent;
  Fit fit = Fit::Current;
  bool is_being_replaced = false;  // its deletion may have been sent, and may still arrive
  bool complete = false;           // it has its credentials, and the volume carries the member's present spec
  bool ready = false;              // clients are sent to it, unless it is excluded
  Exclusion exclusion = Exclusion::None;
  Time since;  // when `ready` last changed, or the host was made
  std::string node;
  std::string zone;
  std::string address;  // what a Machine has now
  bool node_lost = false;
  bool out_of_service = false;  // a person has said so of the node where it last ran
  bool vacated = false;         // nothing of it runs there or elsewhere; only looked into when that may matter
  std::string problem;
  bool problem_is_final = false;    // such as a missing image, and unlike a lack of room
  bool needs_housekeeping = false;  // providing it again would bring something up to date that no step waits for
  bool busy = false;                // it takes no order now
  std::string refusal;              // why the member's present settings did not come up, so that it went back
  Volume volume;
};

struct Member {
  std::string name;
  api::MemberSpec spec;
  api::MemberStatus status;
  Host host;
  std::optional<api::Report> report;
  std::string silence;  // why there is no report, if more is known than that the agent is out of reach
};

// A volume of this cluster that no EtcdMember names, with the spec that it carries.
struct RetainedVolume {
  std::string member;
  api::MemberSpec spec;
};

// A node that the selector matches, or that has a member.
struct Node {
  std::string name;
  std::string address;
  std::string machine;
  bool matches = false;
  bool doomed = false;  // its Machine is being deleted
  bool ready = false;
  bool cordoned = false;
  bool has_other_owner = false;  // a KubeadmControlPlane has made it
  std::string zone;

  std::optional<api::NodeReport> survey;  // the last that has ended
  Time surveyed_at;
  bool surveying = false;
  bool has_surveyor = false;  // its Pod is there, ended or not

  [[nodiscard]] bool is_eligible() const { return matches && !doomed; }
};

// A node that is ready, and on which the template allows a member's Pod.
struct UsableNode {
  std::string name;
  std::string zone;
};

// Something that needs a person. The message says what to do.
struct Problem {
  std::string reason;  // of the condition Degraded
  std::string message;
};

// A KubeadmControlPlane that is set up for external etcd.
struct ControlPlane {
  std::string name;
  std::vector<std::string> endpoints;  // in its spec
  std::string credentials;             // the checksum of those that it was last given; empty before the handoff
  bool paused = false;
  bool paused_for_quorate = false;
  bool has_machines = false;
  bool initialized = false;
  bool settled = false;  // it has all its Machines, and each was made with these endpoints and credentials
  std::map<std::string, std::vector<std::string>> addresses;  // of each of its Machines, by name
};

// The Cluster that a cluster on machines serves.
struct CapiCluster {
  bool exists = false;
  bool paused = false;
  bool deleting = false;
  bool provisioned = false;
  int workers = 0;  // counted only while it is being deleted
  std::vector<std::string> failure_domains;
  std::optional<Problem> flaw;  // why no Machine may be made
  std::optional<ControlPlane> control_plane;
  bool secrets_current = false;  // kubeadm's two hold what the Secret for applications does
};

enum class Origin {
  Own,        // made by Quorate
  User,       // the user's CA, with which Quorate signs
  Provided,   // the user's CA and leaf
  Recovered,  // known only from what members trust
};

struct Authority {
  std::string id;
  Origin origin = Origin::Own;
  bool can_issue = false;
  Time not_after;
  std::string request;  // the UID of the task that asked for it
  std::string content;  // for Provided: changes with the leaf
};

// The CAs of one side.
struct Keyring {
  enum class State { Absent, Intact, Altered };

  State state = State::Absent;
  std::vector<Authority> authorities;  // the newest last
  std::optional<Authority> source;     // what the spec refers to, if that is usable
  std::string source_problem;
};

// The Secret for applications.
struct ClientSecret {
  std::string authority;
  std::set<std::string> trust;
  Time not_after;
  std::string checksum;
  std::string holder;       // the common name
  bool has_address = true;  // as a SAN, without which it may pass as a peer's
};

// That of etcd-druid, beside a member of the source, for as long as it runs.
struct Sidecar {
  api::MemberId member = api::MemberId::None;
  std::string pod;
  bool is_stopping = false;
};

struct User {
  api::EtcdUser object;
  std::optional<ClientSecret> secret;  // with no authority if it has no certificate; absent also when tampered with
  std::string flaw;                    // why it can have no Secret
  std::string certificate_name;        // no other user has it, and neither had this one before a rotation
  bool has_stale_endpoints = false;
  std::string digest;  // changes with its names, passwords and permissions, and never returns to an earlier value
};

// What etcd's users are to be.
struct Accounts {
  std::vector<User> users;
  std::string digest;        // changes with any name, password or permission
  std::string root_problem;  // why the password of root is not at hand
  bool root_secret_current = true;
};

// A Service of another's under a name that the cluster is to take over.
struct ForeignService {
  std::string name;
  bool headless = false;
};

// A Secret that a store or a task refers to.
struct StoreSecret {
  std::string version;  // changes with its content
  std::string problem;
};

// The Pod in which a task works on the backup.
struct Worker {
  std::string name;
  std::string task_uid;
  Time created;
  bool started = false;
  std::string problem;
  std::optional<api::JobReport> outcome;
};

// What the operator was started with.
struct Defaults {
  api::Version version;
  std::string agent_image;
  std::string cluster_domain = "cluster.local";
  api::NewestReleases newest;
  bool may_upgrade_agent = false;  // the fleet's limit has room
  bool may_patch = false;          // likewise, for the newest patch of the cluster's minor version
  std::string nodes_namespace;     // where a cluster may use nodes; empty if nowhere
  std::string operator_namespace;
  std::optional<std::string> shard;  // absent where no operator plans
};

struct Observation {
  api::Metadata metadata;
  api::ClusterSpec spec;
  api::ClusterStatus status;
  bool has_finalizer = false;
  // Why nothing may be done: a spec that cannot be read, or an object of another's under one of the cluster's names.
  std::string obstacle;
  std::string unknown_fields;  // what Kubernetes does not understand of the template or the resources
  Defaults defaults;

  std::vector<Member> members;  // by ordinal
  std::vector<RetainedVolume> retained;
  std::vector<std::string> departing;  // members of an earlier object of this name, or ones being deleted
  std::vector<std::string> volumes;    // all that are not yet being deleted, those set aside too
  std::vector<std::string> set_aside;
  int highest_ordinal = -1;          // in the name of any member or volume
  std::vector<api::EtcdTask> tasks;  // the oldest first
  std::vector<Worker> workers;
  std::map<std::string, std::string> begun_restores;  // the UID of the task, by what it asks
  std::vector<UsableNode> usable_nodes;               // for Pods: those that have members, and one more in each zone
  std::map<std::string, StoreSecret> store_secrets;   // by name
  std::vector<Node> nodes;                            // by name
  std::vector<std::string> endpoints;                 // as the ConfigMap has them
  bool is_local = false;                              // a command on a node observes, with no API server
  CapiCluster capi_cluster;
  Accounts accounts;
  std::optional<api::SourceReport> source;  // as an agent has just found what bootstrap.join names
  std::string source_problem;
  std::vector<Sidecar> sidecars;  // only while the source is being retired
  std::vector<ForeignService> foreign_services;

  Keyring client_keyring;
  Keyring peer_keyring;
  bool has_control_ca = false;
  std::optional<ClientSecret> client_secret;  // absent also when it has been tampered with
  bool services_current = false;
  std::optional<int> budget;  // its minAvailable; absent also when it has been tampered with
  // No write of the budget is known to be the last one sent, so an earlier, looser one may still arrive.
  bool budget_is_unconfirmed = false;

  std::set<std::string> backing_off;  // keys of actions that have just failed

  [[nodiscard]] const Keyring& keyring(api::Side side) const {
    return side == api::Side::Client ? client_keyring : peer_keyring;
  }
};

}  // namespace quorate::plan
