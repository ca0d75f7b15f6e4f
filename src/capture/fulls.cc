#include "capture/fulls.h"

#include "backup/envelope.h"
#include "base/cron.h"
#include "base/format.h"

namespace quorate::capture {
namespace {

constexpr Duration kSilenceLimit = 60s;
constexpr Duration kShortestLook = 1s;
constexpr Duration kLongestLook = 10s;

// Creates the object with the snapshot's first bytes, since a revision that is read then bounds its content.
class FullSink final : public Sink {
 public:
  FullSink(Workplace& place, int64_t revision) : place_(place), full_{revision} {}

  Status write(std::string_view bytes) override {
    if (!object_) QUORATE_TRY(create());
    return object_->write(bytes);
  }
  Status finish() override { return object_->finish(); }
  [[nodiscard]] const backup::FullObject& full() const { return full_; }

 private:
  Status create() {
    const auto highest = place_.revision();
    QUORATE_TRY(highest);
    full_.highest_revision = *highest;
    place_.urgent_revision = *highest;
    full_.time = wall_clock();
    full_.key = backup::key_of(place_.history, full_);
    auto object = backup::create_object(*place_.store, full_.key, place_.keyring);
    QUORATE_TRY(object);
    object_ = *std::move(object);
    return {};
  }

  Workplace& place_;
  backup::FullObject full_;
  std::unique_ptr<Sink> object_;
};

bool is_requested(const Progress& progress) {
  return !progress.order.snapshot_request.empty() && progress.order.snapshot_request != progress.answered_request;
}

// Empty if no full is due. `auth` and `version` are empty if they are not known.
std::string_view reason_for_full(const Progress& progress, const Schedule& schedule, const std::string& auth,
                                 const std::string& version, const std::string& key, Time now) {
  if (!progress.last_full) return "the history has none";
  if (progress.unanchored_from) return "the chain has a gap";
  if (is_requested(progress)) return "it was asked for";
  if (!auth.empty() && auth != progress.auth) return "users or roles have changed";
  if (!version.empty() && version != progress.version) return "the cluster's version has changed";
  if (key != progress.key) return "the encryption key has changed";
  const std::string& corrupt = progress.order.last_corrupt_member;
  if (!corrupt.empty() && corrupt != progress.last_corrupt_member) return "a member with corrupt data has been removed";
  if (schedule.latest_at_or_before(now) > progress.last_full->time) return "it was scheduled";
  return "";
}

std::string read_auth(Workplace& place) {
  const auto state = place.etcd->auth_state(kEtcdLimit);
  // An etcd that is away is told in other ways.
  if (state || state.failed_with("Unimplemented")) {
    place.warn(Warning::Auth, "changes to users and roles wait for the next scheduled full snapshot", state);
  }
  return state ? format("{}-{}", state->enabled ? "on" : "off", state->revision) : "";
}

// What a snapshot taken now would need to be restored. In a downgrade, the storage follows the cluster's version late.
std::string read_version(Workplace& place) {
  const auto agreed = place.etcd->cluster_version(kEtcdLimit);
  if (!agreed || !*agreed) return "";
  const auto status = place.etcd->status(kEtcdLimit);
  return status ? std::max(*agreed, etcd::parse_series(status->storage_version))->text() : "";
}

Status store_full_if_due(Workplace& place, const std::stop_token& stop) {
  // These are read before the snapshot, which is then sure to account for them.
  const std::string auth = read_auth(place);
  const std::string version = read_version(place);
  const std::string key = backup::current_key_id(place.keyring);
  const Progress before = place.progress.get();
  const auto schedule = Schedule::parse(before.order.full_schedule);
  const std::string_view reason =
      schedule ? reason_for_full(before, schedule->jittered(before.order.owner_uid), auth, version, key, wall_clock())
               : "unknown";
  place.progress.update([&](Progress& progress) {
    progress.full_due_since = progress.full_due_since.value_or(wall_clock());
    if (!reason.empty()) return;
    progress.full_due_since.reset();
    progress.full_failure.reset();
  });
  QUORATE_TRY(schedule);
  if (reason.empty()) return {};

  const auto revision = place.revision();
  QUORATE_TRY(revision);
  FullSink sink(place, *revision);
  QUORATE_TRY(place.etcd->snapshot(sink, kSilenceLimit, stop));
  place.log.with("object", sink.full().key).info(format("stored a full snapshot, because {}", reason));
  place.progress.update([&](Progress& progress) {
    progress.note_full(sink.full());
    progress.auth = auth;
    progress.version = version;
    progress.key = key;
    progress.last_corrupt_member = before.order.last_corrupt_member;
    if (!is_requested(before)) return;
    progress.answered_request = before.order.snapshot_request;
    progress.answered_revision = *revision;
  });
  return {};
}

}  // namespace

void take_fulls(Workplace& place, const std::stop_token& stop) {
  Duration retry = place.timing.first_retry;
  while (!stop.stop_requested()) {
    const api::CaptureOrder order = place.progress.get().order;
    const Status outcome = store_full_if_due(place, stop);
    if (stop.stop_requested()) return;
    if (outcome) {
      retry = place.timing.first_retry;
      place.progress.wait(std::clamp(order.delta_period, kShortestLook, kLongestLook), stop,
                          [&](const Progress& now) { return now.unanchored_from || now.order.id != order.id; });
      continue;
    }
    place.log.warn("a full snapshot failed: " + outcome.error().message());
    place.progress.update([&](Progress& progress) { progress.full_failure = outcome.error(); });
    place.progress.wait(retry, stop, [&](const Progress& now) { return now.order.id != order.id; });
    // Each try may have etcd read its whole database.
    retry = std::min(2 * retry, 3 * place.timing.grace);
  }
}

}  // namespace quorate::capture
