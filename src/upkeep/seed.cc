#include "upkeep/seed.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "backup/heartbeat.h"
#include "base/files.h"
#include "base/format.h"
#include "net/deadline.h"
#include "restore/inspect.h"
#include "upkeep/data_directory.h"
#include "upkeep/salvage.h"

namespace quorate::upkeep {
namespace {

namespace fs = std::filesystem;

// Written last, so the database is newer only if etcd has run since.
constexpr std::string_view kSeedMark = "member/seeded";

// A snapshot that is ready to become the data directory.
struct Candidate {
  std::string file;
  restore::Outcome outcome;
  std::string shortfall;
};

Result<Candidate> build(const api::StoreAccess& from, const restore::Options& options, std::string file,
                        const Site& site) {
  auto outcome = restore::build_snapshot(from, options, file);
  QUORATE_TRY(outcome);
  if (const Status fits = site.etcd.can_run(outcome->cluster_version); !fits) {
    if (site.on_wrong_version) site.on_wrong_version(outcome->cluster_version);
    return fits.error();
  }
  return Candidate{std::move(file), *std::move(outcome)};
}

restore::Options options_for(const api::Errand& errand, const Work& work, int64_t also_known) {
  return {.keeps_revision = errand.keeps_revision,
          .highest_revision = std::max(errand.highest_revision, also_known),
          .progress = work.progress,
          .stop = work.stop};
}

Result<Candidate> build_backup(const api::Errand& errand, const Site& site, const Work& work, int64_t also_known) {
  restore::Options options = options_for(errand, work, also_known);
  options.moment = errand.moment;
  options.history = errand.history;
  return build(*errand.store, options, work.scratch + "/backup.db", site);
}

Result<Candidate> build_salvage(const api::Errand& errand, const Site& site, const Work& work, int64_t also_known) {
  const std::string directory = site.volume + "/" + site.present_directory;
  const auto merge = [&](const Salvage& salvaged) {
    restore::Options options = options_for(errand, work, also_known);
    options.moment.to_revision = salvaged.revision;
    auto candidate = build({.url = "file://" + salvaged.file}, options, work.scratch + "/salvage.db", site);
    if (candidate) candidate->shortfall = salvaged.shortfall;
    return candidate;
  };
  const auto salvaged = salvage(directory, site.etcd, work);
  QUORATE_TRY(salvaged);
  auto candidate = merge(*salvaged);
  if (!salvaged->shortfall.empty()) return candidate;
  discard(salvaged->file);
  return candidate ? candidate : merge(bare_database(directory, candidate.error()));
}

// How far the backup goes, as the names of its objects tell.
struct Reach {
  int64_t revision = 0;
  bool may_go_further = false;  // a full can be newer than its name
};

Result<Reach> survey(const api::Errand& errand, const Site& site, const Work& work) {
  if (!errand.store) return Error{"NoBackup", "", "none is configured"};
  work.tell("listing the backups");
  std::stop_source patience;
  const std::jthread timer([&](const std::stop_token& done) {
    if (net::sleep_for(site.store_patience, done)) patience.request_stop();
  });
  const std::stop_callback relay(work.stop, [&] { patience.request_stop(); });
  const auto histories = restore::describe(*errand.store, work.scratch, patience.get_token());
  if (!histories && patience.stop_requested()) {
    return Error{"StoreUnreachable", "", "the store gave no answer within " + format_duration(site.store_patience)};
  }
  QUORATE_TRY(histories);

  Reach reach;
  for (const restore::History& history : *histories) {
    if (history.pieces.empty() || (!errand.history.empty() && history.id != errand.history)) continue;
    const auto newest = std::ranges::max_element(history.pieces, {}, &restore::Piece::time);
    reach.revision = std::max(
        {reach.revision, history.pieces.back().last_revision, history.heartbeat ? history.heartbeat->revision : 0});
    reach.may_go_further |= newest->full;
  }
  if (reach.revision == 0 && !reach.may_go_further)
    return Error{"NoBackup", "", "the store holds none of this cluster"};
  return reach;
}

std::string salvage_words(const Candidate& salvaged) {
  std::string words = format("the member's own data at revision {}", salvaged.outcome.revision);
  if (salvaged.shortfall.empty()) return words;
  return words + format(", from its database alone, since its log could not be replayed ({})", salvaged.shortfall);
}

struct Choice {
  std::string file;
  api::ErrandReport report;
};

Result<Choice> choose_backup(const api::Errand& errand, const Site& site, const Work& work) {
  const auto backup = build_backup(errand, site, work, 0);
  QUORATE_TRY(backup);
  const restore::Outcome& outcome = backup->outcome;
  return Choice{backup->file, report_of(outcome, format("restored {} from the backup: {}", describe_point(outcome),
                                                        count_of(outcome.keys, "key")))};
}

Result<Choice> choose_freshest(const api::Errand& errand, const Site& site, const Work& work) {
  const auto reach = survey(errand, site, work);
  const auto salvaged = build_salvage(errand, site, work, reach ? reach->revision : 0);
  const int64_t own_revision = salvaged ? salvaged->outcome.revision : 0;
  const auto take_salvage = [&](const std::string& about_backup) {
    api::ErrandReport report =
        report_of(salvaged->outcome, format("took {}; {}", salvage_words(*salvaged), about_backup));
    report.from_backup = false;
    report.time.reset();
    return Choice{salvaged->file, std::move(report)};
  };
  const auto ends_at = [](int64_t revision) { return format("the backup ends at revision {}", revision); };
  if (salvaged && reach && reach->revision <= own_revision && !reach->may_go_further) {
    return take_salvage(ends_at(reach->revision));
  }

  const auto backup = reach ? build_backup(errand, site, work, own_revision) : reach.error();
  QUORATE_TRY(work.go_on());
  if (!backup && !salvaged) {
    return Error{"NothingToRecover", "",
                 format("neither the member's own data ({}) nor the backup ({}) can be used",
                        salvaged.error().message(), backup.error().message())};
  }
  if (backup.failed_with("NoBackup")) return take_salvage("there is no backup: " + backup.error().cause);
  if (!backup) return take_salvage("the backup could not be used: " + backup.error().message());
  if (salvaged && backup->outcome.revision <= own_revision) {
    discard(backup->file);
    return take_salvage(ends_at(backup->outcome.revision));
  }
  if (salvaged) discard(salvaged->file);
  const std::string about_salvage = salvaged ? "it is newer than " + salvage_words(*salvaged)
                                             : "the member's own data could not be used: " + salvaged.error().message();
  return Choice{backup->file, report_of(backup->outcome, format("took the backup at {}; {}",
                                                                describe_point(backup->outcome), about_salvage))};
}

// Whether the store holds any object of a backup. Fails if another cluster writes to it.
Result<bool> claim_store(const api::Errand& errand, const Work& work) {
  work.tell("looking for another cluster that writes to the store");
  const auto store = stores::open_store(errand.store->url, errand.store->settings, work.stop);
  QUORATE_TRY(store);
  const auto catalog = backup::read_catalog(**store);
  QUORATE_TRY(catalog);
  const auto writer = backup::find_live_writer(**store, catalog->histories, errand.owner_uid, wall_clock(), work.stop);
  QUORATE_TRY(writer);
  if (*writer) {
    return Error{"StoreInUse", "",
                 format("another cluster, {}, is writing its backups to {}: give this one a URL of its own",
                        (*writer)->owner, errand.store->url)};
  }
  if (!catalog->histories.empty()) return true;
  const auto others = restore::describe(*errand.store, work.scratch, work.stop);
  QUORATE_TRY(others);
  return !others->empty();
}

bool is_free(const fs::path& directory) {
  std::error_code error;
  if (fs::status(directory, error).type() == fs::file_type::not_found) return true;
  if (!fs::is_directory(directory, error)) return false;
  if (fs::is_empty(directory, error)) return true;
  const auto seeded = fs::last_write_time(directory / kSeedMark, error);
  return !error && fs::last_write_time(directory / "member/snap/db", error) <= seeded && !error;
}

Status plant(const std::string& snapshot, const api::Errand& errand, const Site& site, const Work& work) {
  const fs::path draft = work.scratch + "/data";
  const fs::path target = fs::path(site.volume) / errand.data_directory;
  const restore::Identity identity{errand.etcd_name, errand.peer_url, errand.cluster_token};
  QUORATE_TRY(make_data_directory(snapshot, identity, site.etcd, draft, work));
  QUORATE_TRY(write_file_durably(draft / kSeedMark, errand.request + '\n'));

  std::error_code error;
  // A rename, so that a kill leaves no half of it.
  if (fs::exists(target, error)) fs::rename(target, work.scratch + "/earlier", error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (!error) fs::rename(draft, target, error);
  const Descriptor parent(open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!error && fsync(parent.number()) != 0) error.assign(errno, std::generic_category());
  if (error) return Error{"FileError", "create " + target.string(), error.message()};
  return {};
}

}  // namespace

Result<api::ErrandReport> seed(const api::Errand& errand, const Site& site, const Work& work) {
  const std::string target = site.volume + "/" + errand.data_directory;
  if (!is_free(target)) return Error{"DirectoryInUse", "", target + " already holds data, which was left as it is"};
  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  const Work inside{folder->path(), work.progress, work.stop};

  if (errand.claims_store && !errand.salvages) {
    const auto holds_backups = claim_store(errand, inside);
    QUORATE_TRY(holds_backups);
    if (!*holds_backups) {
      return api::ErrandReport{.state = api::ErrandReport::State::FoundNothing,
                               .message = errand.store->url + " holds no backup"};
    }
  }
  const auto choice = errand.salvages ? choose_freshest(errand, site, inside) : choose_backup(errand, site, inside);
  QUORATE_TRY(choice);
  QUORATE_TRY(plant(choice->file, errand, site, inside));
  return choice->report;
}

}  // namespace quorate::upkeep
