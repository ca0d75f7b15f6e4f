#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/backup.h"

// What the resources say of backup and restore. backup_spec_fields.h describes each field.
namespace quorate::api {

struct Encryption {
  SecretRef secret_ref;

  bool operator==(const Encryption&) const = default;
};

struct StoreRef {
  std::string url;
  std::optional<SecretRef> secret_ref;
  std::optional<Encryption> encryption;

  // The claim of a pvc:// URL; empty for any other.
  [[nodiscard]] std::string claim() const;
  [[nodiscard]] std::vector<std::string> secret_names() const;

  bool operator==(const StoreRef&) const = default;
};

struct Backup : StoreRef {
  std::string full_schedule = "0 * * * *";
  Duration delta_period = 5s;
  Duration retention = std::chrono::days(7);
  std::optional<Keep> keep;
  Scalar verify_schedule{"@daily"};
  std::string take_over_from;
  std::string abandon_history;
  std::optional<StoreRef> mirror;

  // The mirror is encrypted as the backup is, unless it names keys of its own.
  [[nodiscard]] std::optional<StoreRef> mirror_with_keys() const;

  bool operator==(const Backup&) const = default;
};

struct RestorePoint : Moment {
  bool keep_revision = false;

  bool operator==(const RestorePoint&) const = default;
};

struct FromBackup : StoreRef, RestorePoint {
  bool operator==(const FromBackup&) const = default;
};

struct Join {
  std::vector<std::string> endpoints;
  std::optional<SecretRef> tls_secret_ref;
  std::optional<SecretRef> auth_secret_ref;
  bool moves_cluster = false;

  bool operator==(const Join&) const = default;
};

struct Bootstrap {
  std::optional<Nothing> empty;
  std::optional<FromBackup> from_backup;
  std::optional<Join> join;

  bool operator==(const Bootstrap&) const = default;
};

struct Verification {
  int64_t revision = 0;
  Time time;
  Duration took{};

  bool operator==(const Verification&) const = default;
};

struct RestorableWindow {
  Point from;
  Point to;

  bool operator==(const RestorableWindow&) const = default;
};

struct MirrorStatus {
  std::string url;
  std::optional<RestorableWindow> restorable;
  int64_t lag_revisions = 0;

  bool operator==(const MirrorStatus&) const = default;
};

struct StandbyStatus {
  std::string source;
  int64_t revision = 0;
  std::optional<Time> time;
  int64_t lag_revisions = 0;
  int64_t lag_seconds = 0;
  Time updated_at;

  bool operator==(const StandbyStatus&) const = default;
};

struct BackupStatus {
  std::string url;
  int64_t epoch = 0;
  std::optional<Point> last_full;
  std::optional<Point> last_delta;
  std::optional<RestorableWindow> restorable;
  std::vector<EarlierEpoch> earlier_epochs;
  std::string warning;
  Time updated_at;
  std::optional<Verification> last_verified;
  std::string verification_failure;
  std::optional<MirrorStatus> mirror;

  bool operator==(const BackupStatus&) const = default;
};

enum class RestorationKind { Bootstrap, Restore, Recovery, Promotion };
enum class RestorationState { Saving, Preparing, StoppingWrites, Fencing, Switching, Succeeded, Failed };

// One attempt to begin an epoch from existing data.
struct Restoration {
  RestorationKind kind = RestorationKind::Bootstrap;
  RestorationState state = RestorationState::Preparing;
  std::string request;
  std::string task;
  int64_t generation = 0;
  Time since;
  std::string member;
  std::string volume_id;
  int64_t revision = 0;
  int64_t saved_revision = 0;
  std::optional<Point> last_write;
  bool follows_bootstrap = false;
  bool forced = false;
  Code code = Code::None;
  std::string message;

  [[nodiscard]] bool is_open() const {
    return state != RestorationState::Succeeded && state != RestorationState::Failed;
  }
  bool operator==(const Restoration&) const = default;
};

enum class HandoverState { StoringLastWrite, Fenced };

// This cluster has given up its place as the primary, or lost it. There is no way back but a promotion.
struct Handover {
  HandoverState state = HandoverState::StoringLastWrite;
  HandoverRecord record;  // of the kind Request while its own record is yet to be written
  bool through_mirror = false;
  bool is_move = false;
  int64_t last_write = 0;
  Time since;

  bool operator==(const Handover&) const = default;
};

// The last time that this cluster took over from another.
struct Promotion {
  int64_t epoch = 0;
  HandoverRecord record;
  std::optional<Time> unannounced_since;

  bool operator==(const Promotion&) const = default;
};

}  // namespace quorate::api
