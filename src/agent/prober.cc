#include "agent/prober.h"

#include <algorithm>

#include "agent/client_hosts.h"

namespace quorate::agent {
namespace {

constexpr Duration kCalmInterval = 500ms;
constexpr Duration kWatchfulInterval = 200ms;
constexpr Duration kEagerInterval = 50ms;
// One change is usually the first of several, each of which the operator is waiting for.
constexpr Duration kEagerness = 1s;
// The kernel walks all of a host's sockets for that.
constexpr Duration kBetweenLooksAtClients = 5s;

uint64_t leader_of(const Findings& findings) { return findings.status ? findings.status->leader : 0; }

}  // namespace

Prober::Prober(SharedFacts& shared)
    : shared_(shared), thread_([this](const std::stop_token& stop) { keep_probing(stop); }) {}

void Prober::probe() {
  std::shared_ptr<LocalEtcd> etcd;
  uint64_t number = 0;
  {
    const auto facts = shared_.lock();
    etcd = facts->etcd;
    number = ++begun_;
  }
  if (!etcd) return;
  Findings findings = etcd->probe();
  const bool is_due = findings.state == api::EtcdState::Serving && net::Clock::now() >= next_trend_.load();
  if (is_due) next_trend_ = net::Clock::now() + Trends::kPeriod;
  const auto page = is_due ? etcd->metrics(kCalmInterval) : Result<std::string>(Error{});

  const auto facts = shared_.lock();
  if (facts->etcd != etcd) return;
  // Also if a later probe has overtaken this one, as it often does while the metrics are read.
  if (page && findings.status) facts->trends.note(wall_clock(), findings.status->db_size_in_use, *page);
  if (number < kept_) return;
  if (findings.read_took) facts->reads = {facts->reads.count + 1, facts->reads.seconds + findings.read_took->count()};
  kept_ = number;
  keep(*facts, std::move(findings));
}

void Prober::keep(Facts& facts, Findings findings) {
  if (findings.state != facts.findings.state || findings.membership != facts.findings.membership ||
      leader_of(findings) != leader_of(facts.findings)) {
    last_change_ = net::Clock::now();
  }
  if (const auto& status = findings.status) {
    // No report may show an etcd that answers on a volume that is Blank.
    if (facts.volume.record().data == api::DataState::Blank && !facts.volume.inspect()) return;
    if (facts.volume.record().id != api::MemberId{status->id}) {
      Record record = facts.volume.record();
      record.id = api::MemberId{status->id};
      record.cluster_id = status->cluster_id;
      facts.volume.note(std::move(record));
    }
  }
  facts.findings = std::move(findings);
}

Duration Prober::interval(const Facts& facts) const {
  const Findings& findings = facts.findings;
  if (!facts.etcd) return kCalmInterval;
  if (findings.state == api::EtcdState::Starting || net::Clock::now() - last_change_ < kEagerness)
    return kEagerInterval;
  const bool settled =
      findings.state == api::EtcdState::Serving && std::ranges::none_of(findings.membership, &api::Peer::learner);
  return settled ? kCalmInterval : kWatchfulInterval;
}

// API servers are given a static pod's own address, and nothing else shows which of them still use it.
void Prober::look_at_clients() {
  int port = 0;
  {
    const auto facts = shared_.lock();
    const auto& assignment = facts->volume.record().assignment;
    if (facts->manifest.empty() || !assignment) return;
    port = assignment->client_port;
  }
  std::vector<std::string> hosts = hosts_connected_to(port);
  shared_.lock()->client_hosts = std::move(hosts);
}

void Prober::keep_probing(const std::stop_token& stop) {
  net::Clock::time_point next_look;
  while (!stop.stop_requested()) {
    if (net::Clock::now() >= next_look) {
      look_at_clients();
      next_look = net::Clock::now() + kBetweenLooksAtClients;
    }
    const int starts = shared_.lock()->starts;
    probe();
    const Duration pause = interval(*shared_.lock());
    shared_.await(pause, [&](const Facts& facts) { return facts.starts != starts; }, stop);
  }
}

}  // namespace quorate::agent
