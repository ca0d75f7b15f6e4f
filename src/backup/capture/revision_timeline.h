#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "api/backup.h"

namespace quorate::capture {

// When the local etcd was seen at which revision. Followers keep it too, so that a change that is watched late, after
// a failover or an outage of the store, still gets about its true time. Safe from any thread.
class RevisionTimeline {
 public:
  // A lower revision than the last begins a new timeline.
  void note(int64_t revision, Time time);
  void clear();
  // When etcd was first seen at this revision or beyond, if it has been.
  [[nodiscard]] std::optional<Time> first_seen(int64_t revision) const;

 private:
  mutable std::mutex mutex_;
  std::vector<api::Point> points_;
};

}  // namespace quorate::capture
