#pragma once

#include <future>
#include <memory>
#include <mutex>

#include "backup/format/handover.h"
#include "backup/format/heartbeat.h"
#include "backup/maintenance/prepare_data.h"
#include "backup/merge/extension.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {

// Within the volume.
inline constexpr const char* kStandbyFolder = "standby";

// A standby's data: a data directory as of some revision of the source, and a copy of each delta since. Both outlast
// the process. The directory is built again, beside the old one, once the deltas would slow a promotion down.
class Follower {
 public:
  // What the data directory holds.
  struct Base {
    std::string made_for;  // the store, the member and its etcd
    backup::History history;
    std::string owner;
    int64_t epoch = 0;
    api::Point point;
    int64_t highest_revision = 0;  // in any of the store's histories
    std::string auth;
    bool has_users = false;
    bool is_encrypted = false;
  };

  // Reads what the volume has, and does not call the store. The arguments must outlast it.
  static Result<std::unique_ptr<Follower>> open(const api::Job& job, const Site& site, const Work& work);
  Follower(const api::Job& job, const Site& site, const Work& work) : job_(job), site_(site), work_(work) {}
  ~Follower() { ending_.request_stop(); }

  // Looks at the store once, fetches new deltas, and begins a build if one is due. With `only_if_needed`, none is
  // begun merely to shorten the list of deltas. A failure leaves the data that there is.
  Status look(bool only_if_needed);
  [[nodiscard]] bool is_building() const { return build_.valid(); }
  [[nodiscard]] api::JobReport report() const;

  [[nodiscard]] const std::optional<Base>& base() const { return base_; }
  [[nodiscard]] const api::Point& reached() const { return reached_; }
  // Of the store's newest history, which may have no full snapshot yet.
  [[nodiscard]] const backup::Heartbeat& newest_heartbeat() const { return newest_; }
  [[nodiscard]] const std::vector<api::HandoverRecord>& handovers() const { return handovers_; }
  [[nodiscard]] stores::Store& store() const { return *store_; }
  [[nodiscard]] const backup::Keyring& keyring() const { return keyring_; }

  // Adds the deltas so far to the database, out of etcd's sight. Calling it again adds only what is new.
  Status extend();
  // Makes that final, and returns the data directory, which is then no longer the follower's.
  Result<std::string> take(int64_t served_revision);

 private:
  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] std::string made_for() const;
  Status load();
  Status read_heartbeats(const backup::Roster& roster);
  Status fetch_deltas();
  Status fetch(const backup::DeltaObject& delta);
  [[nodiscard]] bool has_too_many_deltas() const;
  Status begin_build();
  Result<Base> build(Base base);
  Status end_build();

  const api::Job& job_;
  const Site& site_;
  const Work& work_;
  std::shared_ptr<stores::Store> store_;
  std::shared_ptr<stores::Store> spool_;
  backup::Keyring keyring_;

  std::optional<Base> base_;
  std::vector<backup::DeltaObject> deltas_;  // in the spool, with no gap from the base on
  int64_t delta_bytes_ = 0;
  api::Point reached_;
  std::unique_ptr<merge::Extension> extension_;

  std::vector<backup::History> listed_;
  net::Clock::time_point heartbeats_read_;
  backup::Heartbeat newest_;
  backup::History followed_;  // the newest history that has a full snapshot
  backup::Heartbeat heartbeat_;
  int64_t highest_revision_ = 0;
  std::vector<api::HandoverRecord> handovers_;

  mutable std::mutex mutex_;
  std::string progress_;  // of the build
  std::string unfit_version_;
  Status build_failure_;
  Duration build_pause_{};
  net::Clock::time_point next_build_;
  std::stop_source ending_;
  std::future<Result<Base>> build_;
};

}  // namespace quorate::maintenance
