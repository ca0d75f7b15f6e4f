#include "backup/restore/inspect.h"

#include <algorithm>
#include <limits>

#include "backup/restore/goal.h"
#include "backup/restore/meter.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

History describe_chain(const Chain& chain, const std::vector<backup::DeltaObject>& deltas) {
  History history{chain.format, chain.objects.cluster_id, {}, chain.heartbeat, chain.windows()};
  history.pieces.reserve(chain.objects.fulls.size() + deltas.size());
  for (const auto& full : chain.objects.fulls) {
    history.pieces.push_back({full.key, true, 0, full.revision, full.time, full.size});
  }
  for (const auto& delta : deltas) {
    history.pieces.push_back(
        {delta.key, false, delta.first_revision, delta.last_revision, delta.last_time, delta.size});
  }
  std::ranges::sort(history.pieces, {}, [](const Piece& piece) { return std::pair(piece.last_revision, piece.time); });
  return history;
}

Result<History> describe_plain(const Archive& archive, const std::string& scratch, const std::stop_token& stop) {
  const std::string& key = *archive.plain_snapshot();
  const Options options{.stop = stop};
  Meter meter(options, "");
  const auto snapshot = archive.load_full(Format::Snapshot, key, scratch, meter.pulse(), meter.pulse());
  if (!snapshot) return is_flaw(snapshot.error()) ? as_refusal(snapshot.error()) : snapshot.error();
  const Piece piece{key, true, 0, snapshot->revision(), Time(), snapshot->database().file().size()};
  const Window window{{.revision = std::max<int64_t>(snapshot->compaction(), 1)}, {.revision = snapshot->revision()}};
  return History{.format = Format::Snapshot, .pieces = {piece}, .windows = {window}};
}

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

Result<merge::Snapshot> open_built(const std::string& path) {
  auto file = merge::File::open(path);
  QUORATE_TRY(file);
  auto snapshot = merge::Snapshot::open(std::move(*file));
  if (!snapshot) return Error{Code::FileError, "read " + path, snapshot.error().cause};
  return snapshot;
}

}  // namespace

Result<std::vector<History>> describe(const api::StoreAccess& from, const std::string& scratch, Detail detail,
                                      const std::stop_token& stop) {
  const auto archive = Archive::open(from, stop);
  QUORATE_TRY(archive);
  if (archive->plain_snapshot()) {
    const auto history = describe_plain(*archive, scratch, stop);
    QUORATE_TRY(history);
    return std::vector{*history};
  }
  std::vector<History> histories;
  for (const Chain& chain : archive->chains()) {
    const auto deltas = detail == Detail::Outline ? chain.objects.deltas
                                                  : archive->deltas_where(chain, [](const auto&) { return true; });
    QUORATE_TRY(deltas);
    histories.push_back(describe_chain(chain, *deltas));
  }
  return histories;
}

Result<std::vector<std::string>> visit_changes(const api::StoreAccess& from, const Span& span,
                                               const merge::ChangeVisitor& visit, const std::stop_token& stop) {
  const auto archive = Archive::open(from, stop);
  QUORATE_TRY(archive);
  if (archive->plain_snapshot()) return std::vector<std::string>{"a plain snapshot has no deltas"};
  std::vector<std::string> warnings;
  const auto chosen = choose_chain(*archive, {}, span.history, warnings);
  if (!chosen) return Error{chosen.error().code, "read the changes", chosen.error().cause};
  const Chain& chain = **chosen;

  const Bounds bounds(span);
  int64_t reached = std::max(bounds.first_revision, chain.objects.fulls.front().revision + 1) - 1;
  if (!chain.objects.deltas.empty()) {
    reached = std::min(reached, std::max(bounds.first_revision, chain.objects.deltas.front().first_revision) - 1);
  }
  const auto note_gap_before = [&](int64_t revision) {
    const int64_t last = std::min(revision - 1, bounds.last_revision);
    if (last > reached) warnings.push_back(format("no readable delta holds revisions {} to {}", reached + 1, last));
  };

  const auto deltas = archive->deltas_where(chain, [&](const auto& it) { return it.last_revision > reached; });
  QUORATE_TRY(deltas);
  backup::Delta buffer;
  for (const backup::DeltaObject& delta : *deltas) {
    if (delta.last_time < bounds.first_time) reached = std::max(reached, delta.last_revision);
    if (delta.last_revision <= reached) continue;
    if (delta.first_revision > bounds.last_revision || delta.first_time > bounds.last_time) {
      note_gap_before(delta.first_revision);
      return warnings;
    }
    // Only Quorate's are checked before their first change is visited.
    Status read = chain.format == Format::Quorate
                      ? Status()
                      : archive->read_delta(chain.format, delta, buffer, [](const merge::Change&) { return Status(); });
    Status visited;
    bool is_past_span = false;
    if (read) {
      read = archive->read_delta(chain.format, delta, buffer, [&](const merge::Change& change) {
        is_past_span = is_past_span || change.time > bounds.last_time;
        if (change.entry.mod_revision > reached && bounds.holds(change)) visited = visit(change);
        return visited;
      });
    }
    QUORATE_TRY(visited);
    if (!read) {
      if (!is_flaw(read.error()) || read.failed_with(Code::WrongKey)) return read.error();
      warnings.push_back(read.error().message());
      continue;
    }
    note_gap_before(delta.first_revision);
    reached = delta.last_revision;
    if (is_past_span) return warnings;
  }
  note_gap_before(chain.end().revision + 1);
  return warnings;
}

Status visit_keys(const std::string& snapshot, const merge::KeyVisitor& visit) {
  const auto built = open_built(snapshot);
  QUORATE_TRY(built);
  return built->visit_rows([&](const merge::Snapshot::Row& row) { return visit(row.entry); });
}

Result<std::vector<merge::Lease>> read_leases(const std::string& snapshot) {
  const auto built = open_built(snapshot);
  QUORATE_TRY(built);
  return built->leases();
}

}  // namespace quorate::restore
