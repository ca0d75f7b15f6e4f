#include "backup/capture/progress.h"

#include <ranges>

#include "lib/base/format.h"

namespace quorate::capture {
namespace {

// Enough for the largest database over a slow line.
constexpr Duration kLongestFull = 30min;

void advance(std::optional<api::Point>& point, const api::Point& to) {
  if (!point || to.revision > point->revision) point = to;
}

// The message holds no age, so that it stays the same while the problem does.
Error overdue(std::string operation, Time since) {
  return {Code::Overdue, std::move(operation), format("it has been waiting since {}", format_time(since))};
}

std::optional<Error> attach_problem(const Progress& progress, const Timing& timing, Time now) {
  if (progress.attach_failure) return progress.attach_failure;
  // It may have to watch two heartbeats, for three periods each.
  if (now - progress.began <= 6 * timing.heartbeat + timing.grace) return std::nullopt;
  return overdue("begin to capture", progress.began);
}

std::optional<Error> full_problem(const Progress& progress, const Timing& timing, Time now) {
  if (!progress.full_due_since) return std::nullopt;
  const Duration late = now - *progress.full_due_since;
  if (progress.full_failure && (!progress.last_full || late > timing.grace)) return progress.full_failure;
  if (late <= kLongestFull) return std::nullopt;
  return overdue("store a full snapshot", *progress.full_due_since);
}

std::optional<Error> delta_problem(const Progress& progress, const RevisionTimeline& timeline, const Timing& timing,
                                   Time now) {
  // Deltas that lead back to no full restore nothing.
  if (auto problem = full_problem(progress, timing, now); problem && progress.unanchored_from) return problem;
  if (!progress.last_full && progress.delta_failure) return progress.delta_failure;
  const int64_t safe = std::max(progress.stored, progress.newest ? progress.newest->revision : 0);
  const auto since = timeline.first_seen(safe + 1);
  if (!since || now - std::max(*since, progress.began) <= progress.order.delta_period + timing.grace) return {};
  return progress.delta_failure.value_or(overdue("store a change", *since));
}

}  // namespace

void Progress::note_full(const backup::FullObject& full) {
  last_full = api::Point{full.revision, full.time};
  full_due_since.reset();
  full_failure.reset();
  if (!oldest) oldest = api::Point{full.highest_revision, full.time};
  advance(newest, *last_full);
  if (!unanchored_from || full.revision < *unanchored_from) return;
  unanchored_from.reset();
  if (last_delta) advance(newest, *last_delta);
}

void Progress::note_delta(const backup::DeltaObject& delta) {
  stored = delta.last_revision;
  last_delta = api::Point{delta.last_revision, delta.last_time};
  delta_failure.reset();
  if (!unanchored_from) advance(newest, *last_delta);
}

void Progress::note_gap(int64_t revision, const std::string& cause) {
  warnings[Warning::Gap] = format("the revisions between {} and {} cannot be restored: {}", stored, revision, cause);
  stored = revision;
  if (!newest || revision > newest->revision) unanchored_from = revision;
}

void Progress::note_windows(std::vector<backup::Window> windows, int64_t then_stored) {
  if (windows.empty()) return;
  // A full that is ahead of the deltas leaves no lasting gap.
  while (windows.size() > 1 && windows[windows.size() - 2].to.revision >= then_stored) windows.pop_back();
  // What is kept beyond the retention stands alone on purpose.
  while (windows.size() > 1 && windows.front().to.time < wall_clock() - order.retention) windows.erase(windows.begin());
  oldest = windows.front().from;
  if (windows.size() == 1) {
    if (!unanchored_from) warnings.erase(Warning::Gap);
    return;
  }
  // What was said when the gap arose also has its cause.
  warnings.try_emplace(Warning::Gap, format("the revisions between {} and {} cannot be restored",
                                            windows[windows.size() - 2].to.revision, windows.back().from.revision));
}

api::StoreReport report_of(const Progress& progress, const RevisionTimeline& timeline, const Timing& timing, Time now) {
  api::StoreReport report{.handover = progress.handover};
  if (!progress.attached) {
    report.full_problem = report.delta_problem = attach_problem(progress, timing, now);
    return report;
  }
  report.last_full = progress.last_full;
  report.last_delta = progress.last_delta;
  report.oldest = progress.oldest;
  report.newest = progress.newest;
  report.earlier_epochs = progress.earlier_epochs;
  report.full_problem = full_problem(progress, timing, now);
  report.delta_problem = delta_problem(progress, timeline, timing, now);
  report.warning = join(std::views::values(progress.warnings), "; ");
  report.answered_request = progress.answered_request;
  report.answered_revision = progress.answered_revision;
  return report;
}

}  // namespace quorate::capture
