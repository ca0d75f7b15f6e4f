#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/assignment.h"
#include "api/backup.h"
#include "lib/base/time.h"

// What an agent tells the operator. Times other than a certificate's are on the receiver's clock:
// they travel as ages.
namespace quorate::api {

// etcd's ID for a member. None is 0.
enum class MemberId : uint64_t { None = 0 };

enum class DataState {
  Blank,    // etcd has never written a log here
  Present,  // the log is there
  Lost,     // it was there and is not now
  Foreign,  // the volume belongs to another member or cluster, or is in a format that this agent cannot read
};

enum class EtcdState {
  Stopped,           // the agent has nothing that it may start
  Starting,          // the process runs, and has not yet answered or asked for votes
  Crashing,          // the process ended by itself, and has not run steadily since
  WaitingForQuorum,  // alive, but cannot serve a linearizable read; this is not damage
  Learning,          // a learner that knows a leader
  Serving,           // a voter that has just served a linearizable read
  Unresponsive,      // runs and once answered, but no longer does; or is being defragmented
};

struct Peer {
  MemberId id = MemberId::None;
  std::string name;  // empty until it has started
  std::string peer_url;
  bool learner = false;

  bool operator==(const Peer&) const = default;
};

struct Alarm {
  enum class Kind { NoSpace, Corrupt };

  MemberId member = MemberId::None;
  Kind kind = Kind::NoSpace;

  bool operator==(const Alarm&) const = default;
};

struct Leaf {
  std::string authority;
  std::string profile;
  Time not_before;
  Time not_after;

  bool operator==(const Leaf&) const = default;
};

struct Defragmentation {
  Time finished;
  int64_t revision = 0;  // etcd's revision when it began
  std::string request;

  bool operator==(const Defragmentation&) const = default;
};

struct KeyspaceHash {
  Time taken;
  int64_t revision = 0;  // the one that was asked for
  int64_t compact_revision = 0;
  std::optional<uint32_t> value;  // absent when etcd refused, as it does for a compacted revision

  bool operator==(const KeyspaceHash&) const = default;
};

// The linearizable reads with which an agent has probed its etcd.
struct Reads {
  int64_t count = 0;
  double seconds = 0;

  bool operator==(const Reads&) const = default;
};

// How the agent of another voter answers this one.
struct PeerContact {
  std::string peer_url;
  Duration round_trip{};
  bool is_silent = false;  // it has answered before, and no longer does

  bool operator==(const PeerContact&) const = default;
};

// Medians of the last few seconds, each rounded up to a power of two. One that is not known is 0.
struct Latencies {
  // Below this, a member is never called slow.
  static constexpr Duration kNotable = 128ms;

  Duration answer{};  // of etcd, to a call that needs no other member
  Duration disk{};    // of a sync of its log
  std::vector<PeerContact> peers;

  bool operator==(const Latencies&) const = default;
};

// In an error, and in a host's problem.
inline constexpr const char* kOutOfMemory = "ran out of memory";

// Grows when agents learn something that an operator must not ask of older ones.
inline constexpr int kProtocol = 1;

struct Report {
  int protocol = 0;

  // The volume. Its ID is random, and made when an agent first finds it empty.
  std::string volume_id;
  DataState data = DataState::Blank;
  int64_t disk_free = 0;

  // The assignment.
  int64_t epoch = 0;
  std::string data_directory;
  std::string fence;  // the request that keeps etcd stopped
  std::optional<EtcdConfig> assigned;
  std::optional<EtcdConfig> running;                // what the live process was started with
  std::optional<StartAuthorization> authorization;  // held and not yet used
  std::optional<Leaf> client_leaf;
  std::optional<Leaf> peer_leaf;
  std::string client_trust_pem;
  std::string peer_trust_pem;

  // The process.
  EtcdState state = EtcdState::Stopped;
  Time state_since;
  int starts = 0;          // of etcd, by this agent process
  int crashes = 0;         // in a row, with the assigned config
  std::string last_error;  // etcd's own last words, or why the agent does not start it
  std::string version;     // of the etcd executable, known before it starts

  Latencies latencies;
  Reads reads;  // for the agent's own metrics, and not sent

  // Only in a static pod.
  std::string manifest;  // the digest of the one that it was started from
  std::string fallback;  // the error for which it runs the last flags that served, and not the assigned ones
  std::vector<std::string> client_hosts;  // the addresses that are connected to its client port, sorted

  // etcd's answers. IDs outlast a restart; the rest is empty while etcd does not answer.
  MemberId id = MemberId::None;
  uint64_t cluster_id = 0;
  MemberId leader = MemberId::None;
  uint64_t term = 0;
  uint64_t applied_index = 0;
  int64_t revision = 0;
  int64_t db_size = 0;
  int64_t db_size_in_use = 0;
  int64_t growth = 0;                     // of the size in use, in bytes an hour
  Duration sync_latency{};                // the 99th percentile of its log's, lately
  std::string cluster_version;            // major.minor
  std::string storage_version;            // major.minor; from etcd 3.6
  std::vector<Peer> membership;           // only while Serving, and read after a linearizable read; sorted by ID
  std::vector<Alarm> alarms;              // only while Serving
  bool auth_enabled = false;              // only while Serving
  std::optional<bool> downgrade_enabled;  // only while Serving; from etcd 3.6
  std::string client_port_problem;        // only while Serving: why a client cannot connect all the same

  // Maintenance that this agent has done. The first two are kept on the volume.
  int64_t compacted_revision = 0;
  std::optional<Defragmentation> last_defragmentation;
  std::optional<KeyspaceHash> hash;  // forgotten when etcd restarts

  // Backup and restore.
  std::string capture_order;             // the ID of the one that it holds
  std::optional<CaptureReport> capture;  // absent while the backup container is silent
  std::optional<JobReport> job;
  std::string prepared_directory;  // what a PrepareData job has made, until it is used or dropped

  bool operator==(const Report&) const = default;
};

}  // namespace quorate::api
