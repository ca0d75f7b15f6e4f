#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "backup/format/catalog.h"

// The one object of a history that is rewritten. It is never encrypted, so that any cluster can tell who writes here.
namespace quorate::backup {

struct Heartbeat {
  std::string owner;  // the EtcdCluster, as namespace/name
  std::string owner_uid;
  int64_t epoch = 0;
  Duration period{};  // how often it is rewritten
  Time written;
  // This revision has been stored, and etcd had none later at this time. Objects may reach further. If they reach less
  // far, one is missing. Absent until the history has a full.
  std::optional<api::Point> complete;

  // What the newest full accounts for, so that the next leader need not take another.
  std::string auth;     // changes with etcd's users and roles
  std::string version;  // the minor version of etcd that it takes to restore it, such as 3.6
  std::string answered_request;
  int64_t answered_revision = 0;
  std::string key;  // the ID of the one that sealed it, in hex
  std::string last_corrupt_member;

  int64_t live_revision = 0;       // etcd's own, which may not be stored yet
  int64_t handovers_ended_at = 0;  // those of histories with a lower sequence are over

  // What only etcd knows, for `quorate top`. Each is 0 if it is not known.
  struct Database {
    int64_t compacted = 0;  // the revision
    int64_t size = 0;
    int64_t size_in_use = 0;
    int64_t quota = 0;

    bool operator==(const Database&) const = default;
  };
  Database database;

  bool operator==(const Heartbeat&) const = default;
};

Status write_heartbeat(stores::Store& store, const History& history, const Heartbeat& heartbeat);
// Nothing if there is none. To compare it with a catalog, read it first: a live writer may overtake an older listing.
Result<std::optional<Heartbeat>> read_heartbeat(stores::Store& store, const History& history);

// One that is absent or damaged reads as a blank one.
Result<Heartbeat> heartbeat_of(stores::Store& store, const History& history);

// A store belongs to the cluster that wrote its newest history, whether or not that still runs. Fails as the store
// does, or with StoreInUse.
Status check_owner(stores::Store& store, std::span<const History> histories, const std::string& owner,
                   const std::string& take_over_from);

// The heartbeat of an owner other than `own_uid` that is still writing one of `histories`, if there is one. Clocks need
// not agree: a heartbeat that is not plainly old at `now` is watched until it changes, for up to three of its periods.
// Fails as the store does, or with Cancelled.
Result<std::optional<Heartbeat>> find_live_writer(stores::Store& store, std::span<const History> histories,
                                                  const std::string& own_uid, Time now, const std::stop_token& stop);

}  // namespace quorate::backup
