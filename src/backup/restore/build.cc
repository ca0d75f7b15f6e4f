#include <algorithm>
#include <filesystem>
#include <set>

#include "backup/restore/goal.h"
#include "backup/restore/meter.h"
#include "backup/restore/pass.h"
#include "backup/restore/restore.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFlawsNamed = 5;

// What every way to a snapshot file needs.
struct Job {
  const Archive& archive;
  const Options& options;
  std::string file;
  std::string scratch;
  merge::KeyVisitor visit;  // if set, it is shown the keys, and there is no file

  [[nodiscard]] Result<merge::Snapshot> load(Format format, const std::string& key) const {
    Meter fetching(options, "fetching the full snapshot");
    Meter checking(options, "checking the full snapshot");
    return archive.load_full(format, key, scratch, fetching.pulse(), checking.pulse());
  }

  [[nodiscard]] Result<std::unique_ptr<merge::Merge>> begin(const merge::Snapshot& base, int64_t target) const {
    auto spool = merge::File::scratch(scratch);
    QUORATE_TRY(spool);
    return std::make_unique<merge::Merge>(base, target, std::move(*spool));
  }

  // Completes an outcome that has its revision.
  Status write(const merge::Snapshot& base, merge::Merge& merge, Outcome& outcome) const {
    if (visit) return std::move(merge).visit_keys(visit, Meter(options, "reading the keys").pulse());
    const int64_t highest = std::max({archive.highest_revision(), base.revision(), options.highest_revision});
    if (highest > merge::kHighestRevision - kBump) {
      return Error{Code::UnknownFormat, "bump the revision", format("{} is beyond any that etcd reaches", highest)};
    }
    outcome.served_revision = options.keeps_revision ? outcome.revision : highest + kBump;
    outcome.cluster_version = options.minor.empty() ? base.cluster_version() : options.minor;
    QUORATE_TRY(base.database().visit("authUsers", [&](const auto& /*user*/) {
      outcome.has_users = true;
      return Status();
    }));

    const std::string draft = file + ".unfinished";
    const auto summary = write_draft(
        draft, merge,
        {outcome.served_revision, options.default_lease_ttl.count(),
         outcome.cluster_version == base.cluster_version() ? "" : outcome.cluster_version, !options.is_bare});
    std::error_code error;
    if (summary) fs::rename(draft, file, error);
    std::error_code ignored;
    fs::remove(draft, ignored);
    QUORATE_TRY(summary);
    if (error) return Error{Code::FileError, "write " + file, error.message()};

    outcome.keys = summary->keys;
    outcome.leases = summary->leases;
    if (summary->leases_with_default_ttl > 0) {
      outcome.warnings.push_back(format("the backup does not tell the TTL of {} of the leases, so theirs is {}",
                                        summary->leases_with_default_ttl, format_duration(options.default_lease_ttl)));
    }
    return {};
  }

  Result<merge::Merge::Summary> write_draft(const std::string& path, merge::Merge& merge,
                                            const merge::Merge::Settings& settings) const {
    auto draft = merge::File::create(path);
    QUORATE_TRY(draft);
    Meter writing(options, "writing the snapshot");
    return std::move(merge).write(*draft, settings, writing.pulse());
  }
};

Result<Outcome> build_from_plain(const Job& job, const std::string& key) {
  const api::Moment& moment = job.options.moment;
  const std::string operation = "restore to " + describe_moment(moment);
  if (!job.options.history.empty()) {
    return Error{Code::OutsideWindow, operation, "a plain snapshot does not tell which history it is of"};
  }
  const auto base = job.load(Format::Snapshot, key);
  if (!base) return is_flaw(base.error()) ? as_refusal(base.error()) : base.error();

  Outcome outcome{.revision = moment.to_revision.value_or(base->revision()), .full = key};
  const int64_t oldest = std::max<int64_t>(base->compaction(), 1);
  if (moment.to_time || outcome.revision < oldest || outcome.revision > base->revision()) {
    return Error{Code::OutsideWindow, operation,
                 format("it is outside the snapshot's window, which is revisions {} to {}{}", oldest, base->revision(),
                        moment.to_time ? ", with no times" : "")};
  }
  if (!base->has_hash()) {
    outcome.warnings.push_back(key + " is a bare database with no hash: an altered value would go unnoticed, and it " +
                               "lacks any writes that were only in its member's log");
  }
  const auto merge = job.begin(*base, outcome.revision);
  QUORATE_TRY(merge);
  Meter reading(job.options, "reading the snapshot");
  QUORATE_TRY((*merge)->add_base(reading.pulse()));
  QUORATE_TRY(job.write(*base, **merge, outcome));
  return outcome;
}

// Looks for a full and deltas that reach the goal. Objects prove bad only as they are read, so it may take several
// tries.
class Search {
 public:
  Search(const Job& job, const Chain& chain, Goal goal)
      : job_(job), moment_(job.options.moment), chain_(chain), goal_(std::move(goal)) {}

  Result<Outcome> run() && {
    for (const backup::FullObject& full : fulls_by_preference()) {
      // Every revision up to `reached_` can be had already, and what stops the way from there stops it from here.
      if (full.revision <= reached_ || full.revision >= compacted_from_) continue;
      if (full.revision > goal_.revision && !goal_.is_certain) break;
      const auto base = job_.load(chain_.format, full.key);
      if (!base) {
        if (!is_flaw(base.error())) return base.error();
        note_flaw(base.error());
        continue;
      }
      const auto outcome = start_from(full, *base);
      QUORATE_TRY(outcome);
      if (*outcome) return **outcome;
    }
    return refusal();
  }

 private:
  // The newest that is not past the goal comes first. A later one still has the goal's revision unless it is compacted.
  [[nodiscard]] std::vector<backup::FullObject> fulls_by_preference() const {
    std::vector<backup::FullObject> fulls = chain_.objects.fulls;
    std::erase_if(fulls, [&](const auto& full) { return full.key == job_.options.without_full; });
    const auto later = std::ranges::upper_bound(fulls, goal_.revision, {}, &backup::FullObject::revision);
    std::reverse(fulls.begin(), later);
    // Users and roles change with no revision, so an earlier time needs an earlier full.
    std::stable_partition(fulls.begin(), later, [&](const auto& full) { return !is_after_moment(full); });
    return fulls;
  }

  [[nodiscard]] bool is_after_moment(const backup::FullObject& full) const {
    return moment_.to_time && full.time > *moment_.to_time;
  }

  Result<std::optional<Outcome>> start_from(const backup::FullObject& full, const merge::Snapshot& base) {
    // A full may be newer than its name says, and all of it came before its time.
    const bool may_go_further = !moment_.to_revision && !is_after_moment(full);
    const int64_t target = may_go_further ? std::max(goal_.revision, base.revision()) : goal_.revision;
    if (target < base.compaction()) {
      compacted_from_ = full.revision;
      compacted_ = format("{} is compacted to revision {}", full.key, base.compaction());
      return std::optional<Outcome>();
    }
    auto usable = job_.archive.deltas_where(chain_, [&](const backup::DeltaObject& delta) {
      return delta.last_revision > base.revision() && delta.first_revision <= target && !flawed_.contains(delta.key);
    });
    QUORATE_TRY(usable);
    usable_.deltas = *std::move(usable);
    while (true) {
      std::vector<backup::DeltaObject> deltas = way_between(base.revision(), target);
      const int64_t end = deltas.empty() ? base.revision() : deltas.back().last_revision;
      std::unique_ptr<merge::Merge> merge;
      if (end >= target && goal_.is_certain) {
        auto begun = job_.begin(base, target);
        QUORATE_TRY(begun);
        merge = std::move(*begun);
      } else {
        // The refusal names the last revision that can be reached, so the way there must be checked.
        std::erase_if(deltas, [&](const auto& delta) { return sound_.contains(delta.key); });
      }
      const auto pass = run_pass(job_.archive, chain_.format, deltas, target, merge.get(), job_.options);
      QUORATE_TRY(pass);
      learn_from(*pass, deltas);
      if (!pass->flaws.empty()) continue;
      if (!merge) {
        reached_ = std::max(reached_, std::min(end, target));
        return std::optional<Outcome>();
      }
      Outcome outcome{.revision = target, .time = time_of(target, full, *pass), .full = full.key};
      outcome.history = chain_.objects.cluster_id;
      outcome.warnings = detours(full);
      QUORATE_TRY(job_.write(base, *merge, outcome));
      return std::optional(std::move(outcome));
    }
  }

  // As far towards the target as the deltas go that are not known to be bad.
  [[nodiscard]] std::vector<backup::DeltaObject> way_between(int64_t revision, int64_t target) const {
    std::vector<backup::DeltaObject> way;
    for (const backup::DeltaObject* delta : backup::deltas_after(usable_, revision)) {
      if (revision >= target) break;
      way.push_back(*delta);
      revision = delta->last_revision;
    }
    return way;
  }

  void learn_from(const Pass& pass, const std::vector<backup::DeltaObject>& deltas) {
    for (const backup::DeltaObject& delta : deltas) {
      const auto flaw = pass.flaws.find(delta.key);
      (flaw == pass.flaws.end() ? sound_ : flawed_).insert(delta.key);
      if (flaw != pass.flaws.end()) note_flaw(flaw->second);
    }
    std::erase_if(usable_.deltas, [&](const auto& delta) { return pass.flaws.contains(delta.key); });
  }

  void note_flaw(const Error& flaw) {
    if (std::ranges::find(goal_.flaws, flaw) == goal_.flaws.end()) goal_.flaws.push_back(flaw);
  }

  [[nodiscard]] std::optional<Time> time_of(int64_t target, const backup::FullObject& full, const Pass& pass) const {
    if (moment_.to_time) return *moment_.to_time;
    if (!moment_.to_revision) return chain_.end().time;
    if (pass.time) return pass.time;
    return target >= full.revision ? std::optional(full.time) : std::nullopt;
  }

  // The revisions that no object holds after the last that can be reached, if it is their lack that stops the way.
  [[nodiscard]] std::optional<std::string> gap() const {
    const bool is_short = reached_ < goal_.revision || !goal_.is_certain;
    if (reached_ < 0 || !is_short) return std::nullopt;
    int64_t last = std::max(chain_.end().revision, reached_ + 1);
    for (const auto& delta : chain_.objects.deltas) {
      if (delta.last_revision > reached_) last = std::min(last, delta.first_revision - 1);
    }
    for (const auto& full : chain_.objects.fulls) {
      if (full.revision > reached_) last = std::min(last, full.revision);
    }
    if (last <= reached_) return std::nullopt;
    return format("the delta with revisions {} to {} is missing", reached_ + 1, last);
  }

  [[nodiscard]] std::vector<std::string> obstacles() const {
    std::vector<std::string> named;
    std::set<std::string> causes;
    for (const Error& flaw : goal_.flaws) {
      if (named.size() < kMostFlawsNamed && causes.insert(flaw.cause).second) named.push_back(flaw.message());
    }
    if (const size_t more = goal_.flaws.size() - named.size(); more > 0) {
      named.push_back(format("{} more {} be read", more, more == 1 ? "object cannot" : "objects cannot"));
    }
    if (const auto missing = gap()) named.push_back(*missing);
    return named;
  }

  [[nodiscard]] std::vector<std::string> detours(const backup::FullObject& full) const {
    std::vector<std::string> warnings = obstacles();
    for (std::string& warning : warnings) warning.insert(0, "went round a flaw: ");
    if (full.key != fulls_by_preference().front().key) {
      warnings.push_back(format("users and roles are as in {}, which is not the nearest full snapshot", full.key));
    }
    return warnings;
  }

  [[nodiscard]] Error refusal() const {
    if (reached_ < 0 && !goal_.flaws.empty() && goal_.flaws.front().code == Code::WrongKey)
      return {Code::WrongKey, "read the backup",
              goal_.flaws.front().cause + ". Add that key to the encryption Secret or the folder of keys"};
    std::vector<std::string> causes = obstacles();
    if (causes.empty()) causes.push_back(compacted_);
    causes.push_back(reached_ < 0 ? "no revision up to there can be reached"
                                  : format("the last revision that can be reached is {}", reached_));
    return {goal_.flaws.empty() ? Code::BrokenChain : as_refusal(goal_.flaws.front()).code,
            "restore to " + describe_moment(moment_), join(causes, "; ")};
  }

  const Job& job_;
  const api::Moment& moment_;
  const Chain& chain_;
  backup::History usable_;  // the deltas from the present full to the goal, without those that proved bad
  Goal goal_;
  std::set<std::string> sound_;
  std::set<std::string> flawed_;
  int64_t reached_ = -1;
  int64_t compacted_from_ = std::numeric_limits<int64_t>::max();  // fulls from this revision on lack the goal's
  std::string compacted_;
};

Result<Outcome> build(const api::StoreAccess& from, const Options& options, const std::string& file,
                      const std::string& scratch, const merge::KeyVisitor& visit) {
  if (options.moment.to_revision && options.moment.to_time) {
    return Error{Code::OutsideWindow, "restore", "a moment is a revision or a time, and not both"};
  }
  QUORATE_TRY(Meter(options, "listing the backups").report(0, 0));
  auto archive = Archive::open(from, options.stop);
  QUORATE_TRY(archive);
  const Job job{*archive, options, file, scratch, visit};
  if (archive->plain_snapshot()) return build_from_plain(job, *archive->plain_snapshot());

  std::vector<std::string> warnings;
  const auto chain = choose_chain(*archive, options.moment, options.history, warnings);
  QUORATE_TRY(chain);
  if (options.moment == api::Moment() && !(*chain)->doubt.empty()) {
    warnings.push_back("a missing last delta would go unnoticed: " + (*chain)->doubt);
  }
  auto goal = find_goal(*archive, **chain, options.moment);
  QUORATE_TRY(goal);
  QUORATE_TRY(archive->refuse_plain_objects_for(**chain, goal->revision));
  auto outcome = Search(job, **chain, std::move(*goal)).run();
  if (outcome) outcome->warnings.insert(outcome->warnings.begin(), warnings.begin(), warnings.end());
  return outcome;
}

}  // namespace

Result<Outcome> build_snapshot(const api::StoreAccess& from, const Options& options, const std::string& file) {
  const fs::path folder = fs::path(file).parent_path();
  return build(from, options, file, folder.empty() ? "." : folder.string(), {});
}

Status visit_keys_at(const api::StoreAccess& from, const Options& options, const std::string& scratch,
                     const merge::KeyVisitor& visit) {
  return build(from, options, "", scratch, visit);
}

}  // namespace quorate::restore
