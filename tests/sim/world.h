#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/commands.h"
#include "api/instructions.h"
#include "lib/base/format.h"
#include "plan/core/actions.h"
#include "plan/core/observation.h"
#include "sim/backup.h"
#include "sim/membership.h"
#include "sim/nodes.h"
#include "sim/random.h"
#include "sim/versions.h"

// The truth, of which the planner sees a part: Kubernetes' objects, the hosts, the agents and etcd.
namespace quorate::sim {

inline constexpr const char* kClusterName = "demo";
// What a spec may name and the world does not have.
inline constexpr const char* kUnknownFlag = "no-such-flag";
inline constexpr const char* kMissingImage = "missing";
inline constexpr int kMissingPatch = 99;
inline constexpr const char* kUnschedulable = "unschedulable";
// Volumes of this class cannot grow.
inline constexpr const char* kFixedClass = "fixed";
// Volumes of this class follow their Pod to another node.
inline constexpr const char* kMovableClass = "fast";
inline constexpr Duration kLatestCall = 5s;
inline constexpr Duration kDefragmentationTime = 3s;
// Of an election, or of a Pod's readiness.
inline constexpr Duration kLongestLag = 2s;

inline bool lacks_etcd_image(const api::HostSettings& settings) {
  return settings.image.empty() ? settings.version.patch == kMissingPatch : settings.image == kMissingImage;
}

struct Violation {
  int invariant = 0;  // as invariants.h numbers them
  std::string what;
};

struct Disk {
  std::string id;
  api::DataState data = api::DataState::Blank;
  std::optional<api::Assignment> assignment;
  std::optional<api::Leaf> client_leaf;
  std::optional<api::Leaf> peer_leaf;
  int64_t compacted_revision = 0;
  std::optional<api::Defragmentation> defragmentation;
  std::string fence;
  std::string lifted_fence;
  std::optional<api::CaptureOrder> capture;
  std::optional<Prepared> prepared;
  std::optional<Chain> followed;  // as a standby
  std::optional<std::map<std::string, std::string>> proven_flags;

  api::MemberId member = api::MemberId::None;
  uint64_t cluster_id = 0;
  bool hides_ids = false;  // the agent learns those of a seeded member when it first answers
  uint64_t applied = 0;
  int64_t revision = 0;
  int cluster_minor = 0;
  int storage_minor = 0;
  int64_t db_size = 0;
  bool damaged = false;   // etcd cannot open it
  bool diverged = false;  // etcd opens it, and serves other data than its peers
};

struct Claim {
  api::Storage storage;
  Time bound_at;
  bool deleting = false;  // it stays while a Pod uses it
  bool set_aside = false;
  bool held = false;  // a Machine that a person has deleted, and that the hook keeps
  std::optional<api::MemberSpec> mirror;
  std::optional<Revisions> revisions;  // on a node, unless the member is being removed
  Disk disk;
};

struct Process {
  api::EtcdConfig config;
  Time up_at;
  bool up = false;  // raft runs
  bool has_answered = false;
  bool frozen = false;
  Time busy_until;
  Time learns_until;
  std::optional<api::KeyspaceHash> hash;
};

struct Agent {
  std::optional<Process> etcd;
  api::EtcdState state = api::EtcdState::Stopped;
  Time state_since;
  int starts = 0;
  int crashes = 0;
  std::string last_words;
  std::string fallback;
  bool restart_wanted = false;
  Time next_start;
  int fencing_token = 0;  // the last on which a step rests
  std::optional<api::Job> job;
  std::optional<RunningJob> running_job;
  std::optional<api::JobReport> job_report;
  std::optional<Capture> capture;
};

struct Pod {
  int uid = 0;
  api::HostSettings settings;
  plan::HostState state = plan::HostState::Pending;
  Time moves_at;  // when it may leave Pending or Stopping
  bool ready = false;
  std::optional<Time> wrong_since;  // `ready` lags etcd
  Time since;
  int64_t epoch = 0;       // its label
  bool forgotten = false;  // its object is gone, though its containers may run
  bool replacing = false;  // its annotation
  plan::Exclusion exclusion = plan::Exclusion::None;
  Agent agent;
};

struct MemberObject {
  int version = 0;
  api::MemberSpec spec;
  api::MemberStatus status;
  bool has_secret = false;
};

struct Node {
  bool lost = false;  // out of reach of the API server, the operator and the store
  bool off = false;
  bool destroyed = false;  // it never returns
  bool out_of_service = false;
  bool deleted = false;
};

// A node that may hold a member's static pod. The sites on it share its fate.
struct Place {
  Node node;
  int island = 0;
  bool matches = true;
  bool cordoned = false;
  std::optional<Surveyor> surveyor;
};

// A node for Pods. Each is in a zone of its own, and faults strike the sites on it singly.
struct PoolNode {
  std::string name;
  bool cordoned = false;
};

// All that goes by one member's name.
struct Site {
  std::string name;
  std::optional<MemberObject> member;
  std::optional<Claim> claim;
  std::optional<Pod> pod;
  std::optional<Pod> next_pod;  // made in place of a forgotten one
  bool is_of_source = false;    // a member of the etcd that the cluster migrates from
  bool orphaned = false;        // its EtcdCluster is gone
  std::string pool_node;        // in a Pod, where its volume is
  std::string place;
  std::optional<Installer> installer;
  std::optional<Guard> guard;

  int island = 0;  // peers reach each other on the same island
  bool muted = false;
  bool slow = false;
  Node node;
  bool declared_dead = false;  // by a person, who answers for what it does
  Time reconnected;
  Time catches_up_at;
  int etcd_starts = 0;

  [[nodiscard]] const Process* process() const { return pod && pod->agent.etcd ? &*pod->agent.etcd : nullptr; }
  [[nodiscard]] bool answers() const { return pod && pod->state == plan::HostState::Running && !muted && !node.lost; }
  // What the API server has.
  [[nodiscard]] const std::optional<Pod>& pod_object() const { return pod && pod->forgotten ? next_pod : pod; }
};

// One history: a log that all its members share. Each disk knows how much of it it has.
struct Etcd {
  uint64_t cluster_id = 0;
  int64_t epoch = 0;
  std::vector<uint64_t> lineage;  // the histories that it has followed, or been made from
  int64_t revision = 1;
  Membership membership;
  api::MemberId leader = api::MemberId::None;
  Time election_ends;
  uint64_t term = 1;
  uint64_t index = 1;
  Versions versions;
  std::vector<api::Alarm> alarms;
  int64_t live_bytes = api::kMebibyte;
  int64_t history_bytes = 0;
  int64_t filled_at = 0;  // the revision whose compaction frees them
  int64_t compacted = 0;
  bool auth_enabled = false;
  std::set<std::string> users;
  bool purged = false;  // its owner deleted its volumes, so another may be founded
};

struct ClusterObject : api::EtcdCluster {
  int version = 0;
  bool has_finalizer = false;
  bool has_root_secret = false;
  std::optional<int64_t> services_epoch;  // what the Services select
  std::optional<int> budget;
  int budget_version = 0;
  std::optional<plan::ClientSecret> client_secret;
  std::vector<std::string> endpoints;
};

struct ApiServer {
  std::vector<std::string> endpoints;
  std::string credentials;

  bool operator==(const ApiServer&) const = default;
};

struct ServerMachine : ApiServer {
  ApiServer made_for;  // what the control plane believes that it runs with
  std::string name;    // and its address
};

struct ControlPlane {
  ApiServer spec{{"https://placeholder:2379"}};
  int version = 0;
  bool paused = true;
  std::vector<ServerMachine> servers;  // the oldest first
  int made = 0;
  bool next_is_stale = false;  // the next Machine starts with the endpoints of the oldest
  Time moves_at;
};

struct World {
  explicit World(uint64_t seed) : random(seed) {}

  Random random;
  Time now = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  int serial = 0;
  int names = 0;  // of tasks and objects, so that a transcript does not change with the number of writes
  int fencing_tokens = 0;

  api::ClusterSpec manifest;  // what the user keeps in Git
  std::optional<ClusterObject> cluster;
  std::vector<api::EtcdTask> tasks;
  std::vector<api::EtcdTask> tasks_in_git;
  std::map<std::string, plan::User> users;               // each with the certificate name that its Secret was made for
  std::map<std::string, std::string> recorded_restores;  // on the control CA's Secret
  std::vector<PoolNode> pool;                            // if empty, placement plays no part
  std::map<int, Site> sites;                             // by ordinal
  plan::Keyring client_keyring;
  plan::Keyring peer_keyring;
  bool has_control_ca = false;
  plan::Defaults defaults{.version = {5, 37}, .agent_image = "agent-1", .may_upgrade_agent = true, .may_patch = true};
  Etcd etcd;                 // the history that began last
  std::vector<Etcd> former;  // the oldest first; their members may still run
  Store store;
  World* other_site = nullptr;  // only its store is ever used, except by the checks
  std::vector<WorkerPod> workers;
  std::optional<ControlPlane> control_plane;
  std::map<std::string, Place> places;  // by name, which is also the address
  std::string kubeadm_secrets;          // the checksum of what they hold
  bool clients_write = true;

  bool jitter = false;  // hosts take varying times
  bool no_room = false;
  std::optional<api::Quantity> disk_size;  // of every node or Machine
  Duration learner_delay{};
  Duration job_delay{};
  bool next_job_fails = false;
  // No planner can allow for a fault that strikes after it has looked.
  int faults = 0;
  Time last_fault;

  // What the checks remember.
  Time last_edit;
  Time hibernation_asked_at;
  std::map<std::string, Time> version_asked_at;  // for the first time
  Time version_reached_at;                       // when status last named another release
  int64_t highest_revision = 0;                  // that clients have seen
  std::set<std::string> abandoned;               // the requests of restorations that have failed
  Time progress_written_at;
  std::map<std::string, api::EtcdTask> restores_done;  // by name
  bool has_been_filled = false;
  std::set<std::string> signed_for_users;  // CAs
  bool source_may_go = false;              // a person has asked to retire it

  bool keeps_transcript = false;
  std::vector<std::string> transcript;

  // A site's claim and Pod are then its Machine's disk and static pod.
  [[nodiscard]] bool on_machines() const { return manifest.hosts.machines.has_value(); }
  // They are then its data and its static pod on a node.
  [[nodiscard]] bool on_nodes() const { return manifest.hosts.nodes.has_value(); }
  [[nodiscard]] bool in_pods() const { return !on_machines() && !on_nodes(); }
  plan::Keyring& keyring(api::Side side) { return side == api::Side::Client ? client_keyring : peer_keyring; }
  Duration delay(int most_seconds) { return std::chrono::seconds(1 + (jitter ? random.below(most_seconds) : 0)); }
  template <typename... Args>
  void note(fmt::format_string<Args...> pattern, Args&&... args) {
    if (!keeps_transcript) return;
    transcript.push_back(format_time(now).substr(11, 8) + " " + format(pattern, std::forward<Args>(args)...));
  }
};

// hosts.cc
int ordinal_in(std::string_view name_or_url);
// Of the site that has this peer URL now.
int ordinal_at(const World& world, std::string_view url);
Site* site_named(World& world, std::string_view name);
// Lets time pass in one stride.
void elapse(World& world, Duration stride);
// Something will soon change by itself.
bool is_in_motion(const World& world);
void delete_pod(World& world, Site& site);
// Why the Pod cannot start; empty if it can.
std::string obstacle_to_pod(const World& world, const Site& site, const Pod& pod);
bool budget_allows_eviction(const World& world, const Site& site);

// placement.cc
// Gives a new member's Pod a node, as the scheduler would. Empty if there is none.
std::string choose_pool_node(const World& world, const Site& site);
std::optional<std::string> difference_in_placement(const World& world);

// machines.cc
void choose_machines(World& world, bool with_control_plane);
// Turns an event into what it means for a Machine. False if it means the same as in a Pod.
bool strike_machine(World& world, Site& site, const std::string& verb);
void terminate(World& world, Site& site);
void run_control_plane(World& world);
plan::Host machine_of(const World& world, const Site& site);
plan::CapiCluster capi_cluster_of(const World& world);
// How many API servers have a serving voter among their endpoints.
std::vector<std::string> servers_connected_to(const World& world, const Site& site);
int connected_servers(const World& world);
std::optional<std::string> difference_in_handoff(const World& world);

// nodes.cc
void run_nodes(World& world);
bool are_nodes_in_motion(const World& world);
// Why it cannot start; empty if it can.
std::string_view obstacle_to(const Installer& installer);
bool is_in_sight(const World& world, const Site& site);
std::optional<std::string> difference_in_endpoints(const World& world);

// node_view.cc
void observe_nodes(const World& world, plan::Observation& seen);
// Changes with the files that the nodes should have.
std::string stamp_of(const plan::Observation& seen);
bool needs_installer(const World& world, const Site& site, const plan::Member& member, const std::string& stamp);
bool needs_guard(const Site& site, const Place& place);

// agents.cc
void supervise(World& world, Site& site);
void stop_etcd(World& world, Site& site, bool gracefully);
Status assign(World& world, Site& site, api::Assignment assignment, bool restart);
// Brings every agent's view of its etcd up to date.
void probe(World& world);
api::Report report_of(const World& world, const Site& site);

// latencies.cc
api::Latencies latencies_of(const World& world, const Site& site);

// jobs.cc
Status instruct(World& world, Site& site, const api::Instruction& instruction);
void run_job(World& world, Site& site);
bool can_be_salvaged(const Site& site);

// capture.cc
void run_capture(World& world, Site& site);
std::optional<api::CaptureReport> capture_report(const World& world, const Site& site);
const Chain* chain_of(const World& world, uint64_t cluster_id);
bool is_anothers(const Store& store, const std::string& owner, const std::string& take_over_from);
void run_workers(World& world);

// standby.cc
// Those that end the newest chain.
std::vector<api::HandoverRecord> handovers_in(const Store& store);
// The part of capture that hands over.
void watch_for_handover(World& world, Site& site);
// False if the member's job is none of a standby's.
bool run_standby_job(World& world, Site& site);

// raft.cc
// The history that its data belongs to, or that it is to join.
const Etcd& etcd_of(const World& world, const Site& site);
Etcd& etcd_of(World& world, const Site& site);
// Begins a history with the site's prepared data.
void begin_epoch(World& world, Site& site, int64_t epoch);
api::MemberId new_member_id(World& world, int ordinal);
const Site* site_of(const World& world, api::MemberId id);
const api::Peer* peer_of(const World& world, const Site& site);
bool is_linked(const World& world, const Site& one, const Site& other);
// It is in touch with a leader.
bool follows(const World& world, const Site& site);
bool serves(const World& world, const Site& site);
// In the newest history, a leader has a majority, or could be elected.
bool has_quorum(const World& world);
// What etcd says as it refuses to run; empty if it runs.
std::string boot_etcd(World& world, Site& site);
std::string reason_to_exit(const World& world, const Site& site);
void hand_over_leadership(World& world, const Site& site);
void replicate(World& world);
Membership::Contacts contacts_of(const World& world, const Site& site);

// users.cc
bool change_users(World& world, const std::string& verb, const std::string& name);
plan::Accounts observe_accounts(const World& world);
void set_accounts(World& world, const Site& site, const plan::Accounts& accounts, const plan::SetAccounts& action);
void publish_user_secret(World& world, const plan::User& seen, const plan::ClientSecret& secret);
std::optional<std::string> difference_in_users(const World& world, const api::ClusterSpec& spec);

// source.cc
void start_source(World& world, int size);
void force_new_source(World& world);
// One of its members that serves; null if there is none.
Site* source_in_reach(World& world, const Site& caller);
void observe_source(const World& world, plan::Observation& seen);
bool shares_membership_with_source(const World& world);

// commands.cc
Status run_command(World& world, Site& site, const api::Command& command);

// observe.cc. The operator lists the objects first, and then asks the agents.
plan::Observation observe_objects(const World& world);
void observe_agents(const World& world, plan::Observation& seen);

}  // namespace quorate::sim
