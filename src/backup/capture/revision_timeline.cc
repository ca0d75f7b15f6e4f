#include "backup/capture/revision_timeline.h"

#include <algorithm>

namespace quorate::capture {
namespace {

constexpr size_t kMostPoints = 32'768;

}  // namespace

void RevisionTimeline::note(int64_t revision, Time time) {
  const std::lock_guard lock(mutex_);
  if (!points_.empty() && revision == points_.back().revision) return;
  if (!points_.empty() && revision < points_.back().revision) points_.clear();
  if (points_.size() == kMostPoints) {
    // The older half becomes coarser, which can only make a time later.
    size_t index = 0;
    std::erase_if(points_, [&](const api::Point&) {
      ++index;
      return index < kMostPoints / 2 && index % 2 == 1;
    });
  }
  points_.push_back({revision, time});
}

void RevisionTimeline::clear() {
  const std::lock_guard lock(mutex_);
  points_.clear();
}

std::optional<Time> RevisionTimeline::first_seen(int64_t revision) const {
  const std::lock_guard lock(mutex_);
  const auto point = std::ranges::lower_bound(points_, revision, {}, &api::Point::revision);
  return point == points_.end() ? std::nullopt : std::optional<Time>(point->time);
}

}  // namespace quorate::capture
