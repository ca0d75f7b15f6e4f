#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "api/backup.h"
#include "backup/merge/key_value.h"

// From a store to a snapshot file, and from that to a data directory. Needs no Kubernetes.
namespace quorate::restore {

// What is being done, and how far it has come. `total` is 0 if it is not known. Called from any thread, one at a time.
using Progress = std::function<void(std::string_view stage, int64_t done, int64_t total)>;

// How far past the highest known revision a new epoch begins.
inline constexpr int64_t kBump = 1'000'000'000;

struct Options {
  api::Moment moment;
  std::string history;           // if set, only backups of the etcd cluster with this ID in hex count
  bool keeps_revision = false;   // else it is bumped, to 10^9 past the highest known
  int64_t highest_revision = 0;  // known apart from the store
  Progress progress;
  std::stop_token stop;
  std::chrono::seconds default_lease_ttl = 1h;  // for a lease whose TTL the backup does not tell
  std::string minor;                            // if set, as 3.6: the result is for this version, whichever wrote it
  bool is_bare = false;                         // with no hash at its end, for a file that is used at once
  std::string without_full;                     // the key of a full snapshot that is not to be used
};

struct Outcome {
  int64_t revision = 0;      // the source's revision that was reached
  std::optional<Time> time;  // up to when the backup is known to be complete, if it tells
  int64_t served_revision = 0;
  int64_t keys = 0;
  int64_t leases = 0;
  std::string cluster_version;        // major.minor
  std::string full;                   // the key of the full snapshot that it began with
  std::vector<std::string> warnings;  // such as a bad object that it went round
  std::string history;                // etcd's cluster ID in hex, in Quorate's own format
  bool has_users = false;
};

// Writes a file like one of `etcdctl snapshot save`, with the keys as they were at the moment. The URL holds Quorate's
// chains or etcd-druid's, or names one plain snapshot. Scratch files go beside `file`, and a failure leaves nothing.
//
// Errors are the store's, or NoBackup (the store was read and holds no full at all), OutsideWindow, BrokenChain,
// InvalidKey, WrongKey, UnknownFormat, FileError or Cancelled.
Result<Outcome> build_snapshot(const api::StoreAccess& from, const Options& options, const std::string& file);
// Shows each key that such a file would hold, once, and writes only scratch files.
Status visit_keys_at(const api::StoreAccess& from, const Options& options, const std::string& scratch,
                     const merge::KeyVisitor& visit);

// The one member of the restored cluster.
struct Identity {
  std::string name = "default";
  std::string peer_url = "http://localhost:2380";
  std::string cluster_token;  // if empty, a random one
  std::string tools;          // where etcdutl, or 3.4's etcdctl, is looked for before PATH
};

// The program that makes a data directory from a snapshot. Fails with RestoreFailed.
Result<std::string> find_tool(const Identity& identity);

// Uses up `snapshot`, which build_snapshot() wrote on the same file system.
// `directory` must be absent or empty, and appears whole or not at all. Fails with RestoreFailed or Cancelled.
Status make_data_directory(const std::string& snapshot, const Identity& identity, const std::string& directory,
                           const std::stop_token& stop = {});

// Both steps, with the snapshot beside `directory` meanwhile, or in it if it exists.
Result<Outcome> restore(const api::StoreAccess& from, const Options& options, const Identity& identity,
                        const std::string& directory);

}  // namespace quorate::restore
