#include "backup/maintenance/standby.h"

#include <algorithm>

#include "backup/maintenance/follower.h"
#include "backup/maintenance/patience.h"

namespace quorate::maintenance {
namespace {

using api::HandoverRecord;
using Kind = HandoverRecord::Kind;
using net::Clock;

constexpr Duration kFollowingPeriod = 2s;
constexpr Duration kPromotionPeriod = 100ms;
constexpr Duration kBetweenRequests = 5s;
constexpr Duration kLongestHeartbeat = 1min;
constexpr int kMissedHeartbeats = 3;

Status check_for_other(std::span<const HandoverRecord> records, const std::string& own_uid) {
  for (const HandoverRecord& record : records) {
    if (record.successor_uid.empty() || record.successor_uid == own_uid) continue;
    return Error{Code::OtherStandby, "",
                 format("another standby, {} with the UID {}, has taken the source's place", record.successor,
                        record.successor_uid)};
  }
  return {};
}

// After a handover back, the source's store shows this cluster's own last promotion until the source writes again.
Status check_is_not_spent(const api::Job& job, std::span<const HandoverRecord> records) {
  const auto is_spent = [&](const HandoverRecord& it) {
    return job.handover && it.successor_uid == job.owner_uid && it.request == job.handover->request;
  };
  if (std::ranges::none_of(records, is_spent)) return {};
  return Error{Code::NoBackup, "",
               format("{} has no backup yet from after this cluster's last promotion", job.store->url)};
}

class Promotion {
 public:
  Promotion(const api::Job& job, const Site& site, const Work& work, Follower& follower)
      : job_(job), site_(site), work_(work), follower_(follower) {}

  Result<api::JobReport> run() {
    const Status agreed = agree();
    if (request_) static_cast<void>(follower_.store().remove(backup::key_of(*request_)));
    if (!agreed && has_claimed_) static_cast<void>(follower_.store().remove(backup::key_of(record(Kind::Forced))));
    QUORATE_TRY(agreed);

    work_.tell("adding the last changes");
    const Follower::Base base = *follower_.base();
    const api::Point reached = follower_.reached();
    const int64_t told = follower_.report().source_revision;
    const int64_t served = std::max({job_.highest_revision, base.highest_revision, told}) + restore::kBump;
    const auto directory = follower_.take(served);
    QUORATE_TRY(directory);
    QUORATE_TRY(put_in_place(*directory, base.has_users, job_, site_, work_));
    discard(site_.volume + "/" + kStandbyFolder);

    const restore::Outcome outcome{
        .revision = reached.revision, .time = reached.time, .served_revision = served, .warnings = warnings_};
    api::JobReport report = report_of(
        outcome, is_whole_ ? format("{} handed over at revision {}, and nothing is lost", base.owner, reached.revision)
                           : format("took the place of {} at {}. Its later writes are left behind", base.owner,
                                    describe_point(outcome)));
    report.history = base.history.cluster_id;
    report.last_epoch = follower_.report().last_epoch;
    report.source = base.owner;
    report.handover = taken_;
    report.is_unannounced = is_unannounced_;
    return report;
  }

 private:
  [[nodiscard]] HandoverRecord record(Kind kind) const {
    const Follower::Base& base = *follower_.base();
    return {kind,
            job_.owner,
            job_.owner_uid,
            job_.request,
            base.history.sequence,
            base.epoch,
            base.history.cluster_id,
            follower_.reached().revision};
  }

  [[nodiscard]] const HandoverRecord* find(Kind kind) const {
    const auto found = std::ranges::find(follower_.handovers(), kind, &HandoverRecord::kind);
    return found == follower_.handovers().end() ? nullptr : &*found;
  }

  Status pause() const { return net::sleep_for(kPromotionPeriod, work_.stop) ? Status() : work_.go_on(); }

  // A forced promotion goes on with the data that it has, whatever is wrong with the rest.
  Status catch_up() {
    Status looked = follower_.look(true);
    for (; follower_.is_building(); looked = follower_.look(true)) {
      work_.tell(follower_.report().message);
      QUORATE_TRY(pause());
    }
    QUORATE_TRY(check_is_not_spent(job_, follower_.handovers()));
    QUORATE_TRY(check_for_other(follower_.handovers(), job_.owner_uid));
    if (!looked && (!job_.forces || !follower_.base())) return looked;
    if (!looked) warnings_ = {"the store may hold later writes: " + looked.error().message()};
    return follower_.extend();
  }

  Status agree() {
    work_.tell("reading the source's store");
    auto listed = ask_store_within(site_.store_patience, work_.stop, [&](const std::stop_token& stop) -> Status {
      const auto store = stores::open_store(job_.store->url, job_.store->settings, stop);
      return store ? Status(backup::read_roster(**store)) : store.error();
    });
    if (!listed) {
      if (!job_.forces || !follower_.base()) return listed;
      return go_on_unannounced(listed.error());
    }
    QUORATE_TRY(catch_up());
    // An earlier attempt may have come this far, and the source may have fenced itself for it.
    has_claimed_ = find(Kind::Forced) != nullptr;
    if (!has_claimed_ && find(Kind::Final) == nullptr) QUORATE_TRY(job_.forces ? await_silence() : ask());
    const HandoverRecord* last = find(Kind::Final);
    is_whole_ = last != nullptr && last->history == follower_.base()->history.cluster_id &&
                follower_.reached().revision >= last->revision;
    if (last != nullptr && !is_whole_ && !job_.forces) {
      return Error{Code::BrokenChain, "",
                   format("the source handed over at revision {}, and the standby has reached only {}", last->revision,
                          follower_.reached().revision)};
    }
    if (last == nullptr || last->successor_uid.empty()) return claim();
    taken_ = *last;
    return {};
  }

  Status ask() {
    work_.tell("asking the source to hand over");
    const net::Deadline deadline(site_.source_patience, work_.stop);
    for (Clock::time_point next_request; find(Kind::Final) == nullptr;) {
      if (!deadline.check()) {
        return Error{
            Code::SourceSilent, "",
            format("{} has not handed over within {}. Its status says why, if it runs. If it is lost, use --force",
                   follower_.base()->owner, format_duration(site_.source_patience))};
      }
      if (Clock::now() >= next_request) {
        next_request = Clock::now() + kBetweenRequests;
        request_ = record(Kind::Request);
        QUORATE_TRY(backup::write_handover(follower_.store(), *request_, follower_.keyring()));
      }
      QUORATE_TRY(pause());
      QUORATE_TRY(catch_up());
    }
    return {};
  }

  // The watch is no longer than the heartbeats that it waits for, whatever the two clocks say.
  Status await_silence() {
    const backup::Heartbeat first = follower_.newest_heartbeat();
    const Duration quiet = kMissedHeartbeats * std::min(first.period, kLongestHeartbeat);
    const net::Deadline deadline(std::clamp<Duration>(first.written + quiet - wall_clock(), 0s, quiet), work_.stop);
    while (deadline.check() && find(Kind::Final) == nullptr) {
      work_.tell("making sure that the source is silent");
      QUORATE_TRY(pause());
      QUORATE_TRY(catch_up());
      if (follower_.newest_heartbeat().written == first.written) continue;
      return Error{
          Code::SourceAlive, "",
          format("{} is still writing its backup. Promote without --force, which loses nothing; or stop it first",
                 first.owner)};
    }
    return work_.go_on();
  }

  // Each standby writes its record before it looks for another's, so of two at once at least one gives way.
  Status claim() {
    while (!taken_ || taken_->revision != follower_.reached().revision) {
      taken_ = record(Kind::Forced);
      has_claimed_ = true;
      const Status written = backup::write_handover(follower_.store(), *taken_, follower_.keyring());
      if (!written) return job_.forces ? go_on_unannounced(written.error()) : written;
      const size_t known = warnings_.size();
      QUORATE_TRY(catch_up());
      // It could not look, so that is done again later.
      is_unannounced_ = warnings_.size() > known || find(Kind::Forced) == nullptr;
    }
    return {};
  }

  Status go_on_unannounced(const Error& error) {
    taken_ = record(Kind::Forced);
    is_unannounced_ = true;
    warnings_.push_back("the source's store is not told yet, so keep the source stopped: " + error.message());
    return {};
  }

  const api::Job& job_;
  const Site& site_;
  const Work& work_;
  Follower& follower_;
  std::optional<HandoverRecord> request_;
  std::optional<HandoverRecord> taken_;
  std::vector<std::string> warnings_;
  bool has_claimed_ = false;
  bool is_whole_ = false;
  bool is_unannounced_ = false;
};

}  // namespace

Status follow(const api::Job& job, const Site& site, const Work& work,
              const std::function<void(const api::JobReport&)>& tell) {
  const auto follower = Follower::open(job, site, work);
  QUORATE_TRY(follower);
  // The store may be gone with its site, and what the volume has is then all that there is.
  tell((*follower)->report());
  do {
    Status looked = (*follower)->look(false);
    if (looked) looked = check_is_not_spent(job, (*follower)->handovers());
    const bool is_usable = looked.ok();
    if (looked) looked = check_for_other((*follower)->handovers(), job.owner_uid);
    api::JobReport report = (*follower)->report();
    if (!is_usable) report.handover.reset();
    if (!looked) std::tie(report.code, report.message) = std::pair(looked.error().code, looked.error().message());
    tell(report);
  } while (net::sleep_for((*follower)->is_building() ? kFollowingPeriod / 4 : kFollowingPeriod, work.stop));
  return work.go_on();
}

Result<api::JobReport> promote(const api::Job& job, const Site& site, const Work& work) {
  const auto follower = Follower::open(job, site, work);
  QUORATE_TRY(follower);
  return Promotion(job, site, work, **follower).run();
}

Result<api::JobReport> announce(const api::Job& job, const Work& work) {
  const auto keyring = backup::parse_keyring(job.store->keys);
  QUORATE_TRY(keyring);
  const auto store = stores::open_store(job.store->url, job.store->settings, work.stop);
  QUORATE_TRY(store);
  QUORATE_TRY(backup::write_handover(**store, *job.handover, *keyring));
  const auto roster = backup::read_roster(**store);
  QUORATE_TRY(roster);
  const auto records = backup::read_handovers(**store, *roster, job.handover->sequence, *keyring);
  QUORATE_TRY(records);
  QUORATE_TRY(check_for_other(*records, job.handover->successor_uid));
  return api::JobReport{.state = api::JobReport::State::Succeeded, .message = job.store->url + " has been told"};
}

}  // namespace quorate::maintenance
