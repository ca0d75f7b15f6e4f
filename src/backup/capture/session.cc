#include "backup/capture/session.h"

#include "backup/capture/attach.h"
#include "backup/capture/deltas.h"
#include "backup/capture/fulls.h"
#include "backup/capture/handover.h"
#include "backup/capture/housekeeping.h"
#include "lib/net/deadline.h"

namespace quorate::capture {
namespace {

constexpr Duration kLongestFlush = 5s;

}  // namespace

Session::Session(const api::CaptureOrder& order, std::shared_ptr<const etcd::Client> etcd, uint64_t cluster_id,
                 const RevisionTimeline& timeline, const Timing& timing, const Log& log)
    : context_{std::move(etcd),
               cluster_id,
               timeline,
               timing,
               log.with("cluster", order.owner).with("store", order.store.url),
               Shared<Progress>({.order = order, .began = wall_clock()})},
      thread_([this] {
        run();
        ended_ = true;
      }) {}

Session::~Session() {
  ending_.request_stop();
  abandoning_.request_stop();
}

bool Session::follow(const api::CaptureOrder& order, const etcd::Client& etcd, uint64_t cluster_id) {
  const Progress progress = context_.progress.get();
  if (ending_.stop_requested() || progress.obsolete || &etcd != context_.etcd.get() ||
      cluster_id != context_.cluster_id || order.store != progress.order.store ||
      order.owner_uid != progress.order.owner_uid || order.epoch != progress.order.epoch) {
    return false;
  }
  if (order != progress.order) context_.progress.update([&](Progress& now) { now.order = order; });
  return true;
}

bool Session::wind_down() {
  ending_.request_stop();
  if (!last_moment_) last_moment_ = net::Clock::now() + kLongestFlush;
  if (net::Clock::now() > *last_moment_ || !context_.progress.get().attached) abandoning_.request_stop();
  return ended_;
}

api::StoreReport Session::report(Time now) const {
  return report_of(context_.progress.get(), context_.timeline, context_.timing, now);
}

Status Session::prepare() {
  const api::StoreAccess access = context_.progress.get().order.store;
  auto keyring = backup::parse_keyring(access.keys);
  QUORATE_TRY(keyring);
  auto store = stores::open_store(access.url, access.settings, abandoning_.get_token());
  QUORATE_TRY(store);
  context_.keyring = *std::move(keyring);
  context_.store = *std::move(store);
  // First, since a cluster that has been replaced must stop its writes, whatever else the store holds.
  const auto roster = backup::read_roster(*context_.store);
  if (roster) QUORATE_TRY(look_for_handover(context_, *roster));
  if (!roster.failed_with(Code::StoreMissing)) QUORATE_TRY(roster);
  return attach(context_, ending_.get_token());
}

void Session::run() {
  const std::stop_token stop = ending_.get_token();
  for (Duration retry = context_.timing.first_retry;; retry = std::min(2 * retry, context_.timing.grace / 2)) {
    const Status prepared = prepare();
    if (prepared) break;
    if (stop.stop_requested()) return;
    context_.log.warn("capture cannot begin: " + prepared.error().message());
    // A member that has just been elected may need a moment.
    const bool may_pass = prepared.failed_with(Code::NotReady) || prepared.failed_with(Code::Timeout);
    context_.progress.update([&](Progress& progress) {
      if (!may_pass || wall_clock() - progress.began > context_.timing.grace)
        progress.attach_failure = prepared.error();
    });
    if (!net::sleep_for(retry, stop)) return;
  }
  context_.log.with("history", context_.history.folder()).info("capturing");

  const std::jthread fulls([&] { take_fulls(context_, stop); });
  const std::jthread tidying([&] { keep_tidy(context_, stop); });
  const std::jthread handing_over([&] { hand_over_when_told(context_, stop); });
  {
    const std::jthread beating([&] { keep_beating(context_, stop); });
    record_deltas(context_, stop);
  }
  if (!context_.progress.get().obsolete) beat(context_);
  abandoning_.request_stop();
}

}  // namespace quorate::capture
