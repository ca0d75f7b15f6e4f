#pragma once

#include <memory>

#include "backup/restore/changes.h"

// Answers questions about any moment of a backup, without restoring it. Errors are those of restore::build_snapshot().
namespace quorate::query {

// A moment that the backup has.
struct Place {
  const restore::Chain* chain = nullptr;  // null in a plain snapshot
  int64_t revision = 0;
  std::optional<Time> time;  // if it is known without reading the revision itself
};

class Reader {
 public:
  using BaseVisitor = std::function<Status(const merge::Snapshot&)>;

  // Of `options`, it takes the history, the progress and the stop.
  Reader(restore::Archive archive, std::string scratch, restore::Options options)
      : archive_(std::move(archive)), scratch_(std::move(scratch)), options_(std::move(options)) {}

  // Only that epoch counts from now on. Fails with NotFound.
  Status choose_epoch(int64_t epoch);
  [[nodiscard]] const restore::Archive& archive() const { return archive_; }

  Result<Place> locate(const api::Moment& moment);
  // The last place up to that time, in the history of `end` and with no gap before it; or else the first there is.
  [[nodiscard]] Result<Place> locate_before(const Place& end, Time time) const;
  // Whether replay() can go from the one to the other.
  [[nodiscard]] static bool leads_to(const Place& from, const Place& to);

  // Visits, oldest first, the versions in a full snapshot that has the keys as at `from`, and then each change up to
  // `to`. The full's versions have no time.
  Status replay(const Place& from, const Place& to, const merge::ChangeVisitor& visit, const BaseVisitor& on_base = {});
  // The changes alone. In a plain snapshot, those are the versions that it holds.
  Status visit_changes(restore::Span span, const merge::ChangeVisitor& visit);

  // Such as of going round a bad object.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::string& scratch() const { return scratch_; }
  [[nodiscard]] const restore::Options& options() const { return options_; }

 private:
  using Base = std::shared_ptr<const merge::Snapshot>;

  Result<Base> load(restore::Format format, const std::string& key);
  Result<Base> load_for(const Place& place);
  Status visit_rows(const merge::Snapshot& base, int64_t last, const merge::ChangeVisitor& visit) const;
  Status visit_deltas(const Place& to, int64_t after, const merge::ChangeVisitor& visit);

  restore::Archive archive_;
  std::string scratch_;
  restore::Options options_;
  std::pair<std::string, Base> loaded_;  // the last, with its key
  std::vector<std::string> warnings_;
};

}  // namespace quorate::query
