#include <algorithm>
#include <set>

#include "sim/invariants.h"

// etcd's processes: who reaches whom, who leads, and what keeps one from running.
namespace quorate::sim {
namespace {

using api::MemberId;

constexpr int kOrdinalBits = 16;

bool is_active(const World& world, const Site& site) {
  const Process* process = site.process();
  return process != nullptr && process->up && !process->frozen && process->busy_until <= world.now;
}

bool trusts(const World& world, const Site& site, const Site& other) {
  const std::optional<api::Leaf>& leaf = other.claim->disk.peer_leaf;
  return leaf && leaf->not_after > world.now && site.process()->config.peer_trust.contains(leaf->authority);
}

bool can_dial(const World& world, const Site& caller, const Site& callee) {
  const api::Peer* peer = peer_of(world, callee);
  if (peer == nullptr || caller.island != callee.island) return false;
  if (&etcd_of(world, caller) != &etcd_of(world, callee)) return false;
  const bool https = peer->peer_url.starts_with("https");
  if (https != callee.process()->config.peer_tls) return false;
  return !https || (trusts(world, caller, callee) && trusts(world, callee, caller));
}

bool reaches_a_member(const World& world, const Site& site) {
  return std::ranges::any_of(world.sites, [&](const auto& entry) {
    return &entry.second != &site && is_active(world, entry.second) && can_dial(world, site, entry.second);
  });
}

bool can_lead(const World& world, const Etcd& etcd, const Site& site) {
  if (!is_active(world, site) || &etcd_of(world, site) != &etcd) return false;
  const api::Peer* peer = peer_of(world, site);
  return peer != nullptr && !peer->learner && etcd.membership.has_quorum(contacts_of(world, site));
}

std::set<std::string> urls_in(std::string_view initial_cluster) {
  std::set<std::string> urls;
  while (!initial_cluster.empty()) {
    const std::string_view entry = initial_cluster.substr(0, initial_cluster.find(','));
    urls.emplace(entry.substr(entry.find('=') + 1));
    initial_cluster.remove_prefix(std::min(initial_cluster.size(), entry.size() + 1));
  }
  return urls;
}

uint64_t cluster_id_for(const std::string& text) {
  uint64_t cluster_id = 1;
  for (const char byte : text) cluster_id = cluster_id * 131 + byte;
  return cluster_id;
}

void succeed(World& world, Etcd next) {
  if (world.etcd.purged) {
    world.highest_revision = 0;
    // Only the store can tell a new cluster of the epochs before it.
    const bool has_read_store = world.cluster && world.cluster->status.epoch > 1;
    std::erase_if(world.restores_done, [&](const auto& it) {
      return !has_read_store || it.second.spec.epoch >= world.cluster->status.epoch;
    });
  }
  if (world.etcd.cluster_id != 0) world.former.push_back(std::move(world.etcd));
  world.etcd = std::move(next);
}

void found(World& world, const Site& site, const api::StartAuthorization& authorization) {
  Etcd etcd{.cluster_id = cluster_id_for(authorization.cluster_token + authorization.initial_cluster),
            .epoch = site.claim->disk.assignment->epoch};
  const auto is_it = [&](const Etcd& other) { return other.cluster_id == etcd.cluster_id; };
  if (is_it(world.etcd) || std::ranges::any_of(world.former, is_it)) return;
  for (const std::string& url : urls_in(authorization.initial_cluster)) {
    etcd.membership.peers.push_back({new_member_id(world, ordinal_at(world, url)), "", url, false});
  }
  // A founder that was given up may yet use its start authorization.
  if (etcd.epoch < world.etcd.epoch && !world.etcd.purged) return world.former.push_back(std::move(etcd));
  const bool one_runs = std::ranges::any_of(world.sites, [&](const auto& it) { return serves(world, it.second); });
  if (world.etcd.cluster_id != 0 && (!world.etcd.purged || one_runs)) {
    throw Violation{4, site.name + " founds a second cluster"};
  }
  succeed(world, std::move(etcd));
}

std::string begin_log(World& world, Site& site) {
  Disk& disk = site.claim->disk;
  const api::StartAuthorization authorization = *disk.assignment->authorization;
  const std::set<std::string> listed = urls_in(authorization.initial_cluster);
  const std::string url = format("{}://{}:{}", site.process()->config.peer_tls ? "https" : "http",
                                 disk.assignment->address, disk.assignment->peer_port);
  if (!listed.contains(url)) return "--initial-cluster does not have the advertised peer URL";
  const bool founds = authorization.kind == api::StartAuthorization::Kind::Found;
  if (founds) found(world, site, authorization);
  const Etcd& etcd = etcd_of(world, site);
  const std::vector<api::Peer>& peers = etcd.membership.peers;
  if (!founds && !reaches_a_member(world, site)) return "cannot fetch cluster info from peer urls";
  if (!founds && (listed.size() != peers.size() ||
                  !std::ranges::all_of(peers, [&](const api::Peer& peer) { return listed.contains(peer.peer_url); }))) {
    return "error validating peerURLs";
  }
  const auto self =
      std::ranges::find(peers, ordinal_in(site.name), [&](auto& it) { return ordinal_at(world, it.peer_url); });
  if (self == peers.end()) return "the member has been permanently removed from the cluster";
  if (!self->name.empty()) throw Violation{4, site.name + " returns under its old ID without its log"};
  disk.data = api::DataState::Present;
  disk.assignment->authorization.reset();
  disk.member = self->id;
  disk.cluster_id = etcd.cluster_id;
  if (self->learner) site.catches_up_at = world.now + world.learner_delay;
  return "";
}

// The newest minor version whose data its etcd reads.
int reads_up_to(const Site& site) {
  const int own = site.pod->settings.version.minor;
  return own + static_cast<int>(own == 4 && site.process()->config.flags.contains("next-cluster-version-compatible"));
}

void make_leader(World& world, const Site& site) {
  Etcd& etcd = etcd_of(world, site);
  etcd.leader = site.claim->disk.member;
  ++etcd.term;
  world.note("  {} leads", site.name);
}

void elect(World& world, Etcd& etcd) {
  if (etcd.leader != MemberId::None) {
    const Site* leader = site_of(world, etcd.leader);
    if (leader != nullptr && can_lead(world, etcd, *leader)) return;
    etcd.leader = MemberId::None;
    etcd.election_ends = world.now + world.delay(2);
  }
  if (world.now < etcd.election_ends) return;
  std::vector<const Site*> candidates;
  for (const auto& [ordinal, site] : world.sites) {
    if (can_lead(world, etcd, site)) candidates.push_back(&site);
  }
  if (candidates.empty()) return;
  make_leader(world, *candidates.at(world.jitter ? world.random.below(static_cast<int>(candidates.size())) : 0));
}

void agree_on_version(World& world, const Site& leader) {
  Etcd& etcd = etcd_of(world, leader);
  std::vector<int> minors;
  minors.reserve(etcd.membership.peers.size());
  for (const api::Peer& peer : etcd.membership.peers) {
    const Site* site = site_of(world, peer.id);
    minors.push_back(site != nullptr && is_linked(world, leader, *site) ? site->pod->settings.version.minor : 0);
  }
  etcd.versions.agree(leader.pod->settings.version.minor, minors);
}

void replicate(World& world, Etcd& etcd) {
  elect(world, etcd);
  if (etcd.leader == MemberId::None) return;
  agree_on_version(world, *site_of(world, etcd.leader));
  if (etcd.alarms.empty()) ++etcd.index;
  if (etcd.alarms.empty() && world.clients_write) ++etcd.revision;
  if (&etcd == &world.etcd) world.highest_revision = std::max(world.highest_revision, etcd.revision);
  for (auto& [ordinal, site] : world.sites) {
    if (&etcd_of(world, site) != &etcd || !follows(world, site)) continue;
    Disk& disk = site.claim->disk;
    etcd.membership.find(disk.member)->name = site.name;
    disk.hides_ids = false;
    if (world.now < site.catches_up_at) continue;
    disk.applied = etcd.index;
    disk.revision = etcd.revision;
    // The storage is rewritten a moment after the version is agreed.
    disk.storage_minor = std::exchange(disk.cluster_minor, etcd.versions.cluster);
    disk.db_size = std::max(disk.db_size, etcd.live_bytes + etcd.history_bytes);
  }
}

template <typename AnyWorld>
auto& history_in(AnyWorld& world, const Site& site) {
  if (world.former.empty() || !site.claim) return world.etcd;
  const Disk& disk = site.claim->disk;
  const auto holds_it = [&](const Etcd& etcd) {
    if (disk.cluster_id != 0) return etcd.cluster_id == disk.cluster_id;
    return !disk.assignment || etcd.epoch == disk.assignment->epoch;
  };
  if (holds_it(world.etcd)) return world.etcd;
  const auto found = std::find_if(world.former.rbegin(), world.former.rend(), holds_it);
  return found == world.former.rend() ? world.etcd : *found;
}

}  // namespace

const Etcd& etcd_of(const World& world, const Site& site) { return history_in(world, site); }
Etcd& etcd_of(World& world, const Site& site) { return history_in(world, site); }

void begin_epoch(World& world, Site& site, int64_t epoch) {
  Disk& disk = site.claim->disk;
  const Prepared first_member = *disk.prepared;
  check_new_epoch(world, first_member);
  check_restore_is_new(world, first_member.job.request);
  Etcd etcd{.cluster_id = cluster_id_for(first_member.job.cluster_token + first_member.job.peer_url),
            .epoch = epoch,
            .lineage = {first_member.source},
            .revision = first_member.outcome.served_revision,
            .versions = {.cluster = first_member.minor}};
  // The data has the users of its time, which need not be those of now.
  etcd.auth_enabled = world.etcd.auth_enabled && first_member.source != kOtherClusterId;
  etcd.users = world.etcd.users;
  if (!world.etcd.purged) {
    etcd.lineage.push_back(world.etcd.cluster_id);
    etcd.lineage.insert(etcd.lineage.end(), world.etcd.lineage.begin(), world.etcd.lineage.end());
  }
  etcd.membership.peers = {{new_member_id(world, ordinal_in(site.name)), site.name, first_member.job.peer_url, false}};
  // Only who the member is, and its certificates, carry over.
  disk = {.id = disk.id,
          .data = api::DataState::Present,
          .assignment = disk.assignment,
          .client_leaf = disk.client_leaf,
          .peer_leaf = disk.peer_leaf,
          .lifted_fence = disk.fence,
          .capture = disk.capture,
          .member = etcd.membership.peers.front().id,
          .cluster_id = etcd.cluster_id,
          .hides_ids = true,
          .revision = etcd.revision,
          .cluster_minor = first_member.minor,
          .storage_minor = first_member.minor};
  site.catches_up_at = {};
  site.declared_dead = false;
  if (first_member.job.keeps_revision) world.highest_revision = 0;
  world.note("  epoch {} begins on {} at revision {}", epoch, site.name, etcd.revision);
  succeed(world, std::move(etcd));
}

// An ID tells whose it is, and is never used twice.
MemberId new_member_id(World& world, int ordinal) {
  return MemberId{static_cast<uint64_t>(++world.serial) << kOrdinalBits | static_cast<uint64_t>(ordinal)};
}

const Site* site_of(const World& world, MemberId id) {
  if (id == MemberId::None) return nullptr;
  auto found = world.sites.find(static_cast<int>(static_cast<uint64_t>(id) % (1 << kOrdinalBits)));
  // On a node, a member may take up the learner that was added for the one before it.
  if (found == world.sites.end() && world.on_nodes()) {
    found = std::ranges::find_if(world.sites,
                                 [&](const auto& it) { return it.second.claim && it.second.claim->disk.member == id; });
  }
  return found == world.sites.end() ? nullptr : &found->second;
}

const api::Peer* peer_of(const World& world, const Site& site) {
  return site.claim ? etcd_of(world, site).membership.find(site.claim->disk.member) : nullptr;
}

// Raft's messages travel both ways over a connection that either side has made.
bool is_linked(const World& world, const Site& one, const Site& other) {
  if (!is_active(world, one) || !is_active(world, other)) return false;
  if (peer_of(world, one) == nullptr || peer_of(world, other) == nullptr) return false;
  return &one == &other || can_dial(world, one, other) || can_dial(world, other, one);
}

Membership::Contacts contacts_of(const World& world, const Site& site) {
  return [&world, &site](MemberId id) {
    const Site* other = site_of(world, id);
    if (other == nullptr || !is_linked(world, site, *other)) return Contact::None;
    const Time since = std::max({site.process()->up_at, other->process()->up_at, site.reconnected, other->reconnected});
    return other == &site || world.now - since >= kSteadyContact ? Contact::Steady : Contact::Recent;
  };
}

bool follows(const World& world, const Site& site) {
  const Site* leader = site_of(world, etcd_of(world, site).leader);
  return leader != nullptr && is_linked(world, site, *leader);
}

bool serves(const World& world, const Site& site) { return follows(world, site) && !peer_of(world, site)->learner; }

bool has_quorum(const World& world) {
  return std::ranges::any_of(world.sites, [&](const auto& entry) { return can_lead(world, world.etcd, entry.second); });
}

std::string boot_etcd(World& world, Site& site) {
  const Disk& disk = site.claim->disk;
  if (site.process()->config.flags.contains(kUnknownFlag)) return "flag provided but not defined: -no-such-flag";
  if (disk.damaged) return "failed to open the database";
  std::string objection = objection_to_data(reads_up_to(site), disk.cluster_minor, disk.storage_minor);
  if (!objection.empty()) return objection;
  if (disk.data == api::DataState::Blank) {
    const Etcd& etcd = etcd_of(world, site);
    const bool joins = disk.assignment->authorization->kind == api::StartAuthorization::Kind::Join;
    if (!etcd.purged)
      objection = joins ? etcd.versions.objection_to_joiner(reads_up_to(site))
                        : objection_to_data(reads_up_to(site), etcd.versions.cluster, 0);
    return objection.empty() ? begin_log(world, site) : objection;
  }
  return reason_to_exit(world, site);
}

std::string reason_to_exit(const World& world, const Site& site) {
  if (peer_of(world, site) == nullptr && reaches_a_member(world, site)) {
    return "the member has been permanently removed from the cluster";
  }
  return objection_to_data(reads_up_to(site), site.claim->disk.cluster_minor, 0);
}

void hand_over_leadership(World& world, const Site& site) {
  if (site_of(world, etcd_of(world, site).leader) != &site) return;
  for (const auto& [ordinal, other] : world.sites) {
    if (&other != &site && is_linked(world, site, other) && serves(world, other)) return make_leader(world, other);
  }
}

void replicate(World& world) {
  replicate(world, world.etcd);
  for (Etcd& etcd : world.former) replicate(world, etcd);
  check_histories(world);
}

}  // namespace quorate::sim
