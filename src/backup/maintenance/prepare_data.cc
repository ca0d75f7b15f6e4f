#include "backup/maintenance/prepare_data.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "agent/protocol/accounts.h"
#include "backup/format/heartbeat.h"
#include "backup/maintenance/data_directory.h"
#include "backup/maintenance/digest.h"
#include "backup/maintenance/follower.h"
#include "backup/maintenance/mirror.h"
#include "backup/maintenance/patience.h"
#include "backup/maintenance/salvage.h"
#include "backup/maintenance/scratch_etcd.h"
#include "backup/restore/inspect.h"
#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;

// Written last, so the database is newer only if etcd has run since.
constexpr std::string_view kPreparedMark = "member/seeded";

// A snapshot that is ready to become the data directory.
struct Candidate {
  std::string file;
  restore::Outcome outcome;
  Salvage source;  // if it is the member's own data
};

Result<Candidate> build(const api::StoreAccess& from, restore::Options options, std::string file, const Site& site) {
  options.is_bare = true;
  auto outcome = restore::build_snapshot(from, options, file);
  QUORATE_TRY(outcome);
  if (const Status fits = site.etcd.can_run(outcome->cluster_version); !fits) {
    if (site.on_wrong_version) site.on_wrong_version(outcome->cluster_version);
    return fits.error();
  }
  return Candidate{std::move(file), *std::move(outcome)};
}

restore::Options options_for(const api::Job& job, const Work& work, int64_t also_known) {
  return {.keeps_revision = job.keeps_revision,
          .highest_revision = std::max(job.highest_revision, also_known),
          .progress = work.progress,
          .stop = work.stop};
}

Result<Candidate> build_backup(const api::Job& job, const Site& site, const Work& work, int64_t also_known) {
  restore::Options options = options_for(job, work, also_known);
  options.moment = job.moment;
  options.history = job.history;
  if (job.converts_backup) options.minor = site.etcd.series.text();
  return build(*job.store, options, work.scratch + "/backup.db", site);
}

Result<Candidate> build_salvage(const api::Job& job, const Site& site, const Work& work, int64_t also_known) {
  const std::string directory = site.volume + "/" + site.present_directory;
  const auto merge = [&](const Salvage& salvaged) {
    restore::Options options = options_for(job, work, also_known);
    options.moment.to_revision = salvaged.revision;
    auto candidate = build({.url = "file://" + salvaged.file}, options, work.scratch + "/salvage.db", site);
    if (candidate) candidate->source = salvaged;
    return candidate;
  };
  const auto salvaged = salvage(directory, site.etcd, work);
  QUORATE_TRY(salvaged);
  auto candidate = merge(*salvaged);
  if (salvaged->shortfall) return candidate;
  // It is still needed to compare entries that were not committed with the backup.
  if (!candidate || salvaged->log.uncommitted == 0) discard(salvaged->file);
  return candidate ? candidate : merge(bare_database(directory, candidate.error()));
}

// How far the backup goes, as the names of its objects tell.
struct Reach {
  int64_t revision = 0;
  bool may_go_further = false;  // a full can be newer than its name
};

Result<Reach> survey(const api::Job& job, const Site& site, const Work& work) {
  if (!job.store) return Error{Code::NoBackup, "", "none is configured"};
  work.tell("listing the backups");
  const auto histories = ask_store_within(site.store_patience, work.stop, [&](const std::stop_token& stop) {
    return restore::describe(*job.store, work.scratch, restore::Detail::Outline, stop);
  });
  QUORATE_TRY(histories);

  const auto own = std::ranges::find(*histories, job.history, &restore::History::id);
  if (job.needs_every_copy && own != histories->end() &&
      std::any_of(own + 1, histories->end(), [](const restore::History& it) { return !it.pieces.empty(); })) {
    return Error{
        Code::NewerHistory, "",
        format("the member has data of the etcd cluster {}, and the store has a backup of a later one", job.history)};
  }

  Reach reach;
  for (const restore::History& history : *histories) {
    if (history.pieces.empty() || (!job.history.empty() && history.id != job.history)) continue;
    const auto newest = std::ranges::max_element(history.pieces, {}, &restore::Piece::time);
    reach.revision = std::max(
        {reach.revision, history.pieces.back().last_revision, history.heartbeat ? history.heartbeat->revision : 0});
    reach.may_go_further |= newest->full;
  }
  if (reach.revision > 0 || reach.may_go_further) return reach;
  // An epoch that ended before the operator saw it serve has a history that nobody can name.
  const bool has_others = std::ranges::any_of(*histories, [](const auto& it) { return !it.pieces.empty(); });
  return Error{Code::NoBackup, "",
               format("the store holds none of this cluster{}",
                      has_others ? "'s known history, but another that quorate backups list shows" : "")};
}

std::string salvage_words(const Candidate& salvaged) {
  std::string words = format("the member's own data at revision {}", salvaged.outcome.revision);
  if (!salvaged.source.shortfall) return words;
  return words + format(", from its database alone, since its log could not be replayed ({})",
                        salvaged.source.shortfall->message());
}

struct Choice {
  std::string file;
  api::JobReport report;
  restore::Outcome outcome;
};

Result<Choice> choose_backup(const api::Job& job, const Site& site, const Work& work) {
  const auto backup = build_backup(job, site, work, 0);
  QUORATE_TRY(backup);
  const restore::Outcome& outcome = backup->outcome;
  return Choice{backup->file,
                report_of(outcome, format("restored {} from the backup: {}", describe_point(outcome),
                                          count_of(outcome.keys, "key"))),
                outcome};
}

// A leader that was cut off goes on logging writes that are never committed, at the same revisions as those that its
// successor acknowledges.
bool continues_backup(const Candidate& salvaged, const Candidate& backup, const Work& work) {
  const int64_t revision = backup.outcome.revision;
  if (revision > salvaged.outcome.revision) return false;
  if (revision <= salvaged.outcome.revision - salvaged.source.log.uncommitted) return true;
  const auto own = digest_at({.url = "file://" + salvaged.source.file}, {.moment = {.to_revision = revision}}, work);
  const auto stored = digest_of_snapshot(backup.file);
  return own && stored && *own == *stored;
}

Result<Choice> choose_freshest(const api::Job& job, const Site& site, const Work& work) {
  const auto reach = survey(job, site, work);
  if (job.needs_every_copy && !reach.failed_with(Code::NoBackup)) QUORATE_TRY(reach);
  const auto salvaged = build_salvage(job, site, work, reach ? reach->revision : 0);
  // Unlike damage, a lack of room or an etcd that is too old says nothing against the data.
  const std::optional<Error> lack = salvaged ? salvaged->source.shortfall : salvaged.error();
  if (job.needs_every_copy && lack && (lack->code == Code::FileError || lack->code == Code::WrongVersion)) return *lack;
  const int64_t own_revision = salvaged ? salvaged->outcome.revision : 0;
  const auto take_salvage = [&](const std::string& about_backup) {
    api::JobReport report = report_of(salvaged->outcome, format("took {}; {}", salvage_words(*salvaged), about_backup));
    report.from_backup = false;
    report.time.reset();
    report.term = salvaged->source.log.term;
    return Choice{salvaged->file, std::move(report), salvaged->outcome};
  };
  const auto ends_at = [](int64_t revision) { return format("the backup ends at revision {}", revision); };
  if (salvaged && reach && reach->revision <= own_revision - salvaged->source.log.uncommitted &&
      !reach->may_go_further) {
    return take_salvage(ends_at(reach->revision));
  }

  const auto backup = reach ? build_backup(job, site, work, own_revision) : reach.error();
  QUORATE_TRY(work.go_on());
  if (job.needs_every_copy && !backup.failed_with(Code::NoBackup)) QUORATE_TRY(backup);
  if (!backup && !salvaged) {
    return Error{Code::NothingToRecover, "",
                 format("neither the member's own data ({}) nor the backup ({}) can be used",
                        salvaged.error().message(), backup.error().message())};
  }
  if (backup.failed_with(Code::NoBackup)) return take_salvage("there is no backup: " + backup.error().cause);
  if (!backup) return take_salvage("the backup could not be used: " + backup.error().message());
  if (salvaged && continues_backup(*salvaged, *backup, work)) {
    discard(backup->file);
    return take_salvage(ends_at(backup->outcome.revision));
  }
  if (salvaged) discard(salvaged->file);
  const std::string about_salvage =
      salvaged
          ? (own_revision < backup->outcome.revision ? "it is newer than " : "it has writes that are missing from ") +
                salvage_words(*salvaged)
          : "the member's own data could not be used: " + salvaged.error().message();
  return Choice{
      backup->file,
      report_of(backup->outcome, format("took the backup at {}; {}", describe_point(backup->outcome), about_salvage)),
      backup->outcome};
}

struct Claim {
  std::string why_empty;  // if there is nothing to restore
  int64_t last_epoch = 0;
};

// The one that has ended this history, or an earlier one that no promotion has followed.
Result<std::optional<api::HandoverRecord>> find_handover(const api::StoreAccess& access, const std::string& id,
                                                         const Work& work) {
  const auto keyring = backup::parse_keyring(access.keys);
  QUORATE_TRY(keyring);
  const auto store = stores::open_store(access.url, access.settings, work.stop);
  QUORATE_TRY(store);
  const auto roster = backup::read_roster(**store);
  QUORATE_TRY(roster);
  const auto history = std::find_if(roster->histories.rbegin(), roster->histories.rend(),
                                    [&](const backup::History& it) { return it.cluster_id == id; });
  if (history == roster->histories.rend()) return std::optional<api::HandoverRecord>();
  const auto heartbeat = backup::heartbeat_of(**store, *history);
  QUORATE_TRY(heartbeat);
  const auto records = backup::read_handovers(**store, *roster, heartbeat->handovers_ended_at, *keyring);
  QUORATE_TRY(records);
  return records->empty() ? std::nullopt : std::optional(records->front());
}

// A cluster that started from such a backup would take writes beside its successor.
Status check_handover(const api::Job& job, const std::string& id, Claim& claim, const Work& work) {
  for (const auto& access : {job.store, job.mirror}) {
    const auto record = access ? find_handover(*access, id, work) : std::optional<api::HandoverRecord>();
    QUORATE_TRY(record);
    if (!*record) continue;
    claim.why_empty = "holds a backup that has been handed over to " + backup::successor_in(**record);
    if (job.may_follow) return {};
    return Error{Code::HandedOver, "",
                 format("{} {}. Set spec.standby to follow that cluster. If it is gone for good, set "
                        "spec.backup.abandonHistory: \"{}\", and spec.bootstrap.fromBackup",
                        access->url, claim.why_empty, id)};
  }
  return {};
}

// Fails if the store is another cluster's.
Result<Claim> claim_store(const api::Job& job, const Work& work) {
  work.tell("looking for another cluster that writes to the store");
  const auto store = stores::open_store(job.store->url, job.store->settings, work.stop);
  QUORATE_TRY(store);
  const auto catalog = backup::read_outline(**store);
  QUORATE_TRY(catalog);
  const std::vector<backup::History>& histories = catalog->histories;
  QUORATE_TRY(backup::check_owner(**store, histories, job.owner, job.take_over_from));
  const auto writer = backup::find_live_writer(**store, histories, job.owner_uid, wall_clock(), work.stop);
  QUORATE_TRY(writer);
  if (*writer) {
    return Error{Code::StoreInUse, "",
                 format("another cluster, {}, is writing its backups to {}: give this one a URL of its own",
                        (*writer)->owner, job.store->url)};
  }
  // A history's number is at least its epoch.
  Claim claim{.last_epoch = histories.empty() ? 0 : histories.back().sequence};
  const auto restorable =
      std::find_if(histories.rbegin(), histories.rend(), [](const auto& it) { return !it.fulls.empty(); });
  if (!histories.empty()) {
    const std::string& id = (restorable != histories.rend() ? *restorable : histories.back()).cluster_id;
    if (id == job.abandoned_history) claim.why_empty = format("holds only the abandoned history {}", id);
    if (restorable != histories.rend() && claim.why_empty.empty()) QUORATE_TRY(check_handover(job, id, claim, work));
    if (restorable != histories.rend() || !claim.why_empty.empty()) return claim;
    return Error{Code::NoBackup, "",
                 format("{} has been written to, but holds no full snapshot. To start without, set "
                        "spec.backup.abandonHistory: \"{}\"",
                        job.store->url, id)};
  }
  const auto others = restore::describe(*job.store, work.scratch, restore::Detail::Outline, work.stop);
  QUORATE_TRY(others);
  if (others->empty() || job.own_format_only) claim.why_empty = "holds no backup of this cluster";
  return claim;
}

// The backup has the users of its time, and clients can connect as soon as the new epoch starts.
Status set_accounts(const api::Accounts& accounts, const std::string& directory, const Site& site, const Work& work) {
  work.tell("setting the users");
  const auto etcd = ScratchEtcd::start({site.etcd, directory}, work);
  QUORATE_TRY(etcd);
  const Status applied = protocol::apply_accounts((*etcd)->client(), accounts);
  return applied ? applied : (*etcd)->explain(applied.error());
}

bool is_free(const fs::path& directory) {
  std::error_code error;
  if (fs::status(directory, error).type() == fs::file_type::not_found) return true;
  if (!fs::is_directory(directory, error)) return false;
  if (fs::is_empty(directory, error)) return true;
  const auto begins_epoch = fs::last_write_time(directory / kPreparedMark, error);
  return !error && fs::last_write_time(directory / "member/snap/db", error) <= begins_epoch && !error;
}

}  // namespace

Status put_in_place(const std::string& draft, bool has_users, const api::Job& job, const Site& site, const Work& work) {
  const fs::path target = fs::path(site.volume) / job.data_directory;
  if (job.accounts && (has_users || job.accounts->auth.value_or(false))) {
    QUORATE_TRY(set_accounts(*job.accounts, draft, site, work));
  }
  QUORATE_TRY(write_file_durably(fs::path(draft) / kPreparedMark, job.request + '\n'));

  std::error_code error;
  // A rename, so that a kill leaves no half of it.
  if (fs::exists(target, error)) fs::rename(target, work.scratch + "/earlier", error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (!error) fs::rename(draft, target, error);
  const Descriptor parent(open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!error && fsync(parent.number()) != 0) error.assign(errno, std::generic_category());
  if (error) return Error{Code::FileError, "create " + target.string(), error.message()};
  return {};
}

Result<api::JobReport> prepare_data(const api::Job& given, const Site& site, const Work& work) {
  api::Job job = given;
  const std::string target = site.volume + "/" + job.data_directory;
  if (!is_free(target)) return Error{Code::DirectoryInUse, "", target + " already holds data, which was left as it is"};
  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  const Work inside{folder->path(), work.progress, work.stop};

  const auto about_mirror = choose_store(job, site.store_patience, inside);
  // A person's salvage goes on with no backup at all.
  if (!job.salvages || job.needs_every_copy) QUORATE_TRY(about_mirror);

  const auto claim = job.claims_store && !job.salvages ? claim_store(job, inside) : Claim{};
  QUORATE_TRY(claim);
  if (!claim->why_empty.empty()) {
    return api::JobReport{.state = api::JobReport::State::FoundNothing,
                          .message = job.store->url + " " + claim->why_empty,
                          .last_epoch = claim->last_epoch};
  }
  // It was a standby once.
  discard(site.volume + "/" + kStandbyFolder);
  auto choice = job.salvages ? choose_freshest(job, site, inside) : choose_backup(job, site, inside);
  QUORATE_TRY(choice);
  const std::string draft = *folder / "data";
  QUORATE_TRY(
      make_data_directory(choice->file, {job.etcd_name, job.peer_url, job.cluster_token}, site.etcd, draft, inside));
  QUORATE_TRY(put_in_place(draft, choice->outcome.has_users, job, site, inside));
  if (about_mirror && choice->report.from_backup) choice->report.message += *about_mirror;
  choice->report.last_epoch = claim->last_epoch;
  if (job.claims_store) choice->report.history = choice->outcome.history;
  if (job.store && !job.claims_store && (choice->report.from_backup || job.needs_every_copy)) {
    // Not every source is a store with records, such as a snapshot file.
    const auto record = find_handover(*job.store, job.salvages ? job.history : choice->outcome.history, inside);
    if (record) choice->report.handover = *record;
  }
  return choice->report;
}

}  // namespace quorate::maintenance
