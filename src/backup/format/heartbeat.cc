#include "backup/format/heartbeat.h"

#include <algorithm>
#include <array>

#include "backup/format/envelope.h"
#include "lib/base/calendar.h"
#include "lib/base/json.h"
#include "lib/net/deadline.h"

namespace quorate::backup {
namespace {

constexpr int64_t kLargestHeartbeat = 64 << 10;
// No two clocks are expected to differ by this much.
constexpr Duration kPlainlyOld = 15min;
constexpr Duration kLongestPeriod = 1min;
constexpr int kWatchedPeriods = 3;
constexpr int kLooksInAPeriod = 5;

bool is_possible(const Heartbeat& heartbeat) {
  const api::Point complete = heartbeat.complete.value_or(api::Point());
  const auto is_number = [](int64_t number) { return number >= 0 && number < kLargestNumber; };
  return is_in_calendar(heartbeat.written) && is_in_calendar(complete.time) &&
         std::ranges::all_of(
             std::array{heartbeat.epoch, heartbeat.period.count(), complete.revision, heartbeat.answered_revision,
                        heartbeat.database.compacted, heartbeat.database.size, heartbeat.database.size_in_use,
                        heartbeat.database.quota, heartbeat.live_revision},
             is_number);
}

// A live writer soon replaces a damaged heartbeat, so that reads as a blank one, which can be watched like any other.
Result<Heartbeat> read_or_blank(stores::Store& store, const History& history) {
  const auto heartbeat = read_heartbeat(store, history);
  if (heartbeat.failed_with(Code::DamagedObject)) return Heartbeat{.period = 10s};
  QUORATE_TRY(heartbeat);
  return heartbeat->value_or(Heartbeat{});
}

}  // namespace

Status write_heartbeat(stores::Store& store, const History& history, const Heartbeat& heartbeat) {
  json::object fields{{"owner", heartbeat.owner},
                      {"ownerUID", heartbeat.owner_uid},
                      {"epoch", heartbeat.epoch},
                      {"period", heartbeat.period.count()},
                      {"written", heartbeat.written.time_since_epoch().count()},
                      {"auth", heartbeat.auth},
                      {"version", heartbeat.version},
                      {"answeredRequest", heartbeat.answered_request},
                      {"answeredRevision", heartbeat.answered_revision},
                      {"key", heartbeat.key},
                      {"lastCorruptMember", heartbeat.last_corrupt_member},
                      {"liveRevision", heartbeat.live_revision},
                      {"handoversEndedAt", heartbeat.handovers_ended_at},
                      {"compacted", heartbeat.database.compacted},
                      {"size", heartbeat.database.size},
                      {"sizeInUse", heartbeat.database.size_in_use},
                      {"quota", heartbeat.database.quota}};
  if (heartbeat.complete) {
    fields["revision"] = heartbeat.complete->revision;
    fields["time"] = heartbeat.complete->time.time_since_epoch().count();
  }
  return write_object(store, heartbeat_key(history), {}, json::dump(fields));
}

Result<std::optional<Heartbeat>> read_heartbeat(stores::Store& store, const History& history) {
  const std::string key = heartbeat_key(history);
  const auto text = read_object(store, key, {}, kLargestHeartbeat);
  if (text.failed_with(Code::NotFound)) return std::optional<Heartbeat>();
  QUORATE_TRY(text);
  const auto fields = json::parse(*text);
  if (!fields) return Error{Code::DamagedObject, "read " + key, fields.error().cause};
  const auto time_at = [&](std::string_view path) { return Time(Duration(json::integer(*fields, path))); };
  Heartbeat heartbeat{json::text(*fields, "/owner"), json::text(*fields, "/ownerUID"), json::integer(*fields, "/epoch"),
                      Duration(json::integer(*fields, "/period")), time_at("/written")};
  if (const int64_t revision = json::integer(*fields, "/revision"); revision > 0) {
    heartbeat.complete = api::Point{revision, time_at("/time")};
  }
  heartbeat.auth = json::text(*fields, "/auth");
  heartbeat.version = json::text(*fields, "/version");
  heartbeat.key = json::text(*fields, "/key");
  heartbeat.last_corrupt_member = json::text(*fields, "/lastCorruptMember");
  heartbeat.answered_request = json::text(*fields, "/answeredRequest");
  heartbeat.answered_revision = json::integer(*fields, "/answeredRevision");
  heartbeat.live_revision = json::integer(*fields, "/liveRevision");
  heartbeat.handovers_ended_at = json::integer(*fields, "/handoversEndedAt");
  heartbeat.database = {json::integer(*fields, "/compacted"), json::integer(*fields, "/size"),
                        json::integer(*fields, "/sizeInUse"), json::integer(*fields, "/quota")};
  if (!is_possible(heartbeat))
    return Error{Code::DamagedObject, "read " + key, "it holds an impossible time or number"};
  return std::optional(std::move(heartbeat));
}

Result<Heartbeat> heartbeat_of(stores::Store& store, const History& history) {
  const auto heartbeat = read_heartbeat(store, history);
  if (heartbeat.failed_with(Code::DamagedObject)) return Heartbeat{};
  QUORATE_TRY(heartbeat);
  return heartbeat->value_or(Heartbeat{});
}

Status check_owner(stores::Store& store, std::span<const History> histories, const std::string& owner,
                   const std::string& take_over_from) {
  for (auto history = histories.rbegin(); history != histories.rend(); ++history) {
    const auto heartbeat = heartbeat_of(store, *history);
    QUORATE_TRY(heartbeat);
    if (heartbeat->owner.empty()) continue;
    if (heartbeat->owner == owner || heartbeat->owner == take_over_from) break;
    return Error{Code::StoreInUse, "",
                 format("the store belongs to the cluster {0}. Give this one a URL of its own; or, to go on from that "
                        "cluster's data and end its backups, set spec.backup.takeOverFrom: {0}",
                        heartbeat->owner)};
  }
  return {};
}

Result<std::optional<Heartbeat>> find_live_writer(stores::Store& store, std::span<const History> histories,
                                                  const std::string& own_uid, Time now, const std::stop_token& stop) {
  const auto is_own = [&](const Heartbeat& heartbeat) { return !own_uid.empty() && heartbeat.owner_uid == own_uid; };
  std::vector<std::pair<const History*, Time>> suspects;
  Duration period{};
  for (const History& history : histories) {
    if (!history.heartbeat_modified) continue;
    const auto heartbeat = read_or_blank(store, history);
    QUORATE_TRY(heartbeat);
    if (is_own(*heartbeat) || std::max(heartbeat->written, *history.heartbeat_modified) < now - kPlainlyOld) continue;
    suspects.emplace_back(&history, heartbeat->written);
    period = std::max(period, std::min(heartbeat->period, kLongestPeriod));
  }
  for (int look = 0; !suspects.empty() && look < kWatchedPeriods * kLooksInAPeriod; ++look) {
    if (!net::sleep_for(period / kLooksInAPeriod, stop)) {
      return Error{Code::Cancelled, "watch for another writer", "it was stopped"};
    }
    for (const auto& [history, written] : suspects) {
      const auto heartbeat = read_or_blank(store, *history);
      QUORATE_TRY(heartbeat);
      if (heartbeat->written != written && heartbeat->written != Time() && !is_own(*heartbeat)) {
        return std::optional(*heartbeat);
      }
    }
  }
  return std::optional<Heartbeat>();
}

}  // namespace quorate::backup
