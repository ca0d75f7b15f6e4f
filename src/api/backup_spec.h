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

  bool operator==(const BackupStatus&) const = default;
};

enum class RestorationKind { Bootstrap, Restore, Recovery };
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
  Code code = Code::None;
  std::string message;

  [[nodiscard]] bool is_open() const {
    return state != RestorationState::Succeeded && state != RestorationState::Failed;
  }
  bool operator==(const Restoration&) const = default;
};

}  // namespace quorate::api
