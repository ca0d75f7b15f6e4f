#include "agent/protocol/report_publisher.h"

namespace quorate::protocol {
namespace {

api::Report without_counters(api::Report report) {
  report.disk_free = 0;
  report.applied_index = 0;
  report.revision = 0;
  report.db_size = 0;
  report.db_size_in_use = 0;
  report.growth = 0;
  report.sync_latency = {};
  report.client_hosts.clear();
  const auto keep_if_notable = [](Duration& latency) {
    if (latency < api::Latencies::kNotable) latency = {};
  };
  keep_if_notable(report.latencies.answer);
  keep_if_notable(report.latencies.disk);
  for (api::PeerContact& peer : report.latencies.peers) keep_if_notable(peer.round_trip);
  const auto forget_progress = [](api::StoreReport& store) {
    store.last_delta.reset();
    store.newest.reset();
  };
  if (report.capture) forget_progress(*report.capture);
  if (report.capture && report.capture->mirror) forget_progress(*report.capture->mirror);
  return report;
}

}  // namespace

bool is_news(const api::Report& report, const api::Report& earlier) {
  return without_counters(report) != without_counters(earlier);
}

void ReportPublisher::post(api::Report report, Instant now) {
  const std::lock_guard lock(mutex_);
  posting_.posted = now;
  posting_.report.reads = report.reads;
  bool urgent = false;
  if (report != posting_.report) {
    urgent = is_news(report, posting_.report);
    posting_.report = std::move(report);
    ++posting_.sequence;
    unannounced_ = true;
  }
  if (urgent || (unannounced_ && now - last_announcement_ >= kCounterInterval)) {
    ++posting_.announcements;
    last_announcement_ = now;
    unannounced_ = false;
    announced_.notify_all();
  }
}

ReportPublisher::Posting ReportPublisher::read() const {
  const std::lock_guard lock(mutex_);
  return posting_;
}

std::optional<ReportPublisher::Posting> ReportPublisher::await(uint64_t heard, Duration limit) const {
  std::unique_lock lock(mutex_);
  if (!announced_.wait_for(lock, limit, [&] { return posting_.announcements > heard; })) return std::nullopt;
  return posting_;
}

}  // namespace quorate::protocol
