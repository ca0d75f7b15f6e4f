#include "agent/latency_monitor.h"

#include <algorithm>
#include <bit>
#include <random>

#include "api/names.h"
#include "lib/net/url.h"

namespace quorate::agent {
namespace {

constexpr size_t kLatencySamples = 9;
constexpr Duration kLeastLatency = 4ms;
constexpr Duration kLongestAnswer = 1500ms;
// etcd's default election timeout.
constexpr Duration kSilenceOfPeer = 1s;
constexpr Duration kBetweenTriesOfNewPeer = 2s;
constexpr Duration kBetweenLooksAtDisk = 3s;
constexpr Duration kMemoryOfDisk = 30s;
constexpr const char* kLogSyncs = "etcd_disk_wal_fsync_duration_seconds";
constexpr double kSyncsForAMedian = 5;

Duration rounded_up(std::chrono::duration<double> latency) {
  const Duration whole = std::max(std::chrono::round<Duration>(latency), kLeastLatency);
  return Duration(std::bit_ceil(static_cast<uint64_t>(whole.count())));
}

// At random, since a regular pause could keep in step with a process that is stopped at regular times.
Duration pause_between_samples() {
  thread_local std::minstd_rand random(std::random_device{}());
  return Duration(std::uniform_int_distribution(250, 550)(random));
}

}  // namespace

void RecentLatency::add(net::Clock::duration sample) {
  samples_.push_back(sample);
  if (samples_.size() > kLatencySamples) samples_.pop_front();
}

Duration RecentLatency::median() const {
  if (samples_.size() < kLatencySamples) return {};
  std::vector sorted(samples_.begin(), samples_.end());
  std::ranges::sort(sorted);
  return rounded_up(sorted[kLatencySamples / 2]);
}

void DiskLatency::note(net::Clock::time_point now, std::string_view page) {
  metrics::Scrape scrape(page, kLogSyncs);
  if (earlier_) {
    const metrics::Scrape lately = scrape.since(*earlier_);
    if (lately.sum(std::string(kLogSyncs) + "_count") < kSyncsForAMedian) return;
    medians_ = {now - measured_ < kMemoryOfDisk ? medians_[1] : Duration(),
                rounded_up(std::chrono::duration<double>(lately.quantile(kLogSyncs, 0.5).value_or(0)))};
    measured_ = now;
  }
  earlier_ = std::move(scrape);
}

Duration DiskLatency::median(net::Clock::time_point now) const {
  return now - measured_ < kMemoryOfDisk ? std::min(medians_[0], medians_[1]) : Duration();
}

LatencyMonitor::LatencyMonitor(SharedFacts& shared, int probe_port)
    : shared_(shared), probe_port_(probe_port), thread_([this](const std::stop_token& stop) { watch_etcd(stop); }) {}

void LatencyMonitor::watch_etcd(const std::stop_token& stop) {
  std::shared_ptr<LocalEtcd> measured;
  RecentLatency answers;
  DiskLatency disk;
  uint64_t applied_index = 0;
  net::Clock::time_point next_look;
  while (true) {
    const Duration pause = pause_between_samples();
    // From when the pause should end, so that time in which the whole container did not run counts too.
    const auto due = net::Clock::now() + pause;
    if (!net::sleep_for(pause, stop)) return;
    std::shared_ptr<LocalEtcd> etcd;
    if (const auto facts = shared_.lock(); !facts->defragmenting && facts->etcd && facts->etcd->has_answered())
      etcd = facts->etcd;
    if (std::exchange(measured, etcd) != etcd) std::tie(answers, disk) = std::pair(RecentLatency(), DiskLatency());
    if (etcd) {
      const auto status = etcd->client().status(kLongestAnswer);
      const auto now = net::Clock::now();
      answers.add(now - due);
      if (status && now >= next_look && std::exchange(applied_index, status->applied_index) != status->applied_index) {
        next_look = now + kBetweenLooksAtDisk;
        if (const auto page = etcd->metrics(kLongestAnswer)) disk.note(now, *page);
      }
    }
    follow_membership();
    const auto facts = shared_.lock();
    facts->answer_latency = answers.median();
    facts->disk_latency = disk.median(net::Clock::now());
  }
}

// etcd names the members only while it has quorum, so the last list stands meanwhile.
void LatencyMonitor::follow_membership() {
  std::map<std::string, std::string> agent_urls;
  {
    const auto facts = shared_.lock();
    const Record& record = facts->volume.record();
    if (facts->findings.membership.empty() || !record.assignment) return;
    for (const api::Peer& peer : facts->findings.membership) {
      const auto url = net::parse_url(peer.peer_url);
      if (peer.learner || peer.id == record.id || !url) continue;
      const int port = url->port + probe_port_ - record.assignment->peer_port;
      agent_urls[peer.peer_url] = "http://" + api::host_and_port(url->host, port);
    }
  }
  std::erase_if(peers_, [&](const auto& peer) { return !agent_urls.contains(peer.first); });
  for (const auto& [peer_url, agent_url] : agent_urls) {
    if (peers_.contains(peer_url)) continue;
    peers_.emplace(peer_url, [this, peer = peer_url, agent = agent_url](const std::stop_token& stop) {
      watch_peer(peer, agent, stop);
    });
  }
}

// One that has never answered may have no agent, or be behind a firewall, so it is not called silent.
void LatencyMonitor::watch_peer(const std::string& peer_url, const std::string& agent_url,
                                const std::stop_token& stop) {
  shared_.lock()->peer_contacts[peer_url] = {peer_url};
  const auto http = net::HttpClient::create({.url = agent_url, .max_body = 1024, .max_idle_connections = 1});
  RecentLatency round_trips;
  bool has_answered = false;
  while (http) {
    const auto began = net::Clock::now();
    const bool answers = http->send({.target = "/livez"}, kSilenceOfPeer, stop).ok();
    if (stop.stop_requested()) break;
    has_answered = has_answered || answers;
    if (answers) round_trips.add(net::Clock::now() - began);
    shared_.lock()->peer_contacts[peer_url] = {peer_url, round_trips.median(), has_answered && !answers};
    if (!net::sleep_for(has_answered ? pause_between_samples() : kBetweenTriesOfNewPeer, stop)) break;
  }
  shared_.lock()->peer_contacts.erase(peer_url);
}

}  // namespace quorate::agent
