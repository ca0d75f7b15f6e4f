#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backup/format/delta.h"
#include "backup/format/heartbeat.h"
#include "backup/merge/snapshot.h"
#include "backup/restore/inspect.h"

namespace quorate::restore {

// One history, in the terms of Quorate's catalog whatever its format.
struct Chain {
  Format format = Format::Quorate;
  backup::History objects;  // with the deltas in outline; Archive::deltas_where() has each one
  std::optional<api::Point> heartbeat;
  std::string doubt;  // why a missing last delta would go unnoticed, if it would
  int64_t epoch = 0;  // these three if the heartbeat tells
  std::string owner = {};
  backup::Heartbeat::Database database = {};

  // The last revision that is known to have been stored, and the last time that anything tells of.
  [[nodiscard]] api::Point end() const;
  [[nodiscard]] std::vector<Window> windows() const;
};

// Whether an error is about one object, so that others may still serve.
bool is_flaw(const Error& error);
// The flaw with the code that callers of this module know it by.
Error as_refusal(Error flaw);

Status visit_delta(const backup::Delta& delta, const merge::ChangeVisitor& visit);

// What a URL holds. It hides the three formats from the rest of the module. Safe from any thread.
class Archive {
 public:
  // With `since`, it may lack all that is older, and is then good only for changes. With `store`, that stands for the
  // URL's.
  static Result<Archive> open(const api::StoreAccess& from, const std::stop_token& stop,
                              std::optional<Time> since = std::nullopt, std::shared_ptr<stores::Store> store = nullptr);

  // Oldest first. There are none if the URL names one plain snapshot.
  [[nodiscard]] const std::vector<Chain>& chains() const { return chains_; }
  // Its key, if the URL names one, or a data directory.
  [[nodiscard]] const std::optional<std::string>& plain_snapshot() const { return plain_snapshot_; }
  // If it holds no backup: the keys of what else it holds, newest first.
  [[nodiscard]] std::vector<std::string> possible_snapshots() const;
  [[nodiscard]] int64_t highest_revision() const;
  // Lists the store again, so that only the deltas that a job needs are held. Sorted by revision.
  [[nodiscard]] Result<std::vector<backup::DeltaObject>> deltas_where(
      const Chain& chain, const std::function<bool(const backup::DeltaObject&)>& is_wanted) const;

  // From the store's first encrypted full on, an object that is not encrypted was not written by its cluster. So if
  // keys were given and this revision is that late, such objects are flaws from now on.
  Status refuse_plain_objects_for(const Chain& chain, int64_t revision);

  // Fetches it into the scratch directory, unless it can be read where it is, and checks it whole.
  [[nodiscard]] Result<merge::Snapshot> load_full(Format format, const std::string& key, const std::string& scratch,
                                                  const merge::Pulse& on_fetch = {},
                                                  const merge::Pulse& on_check = {}) const;
  // What was visited is good only if the whole succeeds. Each thread needs a buffer of its own.
  Status read_delta(Format format, const backup::DeltaObject& delta, backup::Delta& buffer,
                    const merge::ChangeVisitor& visit) const;
  // Visits each of the deltas in turn, and only once it has been checked whole, while the next few are being read.
  // `visit_change` is given the changes of a sound one. `conclude` is told of each, with its flaw if it has one.
  Status read_in_order(Format format, std::span<const backup::DeltaObject> deltas,
                       const merge::ChangeVisitor& visit_change,
                       const std::function<Status(const backup::DeltaObject&, const Status&)>& conclude) const;

 private:
  Status find_recent_chains(Time since);
  Status find_chains();
  Status read_heartbeats();
  Status catch_up_with_heartbeats();
  Result<bool> find_plain_snapshot(const std::string& url, const stores::Settings& settings,
                                   const std::stop_token& stop);
  [[nodiscard]] Result<std::unique_ptr<Source>> open_content(Format format, const std::string& key) const;

  std::shared_ptr<stores::Store> store_;
  backup::Keyring keyring_;
  std::vector<Chain> chains_;
  bool has_each_delta_ = false;               // and not an outline
  std::vector<stores::Entry> other_objects_;  // if there is no chain
  std::optional<std::string> plain_snapshot_;
  std::string local_path_;  // of a plain snapshot that needs no copy
};

}  // namespace quorate::restore
