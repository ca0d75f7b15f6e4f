#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "api/backup.h"
#include "backup/merge/key_value.h"

// Looks into backups without restoring them. Errors are those of build_snapshot().
namespace quorate::restore {

enum class Format { Quorate, Druid, Snapshot };

// A full snapshot or a delta, as its name describes it.
struct Piece {
  std::string key;
  bool full = false;
  int64_t first_revision = 0;  // of a delta
  int64_t last_revision = 0;   // a full may hold more
  Time time;                   // no change in it is later
  int64_t size = 0;
};

// Every moment from one point to the other can be restored, if the objects are sound.
struct Window {
  api::Point from;
  api::Point to;
};

// The backups of one etcd cluster.
struct History {
  Format format = Format::Quorate;
  std::string id;                       // etcd's cluster ID in hex; empty in the other formats
  std::vector<Piece> pieces;            // by last revision, then time
  std::optional<api::Point> heartbeat;  // the writer's last word on how far the backup was complete
  std::vector<Window> windows;          // oldest first; more than one if there are gaps
  int64_t epoch = 0;                    // if the heartbeat tells
};

// In an outline, deltas that follow on each other are one piece, so its size does not grow with the retention.
enum class Detail { Outline, EveryObject };

// Oldest first, and empty if the store holds no backup. Only a plain snapshot is read for this, by way of the directory
// `scratch` unless it is a local file; its times are zero.
Result<std::vector<History>> describe(const api::StoreAccess& from, const std::string& scratch,
                                      Detail detail = Detail::EveryObject, const std::stop_token& stop = {});

// These two read a file that build_snapshot() wrote. Keys come in the order of their last change.
Status visit_keys(const std::string& snapshot, const merge::KeyVisitor& visit);
Result<std::vector<merge::Lease>> read_leases(const std::string& snapshot);

}  // namespace quorate::restore
