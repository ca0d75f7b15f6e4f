#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/commands.h"
#include "base/format.h"
#include "plan/observation.h"
#include "sim/membership.h"
#include "sim/random.h"

// The truth, of which the planner sees a part: Kubernetes' objects, the hosts, the agents and etcd.
namespace quorate::sim {

inline constexpr const char* kClusterName = "demo";
// What a spec may name and the world does not have.
inline constexpr const char* kUnknownFlag = "no-such-flag";
inline constexpr const char* kMissingImage = "missing";
inline constexpr const char* kUnschedulable = "unschedulable";
// Volumes of this class cannot grow.
inline constexpr const char* kFixedClass = "fixed";
inline constexpr Duration kDefragmentationTime = 3s;
// Of an election, or of a Pod's readiness.
inline constexpr Duration kLongestLag = 2s;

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

  api::MemberId member = api::MemberId::None;
  uint64_t cluster_id = 0;
  uint64_t applied = 0;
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
  std::optional<api::MemberSpec> mirror;
  Disk disk;
};

struct Process {
  api::EtcdConfig config;
  Time up_at;
  bool up = false;  // raft runs
  bool has_answered = false;
  bool frozen = false;
  Time busy_until;
  std::optional<api::KeyspaceHash> hash;
};

struct Agent {
  std::optional<Process> etcd;
  api::EtcdState state = api::EtcdState::Stopped;
  Time state_since;
  int starts = 0;
  int crashes = 0;
  std::string last_words;
  bool restart_wanted = false;
  Time next_start;
};

struct Pod {
  int uid = 0;
  api::HostSettings settings;
  plan::HostState state = plan::HostState::Pending;
  Time moves_at;  // when it may leave Pending or Stopping
  bool ready = false;
  std::optional<Time> wrong_since;  // `ready` lags etcd
  Time since;
  Agent agent;
};

struct MemberObject {
  int version = 0;
  api::MemberSpec spec;
  api::MemberStatus status;
  bool has_secret = false;
};

// All that goes by one member's name.
struct Site {
  std::string name;
  std::optional<MemberObject> member;
  std::optional<Claim> claim;
  std::optional<Pod> pod;
  bool orphaned = false;  // its EtcdCluster is gone

  int island = 0;  // peers reach each other on the same island
  bool muted = false;
  bool node_lost = false;
  Time reconnected;
  Time catches_up_at;
  int etcd_starts = 0;

  [[nodiscard]] const Process* process() const { return pod && pod->agent.etcd ? &*pod->agent.etcd : nullptr; }
  [[nodiscard]] bool answers() const { return pod && pod->state == plan::HostState::Running && !muted && !node_lost; }
};

// One log that all members share. Each disk knows how much of it it has.
struct Etcd {
  uint64_t cluster_id = 0;
  Membership membership;
  api::MemberId leader = api::MemberId::None;
  Time election_ends;
  uint64_t term = 1;
  uint64_t index = 1;
  int minor = 0;
  int downgrade_to = 0;
  std::vector<api::Alarm> alarms;
  int64_t live_bytes = api::kMebibyte;
  int64_t history_bytes = 0;
  int64_t compacted = 0;
  bool purged = false;  // its owner deleted its volumes, so another may be founded
};

struct ClusterObject : api::EtcdCluster {
  int version = 0;
  bool has_finalizer = false;
  bool has_services = false;
  std::optional<int> budget;
  std::optional<plan::ClientSecret> client_secret;
};

struct World {
  explicit World(uint64_t seed) : random(seed) {}

  Random random;
  Time now = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  int serial = 0;

  api::ClusterSpec manifest;  // what the user keeps in Git
  std::optional<ClusterObject> cluster;
  std::vector<api::EtcdTask> tasks;
  std::map<int, Site> sites;  // by ordinal
  plan::Keyring client_keyring;
  plan::Keyring peer_keyring;
  bool has_control_ca = false;
  plan::Defaults defaults{.version = {5, 32}, .agent_image = "agent-1", .may_upgrade_agent = true};
  Etcd etcd;

  bool jitter = false;  // hosts take varying times
  bool no_room = false;
  Duration learner_delay{};
  // No planner can allow for a fault that strikes after it has looked.
  int faults = 0;
  Time last_fault;

  bool keeps_transcript = false;
  std::vector<std::string> transcript;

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
Site* site_named(World& world, std::string_view name);
// Lets time pass in one stride.
void elapse(World& world, Duration stride);
// Something will soon change by itself.
bool is_in_motion(const World& world);
void delete_pod(World& world, Site& site);
// Why the Pod cannot start; empty if it can.
std::string obstacle_to_pod(const World& world, const Pod& pod);
bool budget_allows_eviction(const World& world, const Site& site);

// agents.cc
void supervise(World& world, Site& site);
void stop_etcd(World& world, Site& site, bool gracefully);
Status assign(World& world, Site& site, api::Assignment assignment, bool restart);
// Brings every agent's view of its etcd up to date.
void probe(World& world);
api::Report report_of(const World& world, const Site& site);

// raft.cc
api::MemberId new_member_id(World& world, int ordinal);
const Site* site_of(const World& world, api::MemberId id);
const api::Peer* peer_of(const World& world, const Site& site);
bool is_linked(const World& world, const Site& one, const Site& other);
// It is in touch with a leader.
bool follows(const World& world, const Site& site);
bool serves(const World& world, const Site& site);
// A leader has a majority, or could be elected.
bool has_quorum(const World& world);
// What etcd says as it refuses to run; empty if it runs.
std::string boot_etcd(World& world, Site& site);
std::string reason_to_exit(const World& world, const Site& site);
void hand_over_leadership(World& world, const Site& site);
void replicate(World& world);
Membership::Contacts contacts_of(const World& world, const Site& site);

// commands.cc
Status run_command(World& world, Site& site, const api::Command& command);

// observe.cc. The operator lists the objects first, and then asks the agents.
plan::Observation observe_objects(const World& world);
void observe_agents(const World& world, plan::Observation& seen);

}  // namespace quorate::sim
