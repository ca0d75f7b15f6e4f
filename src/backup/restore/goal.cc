#include "backup/restore/goal.h"

#include <algorithm>
#include <limits>

#include "lib/base/format.h"

namespace quorate::restore {
namespace {

bool covers(const Chain& chain, const api::Moment& moment) {
  const auto& fulls = chain.objects.fulls;
  const api::Point end = chain.end();
  if (moment.to_revision) return *moment.to_revision >= fulls.front().revision && *moment.to_revision <= end.revision;
  if (!moment.to_time) return true;
  const Time time = *moment.to_time;
  return time <= end.time && std::ranges::any_of(fulls, [&](const auto& full) { return full.time <= time; });
}

std::string describe_windows(const std::vector<const Chain*>& chains) {
  std::vector<std::string> parts;
  for (const Chain* chain : chains) {
    for (const auto& [from, to] : chain->windows()) {
      parts.push_back(format("revisions {} to {} ({} to {})", from.revision, to.revision, format_exact_time(from.time),
                             format_exact_time(to.time)));
    }
  }
  constexpr size_t kMostListed = 4;
  if (parts.size() <= kMostListed) return join(parts, ", and ");
  return format("{} earlier stretches that `quorate backups list` shows, and {}", parts.size() - 1, parts.back());
}

std::string describe_nearest(const std::vector<const Chain*>& chains, const api::Moment& moment) {
  const auto distance = [&](const api::Point& it) {
    return std::abs(moment.to_time ? (it.time - *moment.to_time).count()
                                   : it.revision - moment.to_revision.value_or(0));
  };
  std::vector<api::Point> ends;
  for (const Chain* chain : chains) {
    for (const Window& window : chain->windows()) ends.insert(ends.end(), {window.from, window.to});
  }
  const api::Point nearest = std::ranges::min(ends, {}, distance);
  return moment.to_time ? format_exact_time(nearest.time) : format("revision {}", nearest.revision);
}

Result<Goal> find_time(const Archive& archive, const Chain& chain, Time time) {
  Goal goal;
  // The lowest revision at which anything says that etcd still was at the time.
  int64_t vouched_for = std::numeric_limits<int64_t>::max();
  const auto note = [&](int64_t revision, Time its_time) {
    if (its_time >= time) vouched_for = std::min(vouched_for, revision);
  };
  if (chain.heartbeat) note(chain.heartbeat->revision, chain.heartbeat->time);
  for (const auto& full : chain.objects.fulls) {
    if (full.time <= time) goal.revision = std::max(goal.revision, full.revision);
    note(full.highest_revision, full.time);
  }
  int64_t furthest = goal.revision;
  QUORATE_TRY(archive.deltas_where(chain, [&](const backup::DeltaObject& delta) {
    if (delta.last_time <= time) goal.revision = std::max(goal.revision, delta.last_revision);
    if (delta.first_time <= time) furthest = std::max(furthest, delta.last_revision);
    note(delta.last_revision, delta.last_time);
    return false;
  }));
  const auto around = archive.deltas_where(chain, [&](const backup::DeltaObject& delta) {
    return delta.last_revision > goal.revision && delta.first_revision <= furthest + 1;
  });
  QUORATE_TRY(around);

  // It ends where the next revision is seen to be later.
  backup::Delta buffer;
  for (const auto& delta : *around) {
    if (delta.first_revision > goal.revision + 1 || delta.last_revision <= goal.revision) continue;
    if (delta.first_time > time) return goal;
    int64_t reached = goal.revision;
    bool has_later = false;
    const Status read = archive.read_delta(chain.format, delta, buffer, [&](const merge::Change& change) -> Status {
      if (has_later || change.entry.mod_revision <= reached) return {};
      has_later = change.time > time;
      if (!has_later) reached = change.entry.mod_revision;
      return {};
    });
    if (!read) {
      if (!is_flaw(read.error())) return read.error();
      goal.flaws.push_back(read.error());
      continue;
    }
    goal.revision = reached;
    if (has_later) return goal;
  }
  goal.is_certain = vouched_for <= goal.revision;
  return goal;
}

}  // namespace

Result<const Chain*> choose_chain(const Archive& archive, const api::Moment& moment, const std::string& history,
                                  std::vector<std::string>& warnings) {
  const std::string operation = "restore to " + describe_moment(moment);
  const auto has_full = [](const Chain& chain) { return !chain.objects.fulls.empty(); };
  if (std::ranges::none_of(archive.chains(), has_full)) {
    std::vector<std::string> files = archive.possible_snapshots();
    if (files.empty()) return Error{Code::NoBackup, operation, "the store holds no full snapshot"};
    constexpr size_t kMostListed = 10;
    const std::string more = files.size() > kMostListed ? format(", and {} more", files.size() - kMostListed) : "";
    files.resize(std::min(files.size(), kMostListed));
    return Error{Code::NoBackup, operation,
                 format("the store holds no backup of Quorate's or etcd-druid's. If one of its files is a snapshot, "
                        "add its name to the URL. The newest first: {}{}",
                        join(files), more)};
  }
  std::vector<const Chain*> usable;
  const Chain* newest = nullptr;
  for (const Chain& chain : archive.chains()) {
    if (!history.empty() && chain.objects.cluster_id != history) continue;
    newest = &chain;
    if (has_full(chain)) usable.push_back(&chain);
  }
  if (usable.empty()) {
    return Error{Code::OutsideWindow, operation,
                 format("the store holds no full snapshot of the history {}, only of others. If quorate backups list "
                        "shows this cluster's among them, run quorate restore",
                        history)};
  }

  const auto found = std::find_if(usable.rbegin(), usable.rend(), [&](const Chain* c) { return covers(*c, moment); });
  if (found == usable.rend()) {
    return Error{Code::OutsideWindow, operation,
                 format("it is outside the backup's window, which is {}. The nearest is {}", describe_windows(usable),
                        describe_nearest(usable, moment))};
  }
  if (moment == api::Moment() && *found != newest) {
    warnings.push_back(format("the newest history, {}, has no full snapshot, so this is the end of an older one",
                              newest->objects.cluster_id));
  }
  return *found;
}

Result<Goal> find_goal(const Archive& archive, const Chain& chain, const api::Moment& moment) {
  if (moment.to_revision) return Goal{.revision = *moment.to_revision};
  if (moment.to_time) return find_time(archive, chain, *moment.to_time);
  return Goal{.revision = chain.end().revision};
}

std::string describe_moment(const api::Moment& moment) {
  if (moment.to_revision) return format("revision {}", *moment.to_revision);
  return moment.to_time ? format_exact_time(*moment.to_time) : "the latest moment";
}

}  // namespace quorate::restore
