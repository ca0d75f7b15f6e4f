#include <algorithm>

#include "sim/world.h"

// The calls that an agent makes to its etcd. Each finds its work already done to be success.
namespace quorate::sim {
namespace {

struct CommandExecutor {
  World& world;
  Site& site;
  Etcd& etcd;

  Status operator()(const api::AddLearner& command) const {
    if (std::ranges::count(etcd.membership.peers, command.peer_url, &api::Peer::peer_url) > 0) return {};
    return etcd.membership.add_learner(new_member_id(world, ordinal_at(world, command.peer_url)), command.peer_url,
                                       site.pod->settings.version, contacts_of(world, site));
  }

  Status operator()(const api::PromoteLearner& command) const {
    const api::Peer* peer = etcd.membership.find(command.id);
    if (peer != nullptr && !peer->learner) return {};
    // etcd looks only at how much of the log the learner once acknowledged, not at whether it still runs.
    const Site* learner = site_of(world, command.id);
    const bool caught_up = learner != nullptr && learner->claim && learner->claim->disk.applied > 0 &&
                           learner->claim->disk.applied * 10 >= etcd.index * 9;
    return etcd.membership.promote(command.id, caught_up, contacts_of(world, site));
  }

  Status operator()(const api::RemoveMember& command) const {
    if (etcd.membership.find(command.id) == nullptr) return {};
    return etcd.membership.remove(command.id, contacts_of(world, site));
  }

  Status operator()(const api::UpdatePeerUrl& command) const {
    api::Peer* peer = etcd.membership.find(command.id);
    if (peer == nullptr) return Error{Code::EtcdError, "", "member not found"};
    if (peer->learner && peer->peer_url != command.peer_url) return Error{Code::AgentRefused, "", "it is a learner"};
    peer->peer_url = command.peer_url;
    return {};
  }

  Status operator()(const api::MoveLeader& command) const {
    if (etcd.leader == command.to) return {};
    if (etcd.leader != site.claim->disk.member) return Error{Code::EtcdNotReady, "", "not leader"};
    const Site* successor = site_of(world, command.to);
    if (successor == nullptr || !serves(world, *successor)) return Error{Code::EtcdNotReady, "", "request timed out"};
    etcd.leader = command.to;
    ++etcd.term;
    return {};
  }

  Status operator()(const api::Compact& command) const {
    etcd.compacted = std::max(etcd.compacted, command.revision);
    if (command.revision >= etcd.filled_at) etcd.history_bytes = 0;
    site.claim->disk.compacted_revision = std::max(site.claim->disk.compacted_revision, command.revision);
    return {};
  }

  Status operator()(const api::Defragment& command) const {
    Disk& disk = site.claim->disk;
    if (disk.defragmentation && disk.defragmentation->request == command.request) return {};
    site.pod->agent.etcd->busy_until = world.now + kDefragmentationTime;
    disk.db_size = etcd.live_bytes + etcd.history_bytes;
    disk.defragmentation = {world.now + kDefragmentationTime, disk.revision, command.request};
    return {};
  }

  Status operator()(const api::Disarm& command) const {
    std::erase(etcd.alarms, command.alarm);
    return {};
  }

  Status operator()(const api::RaiseAlarm& command) const {
    if (std::ranges::count(etcd.alarms, command.alarm) == 0) etcd.alarms.push_back(command.alarm);
    return {};
  }

  Status operator()(const api::HashKeyspace& command) const {
    const Disk& disk = site.claim->disk;
    api::KeyspaceHash hash{world.now, command.revision, etcd.compacted, std::nullopt};
    if (command.revision >= etcd.compacted) hash.value = disk.diverged ? static_cast<uint32_t>(disk.member) : 0;
    site.pod->agent.etcd->hash = hash;
    return {};
  }

  Status operator()(const api::EnableDowngrade& command) const {
    const int minor = api::parse_version(command.version).minor;
    if (etcd.versions.cluster == minor) return {};
    const Status enabled = etcd.versions.enable_downgrade(minor);
    return enabled.failed_with(Code::DowngradeInProgress) ? Status() : enabled;
  }

  Status operator()(const api::Reach&) const { return {}; }

  Status operator()(const api::CancelDowngrade&) const {
    etcd.versions.cancel_downgrade();
    return {};
  }
};

}  // namespace

Status run_command(World& world, Site& site, const api::Command& command) {
  if (!serves(world, site)) return Error{Code::EtcdNotReady, "", "etcd is not answering"};
  return std::visit(CommandExecutor{world, site, etcd_of(world, site)}, command);
}

}  // namespace quorate::sim
