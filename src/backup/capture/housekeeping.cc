#include "backup/capture/housekeeping.h"

#include <algorithm>
#include <tuple>

#include "backup/capture/handover.h"
#include "backup/format/heartbeat.h"
#include "backup/format/merge_deltas.h"
#include "backup/format/retention.h"
#include "lib/base/format.h"
#include "lib/base/scrape.h"
#include "lib/net/deadline.h"

namespace quorate::capture {
namespace {

// No upload that is still alive is this old.
constexpr Duration kAbandonedAfter = 6h;
constexpr Duration kLongestUntidiness = 1h;
constexpr int kMostRefusals = 20;

auto name_of(const backup::History& history) { return std::tie(history.sequence, history.cluster_id); }

// Whether someone else has begun a history, or writes to ours, since the session began.
bool has_company(SessionContext& context, const std::string& own_uid, const backup::Roster& roster) {
  const auto heartbeat = backup::read_heartbeat(*context.store, context.history);
  if (heartbeat && *heartbeat && (*heartbeat)->owner_uid != own_uid) return true;
  return !roster.histories.empty() && name_of(roster.histories.back()) > name_of(context.newest_known);
}

// `before` is from before the listing, so the listing must reach as far as it does.
void check_chain(SessionContext& context, const backup::Catalog& catalog, const Progress& before) {
  const auto own = std::ranges::find(catalog.histories, name_of(context.history), name_of);
  const auto windows = own == catalog.histories.end() ? std::vector<backup::Window>() : backup::windows(*own);
  const bool is_whole = !before.newest || (!windows.empty() && windows.back().to.revision >= before.newest->revision);
  context.progress.update([&](Progress& progress) {
    progress.note_windows(windows, before.stored);
    if (is_whole || progress.unanchored_from) return;
    progress.warnings[Warning::Gap] = "objects of the newest chain have gone from the store";
    progress.unanchored_from = progress.stored;
  });
}

// Removes objects, and goes on past a few that are refused.
class Remover {
 public:
  Remover(stores::Store& store, const std::stop_token& stop) : store_(store), stop_(stop) {}

  Status remove(const backup::Expiry& expiry) {
    for (const std::string& key : expiry.keys) QUORATE_TRY(remove(key));
    const auto remove_delta = [&](const backup::DeltaObject& it) {
      return expiry.covers(it) ? remove(it.key) : Status();
    };
    if (expiry.may_cover_deltas()) QUORATE_TRY(backup::visit_deltas(store_, *expiry.history, remove_delta));
    // It tells whose the rest is.
    if (expiry.heartbeat && first_refusal_) QUORATE_TRY(remove(backup::heartbeat_key(*expiry.history)));
    return {};
  }

  [[nodiscard]] int removed() const { return removed_; }
  [[nodiscard]] const Status& first_refusal() const { return first_refusal_; }

 private:
  Status remove(const std::string& key) {
    const Status outcome = store_.remove(key);
    ++(outcome ? removed_ : refusals_);
    if (first_refusal_) first_refusal_ = outcome;
    // A locked bucket refuses all that follow, which are younger; a hold may be on just a few.
    return refusals_ == kMostRefusals || stop_.stop_requested() ? first_refusal_ : Status();
  }

  stores::Store& store_;
  std::stop_token stop_;
  Status first_refusal_;
  int removed_ = 0;
  int refusals_ = 0;
};

// Another cluster's are left as they are, and so are those of which nothing says whose they are.
Status keep_own_histories(SessionContext& context, const std::string& owner, backup::Catalog& catalog) {
  std::vector<backup::History> own;
  for (backup::History& history : catalog.histories) {
    const auto heartbeat = backup::heartbeat_of(*context.store, history);
    QUORATE_TRY(heartbeat);
    if (heartbeat->owner == owner || name_of(history) == name_of(context.history)) own.push_back(std::move(history));
  }
  catalog.histories = std::move(own);
  return {};
}

Status note_earlier_epochs(SessionContext& context, const backup::Catalog& catalog) {
  constexpr size_t kMostShown = 10;
  const Time cutoff = wall_clock() - context.progress.get().order.retention;
  std::vector<api::EarlierEpoch> earlier;
  for (auto history = catalog.histories.rbegin(); history != catalog.histories.rend() && earlier.size() < kMostShown;
       ++history) {
    std::vector<backup::Window> windows = backup::windows(*history);
    std::erase_if(windows, [&](const backup::Window& it) { return it.to.time < cutoff; });
    if (windows.empty() || name_of(*history) >= name_of(context.history)) continue;
    const auto heartbeat = backup::heartbeat_of(*context.store, *history);
    QUORATE_TRY(heartbeat);
    earlier.insert(earlier.begin(), {heartbeat->epoch, windows.front().from, windows.back().to});
  }
  context.progress.update([&](Progress& progress) { progress.earlier_epochs = std::move(earlier); });
  return {};
}

void note_database(SessionContext& context) {
  const auto page = context.etcd->metrics(context.timing.heartbeat / 10);
  if (!page) return;
  const metrics::Scrape scrape(*page, "etcd_");
  const auto number = [&](const char* name) { return std::max<int64_t>(static_cast<int64_t>(scrape.sum(name)), 0); };
  context.progress.update([&](Progress& progress) {
    progress.database = {number("etcd_debugging_mvcc_compact_revision"), number("etcd_mvcc_db_total_size_in_bytes"),
                         number("etcd_mvcc_db_total_size_in_use_in_bytes"), number("etcd_server_quota_backend_bytes")};
  });
}

Status tidy(SessionContext& context, const Progress& before, const std::stop_token& stop) {
  auto catalog = backup::read_outline(*context.store);
  QUORATE_TRY(catalog);
  check_chain(context, *catalog, before);
  QUORATE_TRY(note_earlier_epochs(context, *catalog));
  // The newest history's writer decides what is kept.
  if (catalog->histories.empty() || name_of(catalog->histories.back()) != name_of(context.history)) return {};
  QUORATE_TRY(keep_own_histories(context, before.order.owner, *catalog));

  const std::vector<backup::Expiry> expired =
      backup::find_expired(*catalog, before.order.retention, before.order.keep, wall_clock());
  Remover remover(*context.store, stop);
  Status removed;
  for (auto expiry = expired.begin(); expiry != expired.end() && removed; ++expiry) removed = remover.remove(*expiry);
  if (removed) removed = remover.first_refusal();
  if (removed && remover.removed() > 0) {
    context.log.info(format("removed {} expired objects", remover.removed()));
    const auto rest = backup::read_outline(*context.store);
    QUORATE_TRY(rest);
    check_chain(context, *rest, before);
    QUORATE_TRY(note_earlier_epochs(context, *rest));
  }
  if (removed) removed = backup::merge_old_deltas(*context.store, context.history, context.keyring, wall_clock(), stop);
  const Status swept = context.store->sweep(std::string(backup::kRoot), wall_clock() - kAbandonedAfter);
  return removed ? swept : removed;
}

}  // namespace

void beat(SessionContext& context) {
  const Time asked = wall_clock();
  const auto revision = context.revision();
  backup::Heartbeat heartbeat{.period = context.timing.heartbeat};
  context.progress.update([&](Progress& progress) {
    if (std::optional<api::Point> reached = progress.newest) {
      if (revision && *revision <= reached->revision) reached->time = asked;
      // A full's time is later than that of the revision in its name, and changes may lie between.
      const bool is_known = reached->time == asked || reached == progress.last_delta;
      const auto& said = progress.complete;
      if (is_known && (!said || std::tie(reached->revision, reached->time) > std::tie(said->revision, said->time))) {
        progress.complete = reached;
      }
    }
    heartbeat.owner = progress.order.owner;
    heartbeat.owner_uid = progress.order.owner_uid;
    heartbeat.epoch = progress.order.epoch;
    heartbeat.complete = progress.complete;
    heartbeat.live_revision = revision ? *revision : 0;
    heartbeat.handovers_ended_at = progress.handovers_ended_at;
    heartbeat.database = progress.database;
    heartbeat.auth = progress.auth;
    heartbeat.version = progress.version;
    heartbeat.key = progress.key;
    heartbeat.last_corrupt_member = progress.last_corrupt_member;
    heartbeat.answered_request = progress.answered_request;
    heartbeat.answered_revision = progress.answered_revision;
  });
  if (revision.failed_with(Code::OtherCluster)) return;
  heartbeat.written = wall_clock();
  context.warn(Warning::Heartbeat, "the heartbeat is not being written",
               backup::write_heartbeat(*context.store, context.history, heartbeat));
}

void keep_beating(SessionContext& context, const std::stop_token& stop) {
  const Duration period = context.timing.heartbeat;
  note_database(context);
  for (auto next_look = net::Clock::now() + period; !stop.stop_requested();) {
    const Progress before = context.progress.get();
    if (net::Clock::now() >= next_look) {
      next_look = net::Clock::now() + period;
      note_database(context);
      const auto roster = backup::read_roster(*context.store);
      if (const Status looked = roster ? look_for_handover(context, *roster) : Status(); !looked)
        context.log.warn("cannot tell whether a standby has taken over: " + looked.error().message());
      // While ours cannot be written, the heartbeat of a former owner proves nothing.
      if (roster && !before.warnings.contains(Warning::Heartbeat) &&
          has_company(context, before.order.owner_uid, *roster)) {
        context.progress.update([](Progress& progress) { progress.obsolete = true; });
        return;
      }
    }
    beat(context);
    // Some stores take only one write a second to an object.
    net::sleep_for(period / 10, stop);
    context.progress.wait(period - period / 10, stop, [&](const Progress& now) {
      return now.newest != before.newest || now.last_full != before.last_full;
    });
  }
}

void keep_tidy(SessionContext& context, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Progress before = context.progress.get();
    if (before.last_full)
      context.warn(Warning::Retention, "old objects are not being removed", tidy(context, before, stop));
    const Duration pause = std::clamp(before.order.retention / 4, context.timing.heartbeat, kLongestUntidiness);
    context.progress.wait(pause, stop, [&](const Progress& now) {
      return now.last_full != before.last_full || now.order.retention != before.order.retention ||
             now.order.keep != before.order.keep;
    });
  }
}

}  // namespace quorate::capture
