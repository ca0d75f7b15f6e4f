#include "backup/capture/fulls.h"

#include "backup/format/envelope.h"
#include "lib/base/cron.h"
#include "lib/base/format.h"

namespace quorate::capture {
namespace {

constexpr Duration kSilenceLimit = 60s;
constexpr Duration kShortestLook = 1s;
constexpr Duration kLongestLook = 10s;

// Creates the object with the snapshot's first bytes, since a revision that is read then bounds its content.
class FullSink final : public Sink {
 public:
  FullSink(SessionContext& context, int64_t revision) : context_(context), full_{revision} {}

  Status write(std::string_view bytes) override {
    if (!object_) QUORATE_TRY(create());
    return object_->write(bytes);
  }
  Status finish() override { return object_->finish(); }
  [[nodiscard]] const backup::FullObject& full() const { return full_; }

 private:
  Status create() {
    const auto highest = context_.revision();
    QUORATE_TRY(highest);
    full_.highest_revision = *highest;
    context_.urgent_revision = *highest;
    full_.time = wall_clock();
    full_.key = backup::key_of(context_.history, full_);
    auto object = backup::create_object(*context_.store, full_.key, context_.keyring);
    QUORATE_TRY(object);
    object_ = *std::move(object);
    return {};
  }

  SessionContext& context_;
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

std::string read_auth(SessionContext& context) {
  const auto state = context.etcd->auth_state(kEtcdLimit);
  // An etcd that is away is told in other ways.
  if (state || state.failed_with(Code::Unimplemented)) {
    context.warn(Warning::Auth, "changes to users and roles wait for the next scheduled full snapshot", state);
  }
  return state ? format("{}-{}", state->enabled ? "on" : "off", state->revision) : "";
}

// What a snapshot taken now would need to be restored. In a downgrade, the storage follows the cluster's version late.
std::string read_version(SessionContext& context) {
  const auto agreed = context.etcd->cluster_version(kEtcdLimit);
  if (!agreed || !*agreed) return "";
  const auto status = context.etcd->status(kEtcdLimit);
  return status ? std::max(*agreed, etcd::parse_series(status->storage_version))->text() : "";
}

Status store_full_if_due(SessionContext& context, const std::stop_token& stop) {
  // These are read before the snapshot, which is then sure to account for them.
  const std::string auth = read_auth(context);
  const std::string version = read_version(context);
  const std::string key = backup::current_key_id(context.keyring);
  const Progress before = context.progress.get();
  const auto schedule = Schedule::parse(before.order.full_schedule);
  const std::string_view reason =
      schedule ? reason_for_full(before, schedule->jittered(before.order.owner_uid), auth, version, key, wall_clock())
               : "unknown";
  context.progress.update([&](Progress& progress) {
    progress.full_due_since = progress.full_due_since.value_or(wall_clock());
    if (!reason.empty()) return;
    progress.full_due_since.reset();
    progress.full_failure.reset();
  });
  QUORATE_TRY(schedule);
  if (reason.empty()) return {};

  const auto revision = context.revision();
  QUORATE_TRY(revision);
  FullSink sink(context, *revision);
  QUORATE_TRY(context.etcd->snapshot(sink, kSilenceLimit, stop));
  context.log.with("object", sink.full().key).info(format("stored a full snapshot, because {}", reason));
  context.progress.update([&](Progress& progress) {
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

void take_fulls(SessionContext& context, const std::stop_token& stop) {
  Duration retry = context.timing.first_retry;
  while (!stop.stop_requested()) {
    const api::CaptureOrder order = context.progress.get().order;
    const Status outcome = store_full_if_due(context, stop);
    if (stop.stop_requested()) return;
    if (outcome) {
      retry = context.timing.first_retry;
      context.progress.wait(std::clamp(order.delta_period, kShortestLook, kLongestLook), stop,
                            [&](const Progress& now) { return now.unanchored_from || now.order.id != order.id; });
      continue;
    }
    context.log.warn("a full snapshot failed: " + outcome.error().message());
    context.progress.update([&](Progress& progress) { progress.full_failure = outcome.error(); });
    context.progress.wait(retry, stop, [&](const Progress& now) { return now.order.id != order.id; });
    // Each try may have etcd read its whole database.
    retry = std::min(2 * retry, 3 * context.timing.grace);
  }
}

}  // namespace quorate::capture
