#include "backup/restore/inspect.h"

#include <algorithm>

#include "backup/restore/archive.h"
#include "backup/restore/meter.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

History describe_chain(const Chain& chain, const std::vector<backup::DeltaObject>& deltas) {
  History history{chain.format, chain.objects.cluster_id, {}, chain.heartbeat, chain.windows(), chain.epoch};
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
