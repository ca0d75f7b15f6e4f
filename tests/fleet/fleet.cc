#include "fleet/fleet.h"

namespace quorate::fleet {
namespace {

// Longer than an election, and than etcd's wait for steady contact.
constexpr Duration kTimeToSettle = 8s;

}  // namespace

std::string Fleet::start(const kube::Ref& pod, const std::string& token, const api::HostSettings& settings) {
  if (const auto known = addresses.find(pod.name); known != addresses.end()) return known->second;
  Cluster& cluster = clusters[pod.name.substr(0, pod.name.find('-'))];
  cluster.world.clients_write = false;
  sim::Site& site = cluster.world.sites[sim::ordinal_in(pod.name)];
  site.name = pod.name;
  site.claim.emplace();
  site.pod = sim::Pod{.settings = settings, .state = plan::HostState::Running, .agent = {.state_since = wall_clock()}};

  const int number = addresses_given++;
  const std::string address = format("10.128.{}.{}", number / 250, 1 + number % 250);
  addresses[pod.name] = address;
  Member& member = members[address];
  std::tie(member.pod, member.token, member.cluster, member.site) = std::tuple(pod, token, &cluster, &site);
  stir(cluster);
  return address;
}

void Fleet::stop(const std::string& pod) {
  const auto address = addresses.extract(pod);
  if (!address) return;
  Cluster& cluster = *members.extract(address.mapped()).mapped().cluster;
  cluster.world.sites.erase(sim::ordinal_in(pod));
  stir(cluster);
}

void Fleet::stir(Cluster& cluster) {
  cluster.busy_until = wall_clock() + kTimeToSettle;
  advance(cluster);
}

void Fleet::pass_time() {
  const Time now = wall_clock();
  for (auto& [name, cluster] : clusters) {
    if (now < cluster.busy_until) advance(cluster);
  }
}

void Fleet::advance(Cluster& cluster) {
  sim::World& world = cluster.world;
  world.now = wall_clock();
  for (auto& [ordinal, site] : world.sites) sim::supervise(world, site);
  // With no clients, a real log stands still.
  world.etcd.index = 1;
  sim::replicate(world);
  sim::probe(world);
  for (auto& [ordinal, site] : world.sites) {
    Member& member = members.at(addresses.at(site.name));
    api::Report report = sim::report_of(world, site);
    if (const auto& assignment = site.claim->disk.assignment) {
      report.client_trust_pem = assignment->client_trust_pem;
      report.peer_trust_pem = assignment->peer_trust_pem;
    }
    member.publisher.post(std::move(report), std::chrono::steady_clock::now());
    if (const auto news = member.publisher.await(member.announcements, 0ms)) {
      member.announcements = news->announcements;
      for (const auto& [follower, tell] : member.followers) tell();
    }
    const bool serves = site.pod->agent.state == api::EtcdState::Serving;
    if (std::exchange(site.pod->ready, serves) != serves) on_readiness(member.pod);
  }
}

}  // namespace quorate::fleet
