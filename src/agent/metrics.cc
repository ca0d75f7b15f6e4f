#include "agent/metrics.h"

#include "lib/base/cgroup.h"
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
  add("quorate_agent_reads_total", "The linearizable reads with which etcd has been probed.", report.reads.count);
  add("quorate_agent_read_seconds_total", "How long those have taken.", report.reads.seconds);
  const auto seconds = [](Duration latency) { return std::chrono::duration<double>(latency).count(); };
  add("quorate_agent_answer_seconds", "How long etcd has lately taken over a call that needs no other member.",
      seconds(report.latencies.answer));
  add("quorate_agent_disk_sync_seconds", "How long a sync of etcd's log has lately taken.",
      seconds(report.latencies.disk));
  for (const api::PeerContact& peer : report.latencies.peers) {
    const metrics::Labels labels{{"peer", peer.peer_url}};
    samples.emplace_back(metrics::Family{"quorate_agent_peer_round_trip_seconds", "To another voter's agent, lately."},
                         labels, seconds(peer.round_trip));
    samples.emplace_back(metrics::Family{"quorate_agent_peer_silent", "Whether that agent has stopped answering."},
                         labels, peer.is_silent);
  }
  const ContainerCpu cpu = container_cpu();
  add("quorate_agent_cpu_periods_total", "The periods of its CPU limit in which the container has run.", cpu.periods);
  add("quorate_agent_cpu_throttled_periods_total", "Those in which it used the limit up.", cpu.throttled_periods);
  const ContainerMemory memory = container_memory();
  add("quorate_agent_memory_limit_bytes", "The container's memory limit; 0 if it has none.", memory.limit);
  add("quorate_agent_memory_held_bytes", "Its memory that the kernel cannot take back.", memory.held);
  add("quorate_agent_oom_kills_total", "Its processes that were killed for want of memory.", memory.kills);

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
