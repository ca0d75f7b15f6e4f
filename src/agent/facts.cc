#include "agent/facts.h"

#include "lib/etcd/version.h"

namespace quorate::agent {
namespace {

using api::EtcdState;

const char* in_words(EtcdState state) {
  switch (state) {
    case EtcdState::Stopped: return "etcd is stopped";
    case EtcdState::Starting: return "etcd is starting";
    case EtcdState::Crashing: return "etcd is crashing";
    case EtcdState::WaitingForQuorum: return "etcd is waiting for quorum";
    case EtcdState::Learning: return "etcd is learning";
    case EtcdState::Serving: return "etcd is serving";
    case EtcdState::Unresponsive: return "etcd is unresponsive";
  }
  return "";
}

void add_record(api::Report& report, const Record& record) {
  report.volume_id = record.volume_id;
  report.data = record.data;
  if (const auto& assignment = record.assignment) {
    report.epoch = assignment->epoch;
    report.data_directory = assignment->data_directory;
    report.assigned = assignment->config;
    report.authorization = assignment->authorization;
    report.client_trust_pem = assignment->client_trust_pem;
    report.peer_trust_pem = assignment->peer_trust_pem;
  }
  if (record.client) report.client_leaf = record.client->leaf;
  if (record.peer) report.peer_leaf = record.peer->leaf;
  report.id = record.id;
  report.cluster_id = record.cluster_id;
  report.compacted_revision = record.compacted_revision;
  report.last_defragmentation = record.last_defragmentation;
  report.fence = record.fence;
  if (record.capture) report.capture_order = record.capture->id;
  if (record.prepared) {
    report.prepared_directory = record.prepared->directory;
    report.job = record.prepared->outcome;
  }
}

void add_findings(api::Report& report, const Findings& findings) {
  if (!findings.status) return;
  const etcd::MemberStatus& status = *findings.status;
  report.leader = api::MemberId{status.leader};
  report.term = status.term;
  report.applied_index = status.applied_index;
  report.revision = status.revision;
  report.db_size = status.db_size;
  report.db_size_in_use = status.db_size_in_use;
  report.cluster_version = findings.cluster_version;
  if (const auto storage = etcd::parse_series(status.storage_version)) report.storage_version = storage->text();
  if (report.state != EtcdState::Serving) return;
  report.membership = findings.membership;
  report.auth_enabled = findings.auth_enabled;
  report.client_port_problem = findings.client_port_problem;
  report.downgrade_enabled = status.downgrade_enabled;
  for (const etcd::Alarm& alarm : status.alarms) {
    const bool corrupt = alarm.kind == etcd::Alarm::Kind::Corrupt;
    report.alarms.push_back(
        {api::MemberId{alarm.member}, corrupt ? api::Alarm::Kind::Corrupt : api::Alarm::Kind::NoSpace});
  }
}

}  // namespace

EtcdState Facts::state() const {
  if (!etcd && !obstacle.empty()) return EtcdState::Stopped;
  if (defragmenting && etcd) return EtcdState::Unresponsive;
  if (crashes > 0 && !findings.status) return EtcdState::Crashing;
  // Clients cannot reach it yet.
  if (findings.state == EtcdState::Serving && volume.record().joining) return EtcdState::Learning;
  return findings.state;
}

api::Report Facts::report() const {
  api::Report report{.protocol = api::kProtocol};
  add_record(report, volume.record());
  report.disk_free = volume.free_bytes();
  report.running = running;
  report.state = state();
  report.starts = starts;
  report.crashes = crashes;
  report.last_error = obstacle.empty() ? last_words : obstacle;
  report.version = version;
  report.manifest = manifest;
  report.fallback = fallback;
  report.client_hosts = client_hosts;
  report.hash = hash;
  report.reads = reads;
  report.latencies = {answer_latency, disk_latency};
  for (const auto& [url, contact] : peer_contacts) report.latencies.peers.push_back(contact);
  report.growth = trends.growth();
  report.sync_latency = trends.sync_latency();
  report.capture = capture;
  if (job_report) report.job = job_report;
  add_findings(report, findings);
  return report;
}

void SharedFacts::publish() {
  api::Report report = facts_.report();
  if (report.state != state_) {
    state_ = report.state;
    state_since_ = wall_clock();
    (report.last_error.empty() ? log_ : log_.with("lastError", report.last_error)).info(in_words(state_));
  }
  report.state_since = state_since_;
  publisher_.post(std::move(report), net::Clock::now());
  changed_.notify_all();
}

}  // namespace quorate::agent
