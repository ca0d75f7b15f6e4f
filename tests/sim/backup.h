#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/backup.h"
#include "plan/core/observation.h"

// What the model keeps of stores, and of the work that reads and writes them.
namespace quorate::sim {

// The first is what spec.backup names. The second holds the backup of some other cluster.
inline constexpr const char* kOwnStore = "s3://own";
inline constexpr const char* kOtherStore = "s3://other";
// That of the other site, for a standby.
inline constexpr const char* kSourceStore = "s3://source";
inline constexpr const char* kStoreSecret = "store";
inline constexpr uint64_t kOtherClusterId = 0xfeed;
// Another EtcdCluster, whose manifest names the same store.
inline constexpr const char* kRival = "default/rival";
inline constexpr uint64_t kRivalClusterId = 0xbeef;
inline constexpr int64_t kRevisionBump = 1'000'000'000;

// All that a store holds of one etcd cluster.
struct Chain {
  uint64_t cluster_id = 0;
  int minor = 0;
  api::Point oldest;
  api::Point newest;
  api::Point last_full;
  std::optional<api::Point> last_delta;
  std::string answered_request;
  int64_t answered_revision = 0;
  std::string owner;
  int64_t sequence = 1;
  int64_t epoch = 0;
  int64_t handovers_ended_at = 0;
};

struct Store {
  std::vector<Chain> chains;       // the newest last
  std::optional<int> other_minor;  // of the other store's backup; if absent, that of whoever reads it
  bool down = false;
  bool has_secret = true;
  int secret_version = 1;
  std::optional<Time> last_requested_full;
  Time heartbeat_at;
  int64_t handovers_ended_at = 0;
  std::vector<api::HandoverRecord> handovers;  // all but requests
  std::optional<api::HandoverRecord> request;
  Time requested_at;
};

// A backup container whose member leads.
struct Capture {
  std::optional<Time> full_ends;
  std::optional<Time> failing_since;
  Time next_look;
  std::optional<api::HandoverRecord> handover;
};

// What a Seed job has read, and made of it.
struct Prepared {
  std::string directory;
  api::JobReport outcome;
  api::Job job;
  uint64_t source = 0;  // the etcd cluster whose data it is
  int minor = 0;
  int64_t stored_revision = 0;  // how far the store had the member's own history then, if it could be read
};

struct RunningJob {
  Time ends_at;
  Prepared result;
};

struct WorkerPod : plan::Worker {
  Time moves_at;
};

}  // namespace quorate::sim
