#include <algorithm>
#include <filesystem>

#include "backup/format/catalog.h"
#include "backup/format/envelope.h"
#include "backup/maintenance/local_file.h"
#include "backup/maintenance/maintenance.h"
#include "backup/restore/inspect.h"
#include "lib/base/format.h"

namespace quorate::maintenance {
namespace {

Result<backup::History> newest_history(stores::Store& store) {
  auto catalog = backup::read_outline(store);
  QUORATE_TRY(catalog);
  std::erase_if(catalog->histories, [](const backup::History& history) { return history.fulls.empty(); });
  if (catalog->histories.empty()) return Error{Code::NoBackup, "", "the store holds no full snapshot"};
  return std::move(catalog->histories.back());
}

// Tells what the store holds instead, if it is a backup of another kind.
Error explain(const Error& error, const api::StoreAccess& access, const Work& work) {
  if (error.code != Code::NoBackup && error.code != Code::StoreMissing) return error;
  const auto histories = restore::describe(access, work.scratch, restore::Detail::Outline, work.stop);
  if (!histories || histories->empty() || histories->back().format == restore::Format::Quorate) return error;
  return {Code::NotOwnFormat, "", "only Quorate's own chains can be compacted, and " + access.url + " holds none"};
}

Result<std::unique_ptr<Sink>> upload(const std::string& file, stores::Store& store, const std::string& key,
                                     const api::StoreAccess& access, const Work& work) {
  const auto keyring = backup::parse_keyring(access.keys);
  QUORATE_TRY(keyring);
  const auto source = open_file(file);
  QUORATE_TRY(source);
  auto sink = backup::create_object(store, key, *keyring);
  QUORATE_TRY(sink);
  std::error_code unknown;
  const auto total = static_cast<int64_t>(std::filesystem::file_size(file, unknown));
  int64_t done = 0;
  QUORATE_TRY(pour(**source, **sink, [&](int64_t bytes) {
    work.tell("storing the new full snapshot", done += bytes, total);
    return work.go_on();
  }));
  return sink;
}

}  // namespace

Result<api::JobReport> compact(const api::StoreAccess& access, const Work& work) {
  const auto store = stores::open_store(access.url, access.settings, work.stop);
  QUORATE_TRY(store);
  const auto before = newest_history(**store);
  if (!before) return explain(before.error(), access, work);

  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  const std::string file = *folder / "snapshot.db";
  const auto merged = restore::build_snapshot(
      access, {.history = before->cluster_id, .keeps_revision = true, .progress = work.progress, .stop = work.stop},
      file);
  QUORATE_TRY(merged);

  // Users and roles come from a full alone. One that the cluster has stored meanwhile may have newer ones, which a
  // merge of an older full must not supersede.
  const auto is_overtaken = [&](const Result<backup::History>& now) {
    return now->folder() != before->folder() || std::ranges::any_of(now->fulls, [&](const backup::FullObject& full) {
             return std::ranges::count(before->fulls, full.key, &backup::FullObject::key) == 0;
           });
  };
  const auto overtaken = [&] { return report_of(*merged, "nothing to compact: a new full snapshot has just come"); };
  const auto history = newest_history(**store);
  QUORATE_TRY(history);
  const auto base = std::ranges::find(history->fulls, merged->full, &backup::FullObject::key);
  if (is_overtaken(history) || base == history->fulls.end()) return overtaken();
  int64_t deltas = 0;
  // When the revision was made, as nearly as names tell.
  Time made = merged->time.value_or(wall_clock());
  QUORATE_TRY(backup::visit_deltas(**store, *history, [&](const backup::DeltaObject& delta) {
    if (delta.last_revision > base->revision && delta.first_revision <= merged->revision) ++deltas;
    if (delta.last_revision == merged->revision) made = delta.last_time;
    return Status();
  }));
  if (deltas == 0) {
    return report_of(*merged, format("nothing to compact: a full snapshot holds revision {}", merged->revision));
  }

  const backup::FullObject full{merged->revision, merged->revision, std::max(base->time, made)};
  const auto sink = upload(file, **store, backup::key_of(*history, full), access, work);
  QUORATE_TRY(sink);
  const auto after = newest_history(**store);
  QUORATE_TRY(after);
  if (is_overtaken(after)) return overtaken();
  QUORATE_TRY((*sink)->finish());
  return report_of(*merged, format("compacted {} into a full snapshot of {} with {}", count_of(deltas, "delta"),
                                   describe_point(*merged), count_of(merged->keys, "key")));
}

}  // namespace quorate::maintenance
