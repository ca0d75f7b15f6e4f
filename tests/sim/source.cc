#include <algorithm>

#include "sim/invariants.h"

// The etcd that a cluster migrates from. Its members are sites that Quorate has no objects for, and cannot ask.
namespace quorate::sim {
namespace {

constexpr int kFirstOrdinalOfSource = 1000;

int count_voters(const World& world, bool of_source) {
  return static_cast<int>(std::ranges::count_if(world.etcd.membership.peers, [&](const api::Peer& it) {
    return !it.learner && (ordinal_in(it.peer_url) >= kFirstOrdinalOfSource) == of_source;
  }));
}

}  // namespace

void start_source(World& world, int size) {
  const api::Version version = world.defaults.newest.of(world.manifest.version);
  world.manifest.bootstrap.join = api::Join{{"http://old:2379"}};
  world.manifest.tls.peer.mode = api::TlsMode::Disabled;
  world.etcd = {.cluster_id = 77, .epoch = 1, .versions = {.cluster = version.minor}};
  for (int ordinal = kFirstOrdinalOfSource; ordinal < kFirstOrdinalOfSource + size; ++ordinal) {
    Site& site = world.sites[ordinal] = {.name = format("old-{}", ordinal), .is_of_source = true};
    const api::MemberId id = new_member_id(world, ordinal);
    world.etcd.membership.peers.push_back({id, site.name, format("http://{}.old:2380", site.name), false});
    site.claim.emplace().disk = {.id = site.name,
                                 .data = api::DataState::Present,
                                 .assignment = api::Assignment{.epoch = 1, .config = {.client_plain = true}},
                                 .member = id,
                                 .cluster_id = world.etcd.cluster_id,
                                 .cluster_minor = version.minor,
                                 .storage_minor = version.minor};
    site.claim->mirror.emplace().volume_id = site.name;
    site.pod = Pod{.settings = {.version = version}, .state = plan::HostState::Running};
  }
  for (int second = 0; second < 10; ++second) elapse(world, 1s);
}

// As etcd's --force-new-cluster does, it keeps the cluster's ID and removes all other members.
void force_new_source(World& world) {
  std::vector<api::Peer>& peers = world.etcd.membership.peers;
  const auto kept =
      std::ranges::find_if(peers, [](const api::Peer& it) { return ordinal_in(it.peer_url) >= kFirstOrdinalOfSource; });
  if (kept != peers.end()) peers = {*kept};
}

Site* source_in_reach(World& world, const Site& caller) {
  for (auto& [ordinal, site] : world.sites) {
    if (site.is_of_source && site.island == caller.island && serves(world, site)) return &site;
  }
  return nullptr;
}

void observe_source(const World& world, plan::Observation& seen) {
  if (!seen.spec.bootstrap.join || (seen.status.bootstrapped && !seen.status.migration)) return;
  const auto caller = std::ranges::max_element(
      seen.members, {}, [](const plan::Member& it) { return std::pair(it.report.has_value(), it.host.ready); });
  if (caller == seen.members.end() || !caller->report) return;
  api::SourceReport report{.cluster_id = world.etcd.cluster_id,
                           .leader = world.etcd.leader,
                           .db_size = world.etcd.live_bytes,
                           .has_alarm = !world.etcd.alarms.empty(),
                           .membership = world.etcd.membership.peers};
  for (const auto& [ordinal, site] : world.sites) {
    if (!site.is_of_source || site.island != world.sites.at(caller->spec.ordinal).island || !serves(world, site))
      continue;
    report.serving.push_back(site.claim->disk.member);
    report.version = site.pod->settings.version.text();
  }
  if (report.serving.empty()) {
    seen.source_problem = "no endpoint serves";
  } else {
    seen.source = std::move(report);
  }
}

bool shares_membership_with_source(const World& world) { return count_voters(world, true) > 0; }

void check_source_keeps_majority(const World& world) {
  if (!shares_membership_with_source(world) || world.source_may_go) return;
  require(count_voters(world, true) > count_voters(world, false), 14,
          "the source loses its majority before it is retired");
}

}  // namespace quorate::sim
