#include <algorithm>
#include <filesystem>
#include <thread>

#include "backup/format/catalog.h"
#include "backup/maintenance/data_directory.h"
#include "backup/maintenance/digest.h"
#include "backup/maintenance/maintenance.h"
#include "backup/maintenance/scratch_etcd.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

Error failed(std::string cause) { return {Code::VerificationFailed, "", std::move(cause)}; }

// etcd and etcdutl fail in many ways on a full disk, and none of them says anything of the backup.
Status unless_disk_is_full(const Status& outcome, const Work& work) {
  if (outcome || outcome.failed_with(Code::Cancelled)) return outcome;
  const std::string& cause = outcome.error().cause;
  std::error_code unknown;
  const bool is_full = cause.find("no space left") != std::string::npos ||
                       cause.find("disk quota") != std::string::npos ||
                       std::cmp_less(std::filesystem::space(work.scratch, unknown).available, api::kMebibyte);
  if (!is_full) return outcome;
  return Error{Code::FileError, "",
               format("{} is full. It needs room for twice the database, and 128Mi more for etcd's log", work.scratch)};
}

Status check_with_etcd(const ScratchEtcd::Options& options, const restore::Outcome& merged, const Work& work) {
  work.tell("starting etcd");
  const auto etcd = ScratchEtcd::start(options, work);
  if (etcd.failed_with(Code::EtcdFailed)) return failed("the restored data did not boot: " + etcd.error().cause);
  QUORATE_TRY(etcd);

  // On a slow machine a lease may have expired already, which only adds revisions.
  const int64_t revision = (*etcd)->first_status().revision;
  if (revision < merged.served_revision || (revision > merged.served_revision && merged.leases == 0)) {
    return failed(format("etcd serves revision {}, and not {}", revision, merged.served_revision));
  }
  work.tell("counting the keys");
  const auto counted = (*etcd)->client().count_keys(merged.served_revision, 5min);
  QUORATE_TRY(work.go_on());
  if (!counted) return failed((*etcd)->explain(counted.error()).message());
  if (*counted != merged.keys)
    return failed(format("etcd holds {}, and not {}", count_of(*counted, "key"), merged.keys));
  return {};
}

// What etcd itself gave in a full snapshot.
struct Sample {
  restore::Options options;  // which lead to the full's revision
  std::string digest;
};

// Nothing if the restore began with a plain snapshot, which no chain leads up to.
Result<std::optional<Sample>> sample_full(const api::StoreAccess& access, const restore::Outcome& merged,
                                          const Work& work) {
  const auto histories = restore::describe(access, work.scratch, restore::Detail::Outline, work.stop);
  QUORATE_TRY(histories);
  for (const restore::History& history : *histories) {
    const auto full = std::ranges::find(history.pieces, merged.full, &restore::Piece::key);
    if (full == history.pieces.end() || history.format == restore::Format::Snapshot) continue;
    const restore::Options options{.moment = {.to_revision = full->last_revision}, .history = history.id};
    auto digest = digest_at(access, options, work);
    QUORATE_TRY(digest);
    return std::optional(Sample{options, *std::move(digest)});
  }
  return std::optional<Sample>();
}

// Shows whether the chain that leads up to the full has the right values. Returns the revision at which they were
// compared; nothing if no whole chain leads there.
Result<std::optional<int64_t>> compare_with_source(const api::StoreAccess& access, const std::string& full,
                                                   std::optional<Sample> sample, const Work& work) {
  if (!sample) return std::optional<int64_t>();
  sample->options.without_full = full;
  const auto replayed = digest_at(access, sample->options, work);
  if (replayed.failed_with(Code::BrokenChain) || replayed.failed_with(Code::OutsideWindow) ||
      replayed.failed_with(Code::WrongKey))
    return std::optional<int64_t>();
  QUORATE_TRY(replayed);
  const std::optional<int64_t> revision = sample->options.moment.to_revision;
  if (*replayed == sample->digest) return revision;
  return failed(
      format("at revision {}, the earlier objects restore other values than etcd gave in {}", *revision, full));
}

Status record(const api::StoreAccess& access, const restore::Outcome& merged, Duration took, const Work& work) {
  // Quorate writes nothing among the backups of others.
  if (!merged.full.starts_with(backup::kRoot)) return {};
  const auto store = stores::open_store(access.url, access.settings, work.stop);
  QUORATE_TRY(store);
  const auto catalog = backup::read_outline(**store);
  QUORATE_TRY(catalog);
  for (const backup::History& history : catalog->histories) {
    const auto full = std::ranges::find(history.fulls, merged.full, &backup::FullObject::key);
    if (full == history.fulls.end()) continue;
    return backup::record_verification(**store, history, {wall_clock(), *full, merged.revision, took});
  }
  return Error{Code::NotFound, "", merged.full + " has been removed meanwhile"};
}

}  // namespace

Result<api::JobReport> verify(const api::StoreAccess& store, const EtcdProgram& etcd, const Work& work) {
  const auto began = net::Clock::now();
  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  // With the bump, as a real restore would be.
  auto merged = restore::build_snapshot(store, {.progress = work.progress, .stop = work.stop, .is_bare = true},
                                        *folder / "snapshot.db");
  QUORATE_TRY(merged);
  QUORATE_TRY(etcd.can_run(merged->cluster_version));
  QUORATE_TRY(
      unless_disk_is_full(make_data_directory(*folder / "snapshot.db", {}, etcd, *folder / "data", work), work));
  // etcd's start keeps only one processor busy. The replay waits, since it may need all the room.
  Result<std::optional<Sample>> sample = std::optional<Sample>();
  std::jthread sampling([&](const std::stop_token& stop) {
    sample = sample_full(store, *merged, {.scratch = folder->path(), .stop = stop});
  });
  const std::stop_callback pass_on(work.stop, [stop = sampling.get_stop_source()]() mutable { stop.request_stop(); });
  QUORATE_TRY(unless_disk_is_full(check_with_etcd({etcd, *folder / "data"}, *merged, work), work));

  const auto took = std::chrono::ceil<Duration>(net::Clock::now() - began);
  discard(*folder / "data");
  sampling.join();
  auto compared = sample ? compare_with_source(store, merged->full, *sample, work) : sample.error();
  if (!compared && !compared.failed_with(Code::VerificationFailed)) {
    QUORATE_TRY(work.go_on());
    merged->warnings.push_back("its values were not compared with etcd's: " + compared.error().message());
    compared = std::optional<int64_t>();
  }
  QUORATE_TRY(compared);
  if (const Status recorded = record(store, *merged, took, work); !recorded) {
    QUORATE_TRY(work.go_on());
    merged->warnings.push_back("the store has no record of this verification: " + recorded.error().message());
  }
  api::JobReport report =
      report_of(*merged, format("verified {}: etcd {} served its {} after {}{}", describe_point(*merged), etcd.version,
                                count_of(merged->keys, "key"), format_duration(took),
                                *compared ? format(", and the values at revision {} are etcd's", **compared) : ""));
  report.took = took;
  return report;
}

}  // namespace quorate::maintenance
