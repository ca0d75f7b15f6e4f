#include <algorithm>

#include "sim/events.h"

// The events that bear on backup and recovery.
namespace quorate::sim {
namespace {

using Word = const std::string&;

// A person names only what is out of reach, and switches it off first, unless they are mistaken.
std::vector<std::string> declare_dead(World& world, Word how) {
  std::vector<std::string> names;
  if (world.on_nodes() || (how != "assume-dead" && how != "assume-dead-wrongly")) return names;
  for (auto& [ordinal, site] : world.sites) {
    if (!site.member || site.orphaned || site.answers()) continue;
    if (how == "assume-dead" && site.node.lost) strike_node(world, site, "power-off");
    site.declared_dead = true;
    names.push_back(site.name);
  }
  return names;
}

api::RestoreTask restore_task(World& world, Word how) {
  api::RestoreTask task;
  task.assume_dead = declare_dead(world, how);
  if (how == "other" || how == "other-assume-dead") task.from = api::StoreRef{.url = kOtherStore};
  if (how == "other-assume-dead") task.assume_dead = declare_dead(world, "assume-dead");
  if (how == "prefix") task.prefix = "/app/";
  if (how == "future") task.to_revision = 1000 * kRevisionBump;
  if ((how == "oldest" || how == "keep-revision") && !world.store.chains.empty()) {
    task.to_revision = world.store.chains.back().oldest.revision;
  }
  task.keep_revision = how == "keep-revision";
  return task;
}

}  // namespace

bool edit_backup(api::ClusterSpec& spec, Word verb, Word value) {
  if (verb == "backup") {
    spec.backup.reset();
    if (value == "on") spec.backup = api::Backup{{.url = kOwnStore, .secret_ref = api::SecretRef{kStoreSecret}}};
  } else if (verb == "standby") {
    spec.standby = api::StoreRef{.url = kSourceStore};
  } else if (verb == "take-over") {
    if (spec.backup) spec.backup->take_over_from = kRival;
  } else if (verb == "bootstrap") {
    spec.bootstrap = {};
    if (value == "empty") spec.bootstrap.empty = api::Nothing{};
    if (value == "other") spec.bootstrap.from_backup = api::FromBackup{{.url = kOtherStore}, {}};
  } else {
    return false;
  }
  return true;
}

bool describe_backup_task(World& world, Word verb, Word value, api::TaskSpec& spec) {
  spec.epoch = world.cluster ? world.cluster->status.epoch : 1;
  if (value == "stale") --spec.epoch;
  if (verb == "task-snapshot") {
    spec.snapshot.emplace();
  } else if (verb == "task-promote") {
    spec.promote = {value == "force"};
  } else if (verb == "task-hand-over") {
    spec.hand_over.emplace();
  } else if (verb == "task-verify") {
    spec.verify_backup.emplace();
  } else if (verb == "task-restore") {
    spec.restore = restore_task(world, value);
  } else if (verb == "task-recover") {
    spec.recover_quorum = {declare_dead(world, value), value == "dry-run"};
  } else {
    return false;
  }
  return true;
}

bool strike_store(World& world, Word verb, Word value) {
  if (verb == "store") {
    world.store.down = value == "down";
  } else if (verb == "rival") {
    const api::Point point{700, world.now};
    const int minor = (world.manifest.version.known() ? world.manifest.version.release : world.defaults.version).minor;
    world.store.chains.push_back({.cluster_id = kRivalClusterId,
                                  .minor = minor,
                                  .oldest = point,
                                  .newest = point,
                                  .last_full = point,
                                  .owner = kRival});
  } else if (verb == "lose-secret") {
    world.store.has_secret = false;
    ++world.store.secret_version;
  } else if (verb == "fail-job") {
    world.next_job_fails = true;
  } else if (verb == "slow-jobs") {
    world.job_delay = *parse_duration(value);
  } else {
    return false;
  }
  return true;
}

bool strike_node(World& world, Site& site, Word verb) {
  Node& node = site.node;
  const bool stops = verb == "power-off" || verb == "destroy-node" || verb == "out-of-service";
  if (!stops && verb != "lose-node" && verb != "cut-off" && verb != "delete-node") return false;
  if (!node.lost || verb != "delete-node") site.island = verb == "cut-off" ? 1 : ++world.serial + 1;
  node.lost = true;
  node.off = node.off || stops;
  node.destroyed = node.destroyed || verb == "destroy-node";
  node.deleted = node.deleted || verb == "delete-node";
  node.out_of_service = node.out_of_service || verb == "out-of-service";
  site.declared_dead = site.declared_dead || node.out_of_service;
  if (!site.pod) return true;
  if (stops) site.pod->agent = {};
  // Kubernetes deletes the Pods of such a node with no word from its kubelet.
  if (!world.on_nodes() && !site.pod->forgotten && (node.deleted || node.out_of_service)) {
    site.pod->state = plan::HostState::Stopping;
    site.pod->forgotten = true;
  }
  return true;
}

}  // namespace quorate::sim
