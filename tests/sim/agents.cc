#include <algorithm>

#include "sim/world.h"

// The agent, as src/agent behaves.
namespace quorate::sim {
namespace {

using api::DataState;
using api::EtcdState;

constexpr Duration kSteadyRun = 10s;
constexpr int kCrashesThatFallBack = 3;

api::EtcdConfig config_to_start(const Site& site) {
  api::EtcdConfig config = site.claim->disk.assignment->config;
  if (!site.pod->agent.fallback.empty()) config.flags = *site.claim->disk.proven_flags;
  return config;
}

std::string_view obstacle_to_start(const Disk& disk) {
  if (disk.data == DataState::Lost) return "the member's log is gone";
  if (!disk.fence.empty()) return "it is fenced for a restore or a recovery";
  if (!disk.assignment) return "the agent has no assignment";
  const api::EtcdConfig& config = disk.assignment->config;
  if (config.client_tls && !disk.client_leaf) return "the client certificate is missing";
  if (config.client_tls && config.requires_client_certificate && config.client_trust.empty()) {
    return "the client CA is missing";
  }
  if ((config.peer_tls || !config.peer_trust.empty()) && !disk.peer_leaf) return "the peer certificate is missing";
  if (config.peer_tls && config.peer_trust.empty()) return "the peer CA is missing";
  if (disk.data == DataState::Blank && !disk.assignment->authorization)
    return "it has no data yet, and waits to be added to etcd";
  return "";
}

void crash(World& world, Site& site, std::string last_words) {
  Agent& agent = site.pod->agent;
  if (agent.crashes < 2) world.note("  etcd on {} exits: {}", site.name, last_words);
  if (agent.etcd->config == config_to_start(site)) {
    agent.last_words = std::move(last_words);
    agent.next_start = world.now + std::min<Duration>(50ms * (1 << std::min(++agent.crashes, 7)), 5s);
    const auto& proven = site.claim->disk.proven_flags;
    if (agent.crashes >= kCrashesThatFallBack && proven && *proven != agent.etcd->config.flags) {
      agent.fallback = agent.last_words;
    }
  }
  agent.etcd.reset();
}

EtcdState state_of(const World& world, Site& site) {
  Agent& agent = site.pod->agent;
  if (!agent.etcd) {
    if (!site.claim || site.node.off || !obstacle_to_start(site.claim->disk).empty()) return EtcdState::Stopped;
    return agent.crashes > 0 ? EtcdState::Crashing : EtcdState::Starting;
  }
  Process& process = *agent.etcd;
  const bool has_leader = follows(world, site);
  process.has_answered = process.has_answered || has_leader;
  if (!process.has_answered && agent.crashes > 0) return EtcdState::Crashing;
  if (!process.up) return EtcdState::Starting;
  if (process.frozen || process.busy_until > world.now) return EtcdState::Unresponsive;
  if (!has_leader) return EtcdState::WaitingForQuorum;
  // A slow learner's agent also hears of its promotion later than the leader's does.
  if (peer_of(world, site)->learner) process.learns_until = world.now + std::min<Duration>(world.learner_delay, 3s);
  const bool is_learning = peer_of(world, site)->learner || world.now < process.learns_until;
  return is_learning ? EtcdState::Learning : EtcdState::Serving;
}

std::string series(int minor) { return minor == 0 ? "" : std::string("3.") + static_cast<char>('0' + minor); }

void add_answers(const World& world, const Site& site, api::Report& report) {
  const Disk& disk = site.claim->disk;
  const Etcd& etcd = etcd_of(world, site);
  report.leader = report.state == EtcdState::WaitingForQuorum ? api::MemberId::None : etcd.leader;
  report.term = etcd.term;
  report.applied_index = disk.applied;
  report.revision = disk.revision;
  report.db_size = disk.db_size;
  report.db_size_in_use = std::min(disk.db_size, etcd.live_bytes + etcd.history_bytes);
  report.cluster_version = series(disk.cluster_minor);
  if (site.pod->settings.version.minor >= 6) report.storage_version = series(disk.storage_minor);
  if (report.state != EtcdState::Serving) return;
  report.membership = etcd.membership.peers;
  report.alarms = etcd.alarms;
  report.auth_enabled = etcd.auth_enabled;
  if (site.pod->settings.version.minor >= 6) report.downgrade_enabled = etcd.versions.downgrade_to != 0;
}

bool is_prepared_for(const Disk& disk, const api::Assignment& assignment) {
  return disk.prepared && disk.prepared->directory == assignment.data_directory;
}

std::string_view conflict_with(const Site& site, const api::Assignment& assignment) {
  const Disk& disk = site.claim->disk;
  const bool seeds =
      assignment.authorization && assignment.authorization->kind == api::StartAuthorization::Kind::Prepared;
  const bool has_taken = disk.assignment && disk.assignment->data_directory == assignment.data_directory;
  if (assignment.authorization && assignment.authorization->volume_id != disk.id)
    return "the start authorization is for another volume";
  if (seeds && !has_taken && !is_prepared_for(disk, assignment)) return "no job has prepared the directory";
  if (!seeds && is_prepared_for(disk, assignment)) return "prepared data needs a start authorization";
  if (!disk.assignment) return "";
  if (assignment.epoch < disk.assignment->epoch) return "the epoch is older";
  if (disk.data != DataState::Blank && !has_taken && !seeds) return "the member's data is in another directory";
  return site.process() != nullptr && !has_taken ? "etcd still runs on the old data" : "";
}

}  // namespace

void stop_etcd(World& world, Site& site, bool gracefully) {
  if (site.process() == nullptr) return;
  if (gracefully) hand_over_leadership(world, site);
  site.pod->agent.etcd.reset();
}

void supervise(World& world, Site& site) {
  Agent& agent = site.pod->agent;
  Disk& disk = site.claim->disk;
  if (disk.id.empty()) disk.id = format("volume-{}", ++world.serial);
  const bool can_start = obstacle_to_start(disk).empty();
  if (agent.etcd && (disk.data == DataState::Lost || !disk.fence.empty() ||
                     (can_start && agent.restart_wanted && agent.etcd->config != disk.assignment->config))) {
    stop_etcd(world, site, true);
  }
  run_job(world, site);
  if (!agent.etcd) {
    if (!can_start || world.now < agent.next_start) return;
    agent.etcd = Process{.config = config_to_start(site), .up_at = world.now + world.delay(2)};
    agent.restart_wanted = false;
    ++agent.starts;
    ++site.etcd_starts;
    return;
  }
  if (world.now < agent.etcd->up_at || agent.etcd->frozen) return;
  std::string last_words = agent.etcd->up ? reason_to_exit(world, site) : boot_etcd(world, site);
  if (!last_words.empty()) return crash(world, site, std::move(last_words));
  if (!agent.etcd->up) {
    agent.etcd->up = true;
    agent.etcd->up_at = world.now;
  } else if (world.now - agent.etcd->up_at >= kSteadyRun) {
    agent.crashes = 0;
    agent.last_words.clear();
  }
}

Status assign(World& world, Site& site, api::Assignment assignment, bool restart) {
  Agent& agent = site.pod->agent;
  Disk& disk = site.claim->disk;
  if (const std::string_view conflict = conflict_with(site, assignment); !conflict.empty()) {
    return Error{Code::AgentRefused, "assign", std::string(conflict)};
  }
  if (is_prepared_for(disk, assignment)) begin_epoch(world, site, assignment.epoch);
  if (disk.data != DataState::Blank) {
    assignment.authorization.reset();
  } else if (!assignment.authorization && disk.assignment) {
    assignment.authorization = disk.assignment->authorization;
  }
  if (!disk.assignment || disk.assignment->config != assignment.config ||
      disk.assignment->data_directory != assignment.data_directory) {
    agent.restart_wanted = agent.state == EtcdState::Crashing;
    agent.crashes = 0;
    agent.last_words.clear();
    agent.fallback.clear();
    agent.next_start = {};
  }
  agent.restart_wanted = agent.restart_wanted || restart;
  disk.assignment = std::move(assignment);
  supervise(world, site);
  return {};
}

void probe(World& world) {
  for (auto& [ordinal, site] : world.sites) {
    if (!site.pod) continue;
    const EtcdState state = state_of(world, site);
    Agent& agent = site.pod->agent;
    if (state == agent.state) continue;
    if (state == EtcdState::Serving && world.on_nodes()) site.claim->disk.proven_flags = agent.etcd->config.flags;
    if (state == EtcdState::Serving) world.note("  {} serves", site.name);
    if (agent.state == EtcdState::Serving) world.note("  {} stops serving", site.name);
    agent.state = state;
    agent.state_since = world.now;
  }
}

api::Report report_of(const World& world, const Site& site) {
  const Agent& agent = site.pod->agent;
  const Disk& disk = site.claim->disk;
  api::Report report{.protocol = api::kProtocol};
  report.volume_id = disk.id;
  report.data = disk.data;
  report.disk_free = world.disk_size.value_or(site.claim->storage.size).bytes - disk.db_size;
  if (disk.assignment) {
    report.epoch = disk.assignment->epoch;
    report.data_directory = disk.assignment->data_directory;
    report.assigned = disk.assignment->config;
    report.authorization = disk.assignment->authorization;
  }
  report.client_leaf = disk.client_leaf;
  report.peer_leaf = disk.peer_leaf;
  report.state = agent.state;
  report.state_since = agent.state_since;
  report.starts = agent.starts;
  report.crashes = agent.crashes;
  report.fallback = agent.fallback;
  report.last_error = obstacle_to_start(disk);
  if (report.last_error.empty()) report.last_error = agent.last_words;
  report.version = site.pod->settings.version.text();
  if (!disk.hides_ids) std::tie(report.id, report.cluster_id) = std::pair(disk.member, disk.cluster_id);
  report.fence = disk.fence;
  if (disk.capture) report.capture_order = disk.capture->id;
  report.capture = capture_report(world, site);
  if (disk.prepared) {
    report.prepared_directory = disk.prepared->directory;
    report.job = disk.prepared->outcome;
  }
  if (agent.job_report) report.job = agent.job_report;
  report.compacted_revision = disk.compacted_revision;
  report.last_defragmentation = disk.defragmentation;
  if (!agent.etcd) return report;
  report.running = agent.etcd->config;
  report.hash = agent.etcd->hash;
  report.client_hosts = servers_connected_to(world, site);
  if (agent.etcd->has_answered) report.latencies = latencies_of(world, site);
  if (agent.etcd->has_answered && agent.state != EtcdState::Unresponsive) add_answers(world, site, report);
  return report;
}

}  // namespace quorate::sim
