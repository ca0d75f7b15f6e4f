#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/backup.h"
#include "backup/stores/store.h"

// What a store holds, as told by the names of its objects alone. docs/backup-format.md has the layout.
namespace quorate::backup {

// Every key begins with this.
inline constexpr std::string_view kRoot = "quorate-v1/";

// What a store tells is below this, so that no sum overflows.
inline constexpr int64_t kLargestNumber = int64_t{1} << 62;

// The content is at some revision from `revision` to `highest_revision`; only the database itself says which.
struct FullObject {
  int64_t revision = 0;
  int64_t highest_revision = 0;
  Time time;  // the content is no newer; a full that is merged from a chain takes the time of its last change
  std::string key;
  int64_t size = 0;  // as stored
};

// Holds every revision from the first to the last. Deltas may overlap, and then agree.
struct DeltaObject {
  int64_t first_revision = 0;
  int64_t last_revision = 0;
  Time first_time;
  Time last_time;
  std::string key;
  int64_t size = 0;
  Time modified = {};  // on the store's clock
};

// Says that a real etcd was booted from a full and the deltas up to `revision`.
struct Verification {
  Time time;
  FullObject full;  // which may be gone by now; its size is not known
  int64_t revision = 0;
  Duration took{};
  std::string key;
};

// One folder. Objects of two folders are never combined, even if the cluster ID is the same.
struct History {
  int64_t sequence = 0;
  std::string cluster_id;                   // in hex, as etcd prints it
  std::vector<FullObject> fulls;            // by revision, then by time
  std::vector<DeltaObject> deltas;          // by first revision, then by last
  std::vector<Verification> verifications;  // by time
  std::optional<Time> heartbeat_modified;   // on the store's clock, if there is a heartbeat

  // Such as "quorate-v1/000003-8e9e05c52164694d/".
  [[nodiscard]] std::string folder() const;
  // The highest revision that an object is sure to hold, or 0.
  [[nodiscard]] int64_t last_revision() const;
};

struct Catalog {
  std::vector<History> histories;  // oldest first; one that has just begun has no full yet
};

// Keys are made from the other fields.
std::string key_of(const History& history, const FullObject& full);
std::string key_of(const History& history, const DeltaObject& delta);
std::string key_of(const History& history, const Verification& verification);
// Heartbeats lie beside the folders, so that one short listing tells which histories there are.
std::string heartbeat_key(const History& history);
std::string heartbeat_prefix();

// Leaves out whatever is not named exactly as Quorate names it.
Catalog parse_catalog(std::vector<stores::Entry> listing);
// Fails as the store does, or with UnknownFormat if a later release has written here in another layout.
Result<Catalog> read_catalog(stores::Store& store);
// The same in memory that does not grow with the number of deltas: those that follow on each other stand as one, which
// has no key.
Result<Catalog> read_outline(stores::Store& store);
// The fulls of one history, and the deltas that may hold changes from `since` on, in time that does not grow with the
// number of earlier ones. `last_revision` is how far the history is known to reach.
Result<History> read_recent(stores::Store& store, const History& history, Time since, int64_t last_revision);
Status visit_deltas(stores::Store& store, const History& history,
                    const std::function<Status(const DeltaObject&)>& visit);

// Takes `time`, `full`, `revision` and `took`.
Status record_verification(stores::Store& store, const History& history, const Verification& verification);

// The fewest deltas that carry on from `revision` with no gap, as far as any do. The first may begin before it.
std::vector<const DeltaObject*> deltas_after(const History& history, int64_t revision);

// A stretch in which every revision can be restored.
struct Window {
  api::Point from;
  api::Point to;  // with the time of the last change or full; the heartbeat may vouch for a later one
};

// Oldest first, with a gap between any two.
std::vector<Window> windows(const History& history);

}  // namespace quorate::backup
