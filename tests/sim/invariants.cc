#include "sim/invariants.h"

#include <algorithm>

#include "plan/core/quorum_check.h"

namespace quorate::sim {
namespace {

using api::MemberId;
using api::Truth;

bool is_among(const std::vector<MemberId>& ids, MemberId id) { return std::ranges::count(ids, id) > 0; }

std::string name_of(const World& world, MemberId id) {
  const Site* site = site_of(world, id);
  return site != nullptr ? site->name : "a member";
}

const api::Peer* peer_at(const World& world, const std::string& url) {
  const std::vector<api::Peer>& peers = world.etcd.membership.peers;
  const auto found = std::ranges::find(peers, ordinal_at(world, url),
                                       [&](const api::Peer& it) { return ordinal_at(world, it.peer_url); });
  return found == peers.end() ? nullptr : &*found;
}

bool is_doubtful(const Site& site) {
  using enum api::RetirementReason;
  if (!site.member || !site.member->spec.retirement) return false;
  const api::RetirementReason reason = site.member->spec.retirement->reason;
  return reason == DataLost || reason == Corrupt || reason == Failed;
}

// Only a Machine's agent tells whether etcd serves, so nothing shows which of the silent ones is the one that is down.
bool is_one_of_silent_leavers(const World& world, const Moment& before, const Site& site) {
  const auto leaves_in_silence = [](const Site* it) {
    return it != nullptr && it->member && it->member->spec.retirement && !it->answers();
  };
  return world.on_machines() && leaves_in_silence(&site) && std::ssize(before.serving) < before.voters &&
         std::ranges::all_of(
             world.etcd.membership.peers,
             [&](const api::Peer& it) {
               return it.learner || is_among(before.serving, it.id) || leaves_in_silence(site_of(world, it.id));
             });
}

// A restore has come to its fence, or a recovery has begun, and the new epoch has not.
bool is_changing_epoch(const World& world) {
  const api::Ledger& ledger = world.cluster->status;
  if (!world.etcd.purged && world.etcd.cluster_id != 0 && ledger.epoch > world.etcd.epoch) return true;
  const auto& restoration = ledger.restoration;
  return restoration && restoration->is_open() &&
         (restoration->kind == api::RestorationKind::Recovery || restoration->state == api::RestorationState::Fencing);
}

std::optional<std::string> difference_in_tls(const World& world, const Site& site, const api::ClusterSpec& spec) {
  const api::EtcdConfig& config = site.process()->config;
  const Disk& disk = site.claim->disk;
  const bool peer_tls = spec.tls.peer.mode != api::TlsMode::Disabled;
  const bool client_tls = spec.tls.client.mode != api::TlsMode::Disabled;
  if (config.peer_tls != peer_tls || peer_of(world, site)->peer_url.starts_with("https") != peer_tls) {
    return "has the wrong peer scheme";
  }
  if (client_tls ? !config.client_tls : !config.client_plain) return "does not serve the spec's client scheme";
  const bool told_tls = world.cluster->status.endpoints.front().starts_with("https");
  if (told_tls ? !config.client_tls : !config.client_plain) return "does not serve the scheme that status names";
  if (config.client_tls && disk.client_leaf->not_after <= world.now) return "has an expired client certificate";
  if (client_tls) {
    const std::optional<plan::ClientSecret>& secret = world.cluster->client_secret;
    if (!secret || !secret->trust.contains(disk.client_leaf->authority) ||
        !config.client_trust.contains(secret->authority)) {
      return "and the clients' Secret do not trust each other";
    }
  }
  if (peer_tls && (config.peer_trust != std::set{world.peer_keyring.authorities.back().id} ||
                   !config.peer_trust.contains(disk.peer_leaf->authority))) {
    return "has not moved to the newest peer CA";
  }
  return std::nullopt;
}

bool is_as_chosen(const World& world, api::Version running, const api::ClusterSpec& spec) {
  const api::Version newest = world.defaults.newest.of(spec.version);
  if (!spec.version.newest_patch) return !spec.version.known() || running == newest;
  const bool may_lag = newest.patch == kMissingPatch || spec.replicas == 1 || world.on_machines();
  return running.minor == newest.minor && (may_lag || running >= newest);
}

std::optional<std::string> difference_in(const World& world, const Site& site, const api::ClusterSpec& spec) {
  if (!site.member) {
    const bool may_stay = site.is_of_source || (site.claim && site.claim->set_aside) || !is_in_sight(world, site);
    return may_stay ? std::nullopt : std::optional("is left over");
  }
  if (!is_in_sight(world, site)) return "is on a node that does not match";
  if (!serves(world, site) || !site.pod->ready) return "does not serve";
  if (&etcd_of(world, site) != &world.etcd) return "belongs to an epoch that has ended";
  if (!world.on_machines() && world.cluster->services_epoch != site.pod->epoch) return "is not behind the Services";
  if (site.pod->exclusion != plan::Exclusion::None) return "is out of the client Service";
  if (site.claim->disk.prepared || site.pod->agent.job_report) return "keeps what a job has left";
  if (site.claim->disk.capture.has_value() != spec.backup.has_value() ||
      site.pod->settings.captures != (spec.backup || world.on_machines())) {
    return "does not capture as the spec says";
  }
  const api::HostSettings& host = site.pod->settings;
  api::PodsHost wanted = spec.hosts.pods;
  if (const auto& nodes = spec.hosts.nodes) {
    std::tie(wanted.resources, wanted.pod_template) = std::pair(nodes->resources, nodes->pod_template);
    if (!site.guard || site.claim->revisions->current != site.claim->revisions->good) return "is not wholly installed";
  }
  if (const auto& machines = spec.hosts.machines) {
    std::tie(wanted.resources, wanted.pod_template) = std::pair(machines->resources, machines->pod_template);
    if (site.claim->held || host.machine->infrastructure_ref != machines->infrastructure_ref)
      return "has the wrong Machine";
  }
  if (!is_as_chosen(world, host.version, spec)) return "runs etcd " + host.version.text();
  if (host.image != spec.etcd.image || host.resources != wanted.resources || host.pod_template != wanted.pod_template) {
    return "has an outdated Pod";
  }
  if (host.agent_image != world.defaults.agent_image && world.defaults.agent_image != kMissingImage &&
      !world.on_machines() && spec.replicas > 1) {
    return "has an outdated agent";
  }
  const Claim& claim = *site.claim;
  if (claim.deleting || claim.storage.size != wanted.storage.size ||
      (wanted.storage.class_name && claim.storage.class_name != wanted.storage.class_name)) {
    return "has the wrong volume";
  }
  std::map<std::string, std::string> flags = site.process()->config.flags;
  // A default is not lowered below what the data needs.
  const int64_t quota = std::stoll(flags["quota-backend-bytes"]);
  // Nor is a lone member restarted for a larger one, or for any if it was adopted under an API server.
  const bool may_differ =
      !spec.etcd.quota &&
      (world.has_been_filled || (spec.replicas == 1 && (quota < spec.quota().bytes || world.on_nodes())));
  if (quota != spec.quota().bytes && !may_differ) return "runs with another quota";
  for (const char* own : {"quota-backend-bytes", "auto-compaction-mode", "auto-compaction-retention",
                          "next-cluster-version-compatible"}) {
    flags.erase(own);
  }
  if (flags != spec.etcd.flags) return "runs with other flags";
  if (claim.disk.diverged && spec.replicas >= 3) return "holds other data than its peers";
  return difference_in_tls(world, site, spec);
}

}  // namespace

Moment::Moment(const World& world)
    : faults(world.faults),
      term(world.etcd.term),
      has_quorum(sim::has_quorum(world)),
      is_unsettled(world.now - world.last_fault <= kLongestLag),
      asked_to_stop(!shares_membership_with_source(world) &&
                    (!world.cluster || world.cluster->metadata.deleting || world.cluster->spec.replicas == 0 ||
                     is_changing_epoch(world) || world.cluster->status.handover ||
                     world.cluster->status.standby_since)),
      voters(world.etcd.membership.voters()),
      leader(world.etcd.leader),
      connected_servers(sim::connected_servers(world)) {
  for (const auto& [ordinal, site] : world.sites) {
    if (serves(world, site) && &etcd_of(world, site) == &world.etcd) serving.push_back(site.claim->disk.member);
  }
}

void check_call(const World& world, const Moment& decided, const Moment& before, const std::string& what) {
  check_source_keeps_majority(world);
  if (decided.asked_to_stop || before.asked_to_stop || decided.faults != world.faults) return;
  const Moment after(world);
  // Nobody should be served by a member whose data differs, and the planner cannot yet know which one does.
  const bool any_differs = std::ranges::any_of(
      world.sites, [](const auto& it) { return it.second.claim && it.second.claim->disk.diverged; });
  if (after.voters < before.voters && !after.serving.empty() && !any_differs) {
    require(after.connected_servers >= before.connected_servers, 11, "an API server loses its last endpoint");
  }
  const bool is_lone = before.voters == 1 && after.voters == 1;
  if (is_lone || !decided.has_quorum || !before.has_quorum) return;
  // Nothing shows that a partition has healed until its election is over.
  if (decided.is_unsettled && decided.serving.empty()) return;
  if (!after.has_quorum) throw Violation{1, what + " takes quorum"};
  for (const MemberId id : before.serving) {
    const Site* site = site_of(world, id);
    if (!is_among(decided.serving, id) || (site != nullptr && is_linked(world, *site, *site))) continue;
    // A broken member whose agent does not answer can only be removed, though its etcd may serve.
    if (site != nullptr && is_doubtful(*site) && !site->answers()) continue;
    if (site != nullptr && is_one_of_silent_leavers(world, before, *site)) continue;
    if (std::ssize(before.serving) < before.voters) {
      throw Violation{2, format("{} disrupts {} while another voter is down", what, name_of(world, id))};
    }
    if (id == before.leader && decided.term == before.term) throw Violation{2, what + " disrupts the leader"};
  }
}

void check_eviction(const World& world, const Moment& before, const std::string& member) {
  // The budget counts ready Pods, and readiness lags a fault.
  if (before.asked_to_stop || before.voters == 1 || before.is_unsettled) return;
  if (before.has_quorum && !has_quorum(world)) throw Violation{1, "the budget lets " + member + " take quorum with it"};
}

void check_step(const World& world, const plan::Step& step) {
  check_backup_step(world, step);
  const Membership& membership = world.etcd.membership;
  for (const plan::Action& action : step.actions) {
    if (const auto* run = std::get_if<plan::Run>(&action)) {
      if (std::holds_alternative<api::AddLearner>(run->command)) {
        require(std::ssize(membership.peers) == membership.voters(), 3, "a second learner is added");
      } else if (const auto* promotion = std::get_if<api::PromoteLearner>(&run->command)) {
        const Site* learner = site_of(world, promotion->id);
        require(learner != nullptr && follows(world, *learner), 3, "a learner that does not run is promoted");
      }
    }
    if (const auto* publication = std::get_if<plan::PublishEndpoints>(&action)) {
      for (const std::string& url : publication->urls) {
        const api::Peer* peer = peer_at(world, url);
        require(peer != nullptr && !peer->learner, 11, "API servers are sent to a member that does not vote");
      }
    }
    if (const auto* secret = std::get_if<plan::PublishUserSecret>(&action)) check_user_secret(world, *secret);
    const auto* order = std::get_if<plan::Assign>(&action);
    if (order == nullptr || !order->assignment.authorization) continue;
    const api::StartAuthorization& authorization = *order->assignment.authorization;
    for (const auto& [ordinal, site] : world.sites) {
      if (authorization.kind != api::StartAuthorization::Kind::Found || !site.member || !site.member->spec.founder)
        continue;
      // One that was made after the list was closed is never given it.
      if (site.member->spec.initial_cluster.empty() && site.name != order->member) continue;
      require(authorization.initial_cluster.find(site.name + "=") != std::string::npos, 3, "a founder is left out");
    }
  }
}

void check_volume_may_go(const World& world, const Site& site) {
  const Disk& disk = site.claim->disk;
  if (disk.data == api::DataState::Blank || site.claim->deleting) return;
  require(peer_of(world, site) == nullptr || (world.on_machines() && &etcd_of(world, site) != &world.etcd), 5,
          "the volume of a member of etcd is deleted");
  if (world.on_machines()) {
    const auto& retirement = site.member->spec.retirement;
    const bool is_unread = retirement && retirement->reason == api::RetirementReason::GivenUp && !site.answers();
    return require(!is_unread || site.claim->held || site.member->spec.volume_id.empty(), 5,
                   "a Machine is deleted, though nobody has read its data");
  }
  require(&etcd_of(world, site) == &world.etcd, 5, "a volume of an epoch that has ended is deleted, not set aside");
  require(!is_doubtful(site), 5, "a doubtful volume is deleted, not set aside");
}

void check_status(const World& world, const api::ClusterStatus& status, const plan::Decision& decision) {
  const auto truth_of = [&](const char* type) { return status.condition(type)->status; };
  const Moment moment(world);
  const Truth quorum = truth_of("QuorumReached");
  if (quorum == Truth::True) {
    require(moment.has_quorum, 8, "status claims quorum");
    require(moment.asked_to_stop || world.cluster->spec.replicas == 0 || status.voters == moment.voters, 8,
            "status miscounts the voters");
    require(status.leader.empty() || status.leader == name_of(world, moment.leader), 8, "status names another leader");
  } else if (quorum == Truth::False && !moment.serving.empty() && !moment.asked_to_stop && status.bootstrapped) {
    // A member that says it has no quorum is evidence. Silence is not.
    const auto has_said_so = [](const auto& it) {
      const Site& site = it.second;
      return site.answers() && site.pod->agent.state == api::EtcdState::WaitingForQuorum;
    };
    const auto is_unseen = [](const auto& it) { return it.second.orphaned || (it.second.claim && !it.second.member); };
    require(std::ranges::any_of(world.sites, has_said_so) || std::ranges::any_of(world.sites, is_unseen), 8,
            "status guesses that there is no quorum");
  }
  require(truth_of("Writable") != Truth::True || (moment.has_quorum && world.etcd.alarms.empty()), 8,
          "status claims that the cluster is writable");
  if (truth_of("Ready") == Truth::True && status.standby_since) {
    const auto follows = [](const auto& it) { return it.second.claim && it.second.claim->disk.followed; };
    require(std::ranges::any_of(world.sites, follows) && moment.serving.empty(), 8,
            "status claims that the standby is ready");
  } else if (truth_of("Ready") == Truth::True) {
    require(moment.voters == world.cluster->spec.replicas && std::ssize(moment.serving) == moment.voters &&
                world.etcd.alarms.empty(),
            8, "status claims that the cluster is ready");
  }
  if (const auto* wait = std::get_if<plan::Wait>(&decision)) {
    if (wait->reason == plan::kQuorumCheckFailed)
      throw Violation{1, "a rule plans a step that takes quorum: " + wait->message};
    require(!wait->message.empty() && status.condition("Progressing")->reason == wait->reason, 8,
            "status does not say why Quorate waits");
  }
}

bool is_intact(const World& world, const api::Peer& voter) {
  const Site* site = site_of(world, voter.id);
  if (site == nullptr || !site->claim || site->claim->deleting || site->node.destroyed) return false;
  const Disk& disk = site->claim->disk;
  if (disk.data != api::DataState::Blank) return disk.data == api::DataState::Present && !disk.damaged;
  // A founder may still be about to start.
  if (!voter.name.empty()) return false;
  // But a node keeps no list of founders, so an adopted member needs the start authorization that it was given.
  const bool has_authorization = disk.assignment && disk.assignment->authorization;
  if (world.on_nodes() && site->member && !site->member->spec.founder && !has_authorization) return false;
  const std::string& recorded = site->member ? site->member->spec.volume_id : site->claim->mirror->volume_id;
  return recorded.empty() || recorded == disk.id;
}

bool is_beyond_repair(const World& world) {
  const Membership& membership = world.etcd.membership;
  const auto intact =
      std::ranges::count_if(membership.peers, [&](const api::Peer& it) { return !it.learner && is_intact(world, it); });
  return !membership.peers.empty() && !world.etcd.purged && intact < majority_of(membership.voters());
}

std::optional<std::string> difference_from(const World& world, const api::ClusterSpec& spec) {
  if (spec.replicas == 0) {
    const bool runs =
        std::ranges::any_of(world.sites, [](const auto& it) { return it.second.pod && !it.second.is_of_source; });
    return runs ? std::optional("a Pod is left") : std::nullopt;
  }
  const Membership& membership = world.etcd.membership;
  if (std::ssize(membership.peers) != spec.replicas || membership.voters() != spec.replicas) {
    return format("etcd has {} members and {} voters", membership.peers.size(), membership.voters());
  }
  if (!world.etcd.alarms.empty()) return "an alarm is raised";
  if (world.cluster->status.slow_member) return "a member is called slow";
  if (world.etcd.versions.downgrade_to != 0) return "a downgrade is enabled";
  if (std::ssize(Moment(world).serving) != spec.replicas) return "a voter does not serve";
  for (const auto& [ordinal, site] : world.sites) {
    if (auto difference = difference_in(world, site, spec)) return site.name + " " + *difference;
  }
  const Chain* chain = chain_of(world, world.etcd.cluster_id);
  if (spec.backup && (chain == nullptr || (!world.clients_write && chain->newest.revision != world.etcd.revision))) {
    return "the backup is behind";
  }
  if (spec.backup && chain->minor != world.etcd.versions.cluster) return "the newest full is of another minor version";
  if (auto difference = difference_in_users(world, spec)) return difference;
  if (world.on_machines()) return difference_in_handoff(world);
  if (auto difference = difference_in_placement(world)) return difference;
  if (auto difference = world.on_nodes() ? difference_in_endpoints(world) : std::nullopt) return difference;
  const int budget = spec.replicas == 1 ? 0 : spec.replicas - 1;
  if (world.cluster->budget != budget) return "the budget does not allow exactly one eviction";
  return std::nullopt;
}

}  // namespace quorate::sim
