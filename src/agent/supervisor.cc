#include "agent/supervisor.h"

#include <algorithm>
#include <cstdio>

#include "agent/admission.h"
#include "agent/protocol/protocol.h"
#include "api/names.h"
#include "api/values.h"
#include "lib/base/cgroup.h"
#include "lib/etcd/last_error.h"
#include "lib/pki/pki.h"

namespace quorate::agent {
namespace {

using net::Clock;

constexpr Duration kInspectionInterval = 500ms;
// Until the log is seen the start authorization is live, so that time is kept short.
constexpr Duration kFirstLogInterval = 20ms;
// A job fills a disk quickly.
constexpr Duration kJobInterval = 50ms;
constexpr Duration kSteadyRun = 10s;
constexpr Duration kHeadStart = 150ms;
constexpr int kCrashesThatFallBack = 3;
// etcd would wait 7 s for open watches, serving nobody. All that it has acknowledged is on disk, so it may be killed.
constexpr Duration kStopGrace = 500ms;

Duration back_off(int crashes) { return std::min<Duration>(50ms * (1 << std::min(crashes, 7)), 5s); }

Record record_to_start(const Facts& facts) {
  Record record = facts.volume.record();
  if (!facts.fallback.empty() && record.proven_flags) record.assignment->config.flags = *record.proven_flags;
  return record;
}

void note_service(Facts& facts, const Workspace& workspace) {
  if (facts.manifest.empty() || facts.findings.state != api::EtcdState::Serving || !facts.running) return;
  if (facts.volume.record().proven_flags == facts.running->flags && !facts.volume.record().joining) return;
  if (!facts.findings.client_port_problem.empty() && !facts.volume.record().joining) return;
  Record record = facts.volume.record();
  if (std::exchange(record.joining, false) && !workspace.write_leaves(record)) return;
  if (facts.findings.client_port_problem.empty()) record.proven_flags = facts.running->flags;
  facts.volume.note(std::move(record));
}

// etcd replays its log from raft's last snapshot, which in a quiet cluster may be several releases old. It reads only
// the entries of the series before its own: 3.7 panics at those of 3.5. So each series leaves a snapshot.
void note_series(Volume& volume, const std::string& series) {
  if (volume.record().series == series) return;
  Record record = volume.record();
  record.owes_snapshot = record.data == api::DataState::Present && !record.series.empty();
  record.series = series;
  volume.note(std::move(record));
}

void note_snapshot(Facts& facts) {
  if (!facts.findings.has_made_snapshot) return;
  Record record = facts.volume.record();
  record.owes_snapshot = false;
  facts.volume.note(std::move(record));
}

// Nothing if the member's own certificate could not stand in for a client's, since a failure would then prove nothing.
std::optional<etcd::Endpoint> as_a_client(const Record& record, const api::EtcdConfig& config,
                                          const std::string& host) {
  const api::Assignment& assignment = *record.assignment;
  etcd::Endpoint endpoint{.target = protocol::grpc_target(host, assignment.client_port)};
  if (!config.client_tls) return endpoint;

  const pki::Use use{wall_clock(), true, checks_client_certificates(config), {assignment.address}};
  if (!record.client || config.flags.contains("client-cert-allowed-hostname") ||
      !pki::verify(record.client->serving_pem, assignment.client_trust_pem, use)) {
    return std::nullopt;
  }
  endpoint.trusted = assignment.client_trust_pem;
  endpoint.server_name = assignment.address;
  if (use.client)
    std::tie(endpoint.certificate, endpoint.key) = std::pair(record.client->serving_pem, record.client->key_pem);
  return endpoint;
}

std::string out_of_memory(int64_t limit) {
  return format("etcd {}, and was killed{}", api::kOutOfMemory,
                limit > 0 ? ": raise its limit of " + api::approximate_size(limit) : "");
}

std::shared_ptr<LocalEtcd> connect(const Options& options, const Workspace& workspace, const Volume& volume,
                                   const api::EtcdConfig& config) {
  const api::Assignment& assignment = *volume.record().assignment;
  const std::string& address = options.listen_address;
  const std::string host = address.empty() || address == "0.0.0.0" || address == "::" ? "127.0.0.1" : address;
  std::string shared_port;
  if (assignment.config.client_plain && assignment.config.client_tls) {
    shared_port = protocol::grpc_target(host, assignment.client_port);
  }
  std::string snapshot_folder;
  if (volume.record().owes_snapshot) snapshot_folder = volume.path() + "/" + assignment.data_directory + "/member/snap";
  return std::make_shared<LocalEtcd>(workspace.socket(), "http://" + api::host_and_port(host, options.metrics_port),
                                     std::move(shared_port), assignment.jwt_key_pem, std::move(snapshot_folder),
                                     as_a_client(volume.record(), config, host));
}

}  // namespace

Supervisor::Supervisor(const Options& options, Result<EtcdExecutable> executable, const Workspace& workspace,
                       SharedFacts& shared, Events& events, Log log)
    : options_(options),
      executable_(std::move(executable)),
      workspace_(workspace),
      shared_(shared),
      events_(events),
      log_(std::move(log)),
      jobs_(options.own_executable, workspace, log_),
      capture_files_(workspace, log_) {}

void Supervisor::run() {
  while (!events_.told_to_stop()) events_.wait(step());
  shared_.lock()->obstacle = "the agent is stopping";
  if (process_) stop();
}

Duration Supervisor::step() {
  reap_orphans({process_ ? process_->id() : 0, jobs_.child()});
  while (true) {
    {
      const auto facts = shared_.lock();
      if (executable_) facts->version = executable_->version;
      note_snapshot(*facts);
      notice_crash(*facts);
      notice_broken_client_port(*facts);
      facts->obstacle = find_obstacle(*facts);
      if (!must_stop(*facts)) {
        jobs_.step(*facts, executable_ ? executable_->path : options_.etcd);
        capture_files_.step(*facts);
        forgive_crashes(*facts);
        note_service(*facts, workspace_);
        start_if_due(*facts);
        facts->orders_followed = facts->orders_given;
        // A standby's job never ends, and no etcd runs beside it.
        if (jobs_.child() != 0) return facts->job->kind == api::Job::Kind::Follow ? kInspectionInterval : kJobInterval;
        if (process_) {
          const Record& record = facts->volume.record();
          return record.assignment->authorization || record.joining ? kFirstLogInterval : kInspectionInterval;
        }
        if (!facts->obstacle.empty()) return kInspectionInterval;
        return std::min(std::chrono::ceil<Duration>(facts->next_start - Clock::now()), kInspectionInterval);
      }
    }
    stop();
    if (events_.told_to_stop()) return 0ms;
  }
}

void Supervisor::notice_crash(Facts& facts) {
  const auto ending = process_ ? process_->ending() : std::nullopt;
  if (!ending) return;
  const bool ran_as_assigned = facts.running == record_to_start(facts).assignment->config;
  std::string last_words = last_error_.empty() ? "etcd " + *ending : last_error_;
  if (const ContainerMemory memory = container_memory(); last_error_.empty() && memory.kills > kills_at_start_) {
    last_words = out_of_memory(memory.limit);
  }
  log_.with("lastError", last_words).warn("etcd " + *ending);
  forget_process(facts);
  if (ran_as_assigned) count_crash(facts, std::move(last_words));
}

void Supervisor::count_crash(Facts& facts, std::string last_words) {
  ++facts.crashes;
  facts.last_words = std::move(last_words);
  facts.next_start = Clock::now() + back_off(facts.crashes);
  const Record& record = facts.volume.record();
  if (facts.crashes >= kCrashesThatFallBack && facts.fallback.empty() && record.proven_flags &&
      *record.proven_flags != record.assignment->config.flags) {
    log_.warn("going back to the last flags with which etcd served");
    facts.fallback = facts.last_words;
  }
}

void Supervisor::notice_broken_client_port(Facts& facts) const {
  const auto& proven = facts.volume.record().proven_flags;
  if (facts.findings.client_port_problem.empty() || Clock::now() - started_ < kSteadyRun) return;
  if (!facts.fallback.empty() || !proven || *proven == facts.running->flags) return;
  log_.warn("going back to the last flags with which etcd served");
  facts.fallback = facts.findings.client_port_problem;
  facts.restart_wanted = true;
}

void Supervisor::forgive_crashes(Facts& facts) const {
  // A start that takes long to fail, as a join does while it looks up names, is not steady.
  const bool got_going = facts.findings.state != api::EtcdState::Starting;
  if (!process_ || !got_going || Clock::now() - started_ < kSteadyRun) return;
  facts.crashes = 0;
  facts.last_words.clear();
}

std::string Supervisor::find_obstacle(Facts& facts) const {
  const Status inspection = facts.volume.inspect();
  const Record& record = facts.volume.record();
  if (record.data == api::DataState::Foreign) return facts.volume.why_foreign();
  if (!executable_) return executable_.error().message();
  if (!inspection) return inspection.error().message();
  return obstacle_to_start(record);
}

// A working etcd is never stopped for a config that cannot start yet.
bool Supervisor::must_stop(Facts& facts) const {
  if (!process_) return false;
  const Record& record = facts.volume.record();
  if (record.data == api::DataState::Lost || !record.fence.empty()) return true;
  if (!facts.obstacle.empty()) return false;
  if (facts.findings.turns_away_plain_clients) {
    log_.warn("etcd came up without serving plain clients, and is started again");
    return true;
  }
  if (facts.findings.has_made_snapshot) {
    log_.info("etcd has made a snapshot of what another minor version logged, and is started again");
    return true;
  }
  return facts.restart_wanted && facts.running != record_to_start(facts).assignment->config;
}

void Supervisor::start_if_due(Facts& facts) {
  if (process_ || !facts.obstacle.empty() || Clock::now() < facts.next_start) return;
  if (founds_after_another(*facts.volume.record().assignment) && !std::exchange(has_given_head_start_, true)) {
    facts.next_start = Clock::now() + kHeadStart;
    return;
  }
  if (const Status started = start(facts); !started) count_crash(facts, started.error().message());
}

Status Supervisor::start(Facts& facts) {
  note_series(facts.volume, executable_->series.text());
  const Record record = record_to_start(facts);
  QUORATE_TRY(workspace_.write(files_read_at_start(record)));
  QUORATE_TRY(workspace_.write_leaves(record));
  workspace_.remove_socket();

  std::vector<std::string> command = etcd_arguments(
      record, {facts.volume.path(), options_.listen_address, options_.metrics_port, executable_->series});
  command.insert(command.begin(), executable_->path);
  last_error_.clear();
  auto process = Process::start(std::move(command), workspace_.path(), [this](std::string_view line) {
    std::fwrite(line.data(), 1, line.size(), stderr);
    // The first error is the cause; later ones follow from it.
    if (last_error_.empty()) last_error_ = etcd::last_error_in(line.substr(0, line.find('\n')));
  });
  QUORATE_TRY(process);

  process_ = *std::move(process);
  started_ = Clock::now();
  facts.running = record.assignment->config;
  facts.etcd = connect(options_, workspace_, facts.volume, *facts.running);
  kills_at_start_ = container_memory().kills;
  facts.restart_wanted = false;
  ++facts.starts;
  return {};
}

void Supervisor::stop() {
  std::shared_ptr<LocalEtcd> etcd;
  {
    const auto facts = shared_.lock();
    etcd = std::exchange(facts->etcd, nullptr);
    facts->findings = {};
  }
  // etcd would do this itself, but only after it has stopped serving clients.
  if (const Status handed = etcd->hand_over_leadership(); !handed) log_.warn(handed.error().message());
  etcd.reset();

  process_->terminate();
  const net::Deadline grace(kStopGrace);
  while (!process_->ending() && grace.check()) events_.wait(grace.remaining());
  process_->kill();
  log_.info("stopped etcd, which " + *process_->ending());
  forget_process(*shared_.lock());
}

void Supervisor::forget_process(Facts& facts) {
  process_.reset();
  facts.running.reset();
  facts.etcd.reset();
  facts.findings = {};
  facts.hash.reset();
}

}  // namespace quorate::agent
