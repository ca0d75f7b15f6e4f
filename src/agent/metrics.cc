#include "agent/metrics.h"

#include "lib/base/metrics.h"

namespace quorate::agent {

std::string render_metrics(const api::Report& report) {
  std::vector<metrics::Sample> samples;
  const auto add = [&](const char* name, const char* help, auto value) {
    samples.emplace_back(metrics::Family{name, help}, metrics::Labels{}, value);
  };
  add("quorate_agent_serving", "Whether etcd has just served a linearizable read.",
      report.state == api::EtcdState::Serving);
  add("quorate_agent_etcd_starts_total", "How often this agent has started etcd.", report.starts);
  add("quorate_agent_etcd_crashes", "How often in a row etcd has ended by itself.", report.crashes);
  add("quorate_agent_disk_free_bytes", "The room that is left on the volume.", report.disk_free);
  add("quorate_agent_fenced", "Whether a restore or a recovery keeps etcd stopped.", !report.fence.empty());

  const auto& capture = report.capture;
  if (capture) add("quorate_backup_capturing", "Whether this member writes the backup.", capture->capturing);
  if (!capture || !capture->capturing) return metrics::render(std::move(samples));
  add("quorate_backup_failing", "Whether a full or a delta snapshot is behind.",
      capture->full_problem || capture->delta_problem);
  if (capture->last_full) {
    add("quorate_backup_last_full_timestamp_seconds", "When the last full snapshot was taken.",
        Time(capture->last_full->time));
  }
  if (capture->oldest && capture->newest) {
    add("quorate_backup_window_start_timestamp_seconds", "The first moment that can be restored.",
        Time(capture->oldest->time));
    add("quorate_backup_unstored_revisions", "The revisions that the store does not have yet.",
        std::max<int64_t>(report.revision - capture->newest->revision, 0));
  }
  return metrics::render(std::move(samples));
}

}  // namespace quorate::agent
