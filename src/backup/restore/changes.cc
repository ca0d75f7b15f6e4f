#include "backup/restore/changes.h"

#include <algorithm>
#include <limits>

#include "backup/restore/goal.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

// A span's bounds, with none left open.
struct Bounds {
  explicit Bounds(const Span& span)
      : first_revision(span.from.to_revision.value_or(0)),
        last_revision(span.to.to_revision.value_or(std::numeric_limits<int64_t>::max())),
        first_time(span.from.to_time.value_or(Time::min())),
        last_time(span.to.to_time.value_or(Time::max())) {}

  [[nodiscard]] bool holds(const merge::Change& change) const {
    return change.entry.mod_revision >= first_revision && change.entry.mod_revision <= last_revision &&
           change.time >= first_time && change.time <= last_time;
  }

  int64_t first_revision;
  int64_t last_revision;
  Time first_time;
  Time last_time;
};

Status visit_chain(const Archive& archive, const Chain& chain, const Span& span, const merge::ChangeVisitor& visit,
                   std::vector<std::string>& warnings) {
  const Bounds bounds(span);
  const auto& fulls = chain.objects.fulls;
  const int64_t first_delta =
      chain.objects.deltas.empty() ? std::numeric_limits<int64_t>::max() : chain.objects.deltas.front().first_revision;
  // Fulls that are kept beyond the retention have no deltas between them, and that is no gap.
  const auto later = std::ranges::lower_bound(fulls, first_delta, {}, &backup::FullObject::revision);
  int64_t reached = later == fulls.begin() ? first_delta - 1 : std::prev(later)->revision;
  reached = std::max(reached, bounds.first_revision - 1);
  for (const backup::FullObject& full : fulls) {
    if (full.time < bounds.first_time) reached = std::max(reached, full.revision);
  }
  int64_t end = std::min(chain.end().revision, bounds.last_revision);
  auto deltas = archive.deltas_where(chain, [&](const backup::DeltaObject& it) {
    if (it.last_time < bounds.first_time) reached = std::max(reached, it.last_revision);
    if (it.first_time > bounds.last_time) end = std::min(end, it.first_revision - 1);
    return it.last_revision > reached && it.first_revision <= bounds.last_revision && it.first_time <= bounds.last_time;
  });
  QUORATE_TRY(deltas);
  std::erase_if(*deltas, [&](const backup::DeltaObject& it) { return it.last_revision <= reached; });

  const auto note_gap_before = [&](int64_t revision) {
    const int64_t last = std::min(revision - 1, end);
    if (last > reached) warnings.push_back(format("no readable delta holds revisions {} to {}", reached + 1, last));
  };
  bool is_past_span = false;
  const auto visit_change = [&](const merge::Change& change) {
    is_past_span = is_past_span || change.time > bounds.last_time;
    return change.entry.mod_revision > reached && bounds.holds(change) ? visit(change) : Status();
  };
  int64_t done = 0;
  QUORATE_TRY(archive.read_in_order(chain.format, *deltas, visit_change, [&](const auto& delta, const Status& read) {
    if (span.progress) span.progress("reading the deltas", ++done, std::ssize(*deltas));
    if (!read) {
      warnings.push_back(read.error().message());
    } else {
      note_gap_before(delta.first_revision);
      reached = std::max(reached, delta.last_revision);
    }
    return Status();
  }));
  if (!is_past_span) note_gap_before(end + 1);
  return {};
}

}  // namespace

Result<std::vector<std::string>> visit_changes(const Archive& archive, const Span& span,
                                               const merge::ChangeVisitor& visit) {
  if (archive.plain_snapshot()) return std::vector<std::string>{"a plain snapshot has no deltas"};
  std::vector<std::string> warnings;
  if (const auto any = choose_chain(archive, {}, span.history, warnings); !any)
    return Error{any.error().code, "read the changes", any.error().cause};
  for (const Chain& chain : archive.chains()) {
    if (chain.objects.fulls.empty() || (!span.history.empty() && chain.objects.cluster_id != span.history)) continue;
    if (span.on_history) span.on_history(chain);
    QUORATE_TRY(visit_chain(archive, chain, span, visit, warnings));
  }
  return warnings;
}

}  // namespace quorate::restore
