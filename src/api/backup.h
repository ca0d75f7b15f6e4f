#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/accounts.h"
#include "api/values.h"
#include "lib/base/result.h"
#include "lib/base/time.h"

// What the operator asks of backup and restore, and what comes back.
namespace quorate::api {

// A store, with all that it takes to read it.
struct StoreAccess {
  std::string url;
  std::map<std::string, std::string> settings;  // the entries of the store's Secret
  std::map<std::string, std::string> keys;      // the entries of the encryption Secret

  bool operator==(const StoreAccess&) const = default;
};

// A place in a history.
struct Point {
  int64_t revision = 0;
  ExactTime time;

  bool operator==(const Point&) const = default;
};

// Where a restore is to end. With neither, it is the latest moment.
struct Moment {
  std::optional<int64_t> to_revision;
  std::optional<ExactTime> to_time;

  bool operator==(const Moment&) const = default;
};

// What the store still holds of an epoch that has ended.
struct EarlierEpoch {
  int64_t epoch = 0;
  Point from;
  Point to;

  bool operator==(const EarlierEpoch&) const = default;
};

// Keys are written as printable() writes them, since JSON cannot carry bytes.
struct KeySelection {
  std::vector<std::string> prefixes;
  std::vector<std::string> keys;
  bool only_deleted = false;
  int64_t unchanged_since = 0;
  bool dry_run = false;

  bool operator==(const KeySelection&) const = default;
};

struct KeyList {
  int64_t count = 0;
  std::vector<std::string> keys;  // the first of them

  bool operator==(const KeyList&) const = default;
};

// What a restore of keys did, or would do.
struct KeyChanges {
  int64_t live_revision = 0;
  KeyList put;
  KeyList overwritten;
  KeyList deleted;
  KeyList left;
  int64_t unchanged = 0;

  bool operator==(const KeyChanges&) const = default;
};

// How many full snapshots are kept however old they are: the first of so many days, weeks and months that have one.
struct Keep {
  int daily = 0;
  int weekly = 0;
  int monthly = 0;

  bool operator==(const Keep&) const = default;
};

// What a store says of a cluster that gives up its place as the primary. docs/standby.md has the sequence.
struct HandoverRecord {
  enum class Kind {
    Request,  // a standby asks for it
    Final,    // the primary has stopped, and the store has its last write
    Forced,   // a standby has taken its place unasked
  };

  Kind kind = Kind::Request;
  std::string successor;  // the EtcdCluster, as namespace/name; empty if any standby may follow
  std::string successor_uid;
  std::string request;   // tells one attempt from the next
  int64_t sequence = 0;  // these three are of the history that ends
  int64_t epoch = 0;
  std::string history;
  int64_t revision = 0;  // the last that the successor has

  bool operator==(const HandoverRecord&) const = default;
};

// CORRUPT for this ID stops the writes of a cluster that has handed over. No member has it, and it is never disarmed.
inline constexpr uint64_t kHandoverAlarm = 0x68616e646f766572;

struct CaptureOrder {
  std::string id;  // changes whenever anything else here does
  StoreAccess store;
  std::optional<StoreAccess> mirror;
  std::string owner;              // the EtcdCluster, as namespace/name
  std::string owner_uid;          // tells it from any other object of that name
  std::string take_over_from;     // as in spec.backup
  std::string abandoned_history;  // likewise
  int64_t epoch = 0;
  std::string full_schedule;
  Duration delta_period{};
  Duration retention{};
  Keep keep;
  std::string snapshot_request;            // each new value asks for one full snapshot now
  std::string last_corrupt_member;         // so does each new one here, since earlier fulls may be of its data
  int64_t promoted_epoch = 0;              // handovers of earlier epochs are over
  std::optional<HandoverRecord> handover;  // stops writes, and records that once the last is stored

  bool operator==(const CaptureOrder&) const = default;
};

// How capture into one store stands. Times are on the capturer's clock.
struct StoreReport {
  std::optional<Point> last_full;
  std::optional<Point> last_delta;
  std::optional<Point> oldest;                              // where the restorable window begins
  std::optional<Point> newest;                              // and ends; the time is that of the last change
  std::optional<std::vector<EarlierEpoch>> earlier_epochs;  // absent until it has looked

  // Each is set only while its kind of snapshot is behind. A failure that a retry repairs in time is not told.
  std::optional<Error> full_problem;
  std::optional<Error> delta_problem;
  std::string warning;  // such as a gap in the window, or a retention that fails

  std::string answered_request;  // the last snapshot request for which a full has been stored
  int64_t answered_revision = 0;
  std::optional<HandoverRecord> handover;  // one that has happened, or else a request that is still waiting

  bool operator==(const StoreReport&) const = default;
};

struct CaptureReport : StoreReport {
  std::string order;       // the ID of the order that it follows
  bool capturing = false;  // its member leads; all else is empty otherwise
  std::optional<StoreReport> mirror;

  bool operator==(const CaptureReport&) const = default;
};

// Long work on one member, which its agent runs beside etcd.
struct Job {
  enum class Kind {
    PrepareData,  // makes the data directory from which a new epoch's first member starts
    PutBack,      // makes the live keys under `prefix`, or those of `selection`, what they were
    Measure,      // names the prefixes that hold most of the live data
    Follow,       // keeps a standby's data up to date with `store`, and never ends
    Promote,      // as PrepareData, from that data, once the source has handed over
    Announce,     // records `handover` in `store`
  };

  Kind kind = Kind::PrepareData;
  std::string request;
  std::optional<StoreAccess> store;
  std::optional<StoreAccess> mirror;  // read in place of `store` if it reaches further
  Moment moment;
  std::string prefix;
  std::optional<KeySelection> selection;  // only with this does the report name keys

  // The rest is for PrepareData.
  bool salvages = false;          // takes the member's own data unless the store has newer; then either may fail
  std::string history;            // if set, only backups of the etcd cluster with this ID in hex count
  bool needs_every_copy = false;  // a salvage fails if the store or the member's log cannot be read just now
  bool converts_backup = false;   // a backup of a minor version that this etcd cannot run is used all the same
  bool claims_store = false;      // the store may be empty, and must be the owner's to use
  bool own_format_only = false;   // with `claims_store`: a backup that Quorate did not write counts as none
  std::string owner;              // these four as in a CaptureOrder
  std::string owner_uid;
  std::string take_over_from;
  std::string abandoned_history;
  std::optional<Accounts> accounts;  // the users that the new epoch starts with
  bool keeps_revision = false;
  int64_t highest_revision = 0;  // the highest that any client may have seen, as far as the operator knows
  std::string data_directory;    // relative to the volume
  std::string etcd_name;
  std::string peer_url;
  std::string cluster_token;

  bool may_follow = false;  // with `claims_store`: a backup that has been handed over counts as none
  bool forces = false;      // Promote does not ask the source
  std::optional<HandoverRecord> handover;

  [[nodiscard]] bool prepares_data() const { return kind == Kind::PrepareData || kind == Kind::Promote; }
  bool operator==(const Job&) const = default;
};

struct JobReport {
  enum class State {
    Running,
    Succeeded,
    FoundNothing,  // only with `claims_store`
    Failed,
  };

  std::string request;
  State state = State::Running;
  Code code = Code::None;         // of the failure, or of what keeps a standby from following
  std::string message;            // its progress, its outcome or its failure, for people
  int64_t revision = 0;           // the source's revision that was reached
  std::optional<ExactTime> time;  // up to when the source is known to be complete, if it was a backup
  int64_t served_revision = 0;    // after the bump
  bool from_backup = false;
  std::string cluster_version;  // with the code WrongVersion: that of the data, as major.minor
  Duration took{};
  int64_t term = 0;        // raft's, of the last entry in a salvaged log
  std::string history;     // with `claims_store`: the ID of the etcd cluster whose backup was restored
  int64_t last_epoch = 0;  // likewise: the highest that has written to the store
  std::optional<KeyChanges> keys;

  // Of a standby. A restore also tells of a handover that has ended the history which it read.
  std::string source;           // the EtcdCluster that writes the store, as namespace/name
  int64_t source_revision = 0;  // the newest that it has told of
  std::optional<HandoverRecord> handover;
  bool is_unannounced = false;  // a forced promotion could not write that to the store

  bool operator==(const JobReport&) const = default;
};

}  // namespace quorate::api
