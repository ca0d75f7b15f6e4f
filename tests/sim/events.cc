#include "sim/events.h"

#include <algorithm>
#include <stdexcept>

#include "plan/core/settings.h"
#include "sim/invariants.h"

namespace quorate::sim {
namespace {

using Word = const std::string&;

api::TlsMode tls_mode(Word value) { return value == "on" ? api::TlsMode::Managed : api::TlsMode::Disabled; }
api::Side side_named(Word value) { return value == "client" ? api::Side::Client : api::Side::Peer; }

// What cannot be asked of machines becomes something that can.
bool edit_machines(api::ClusterSpec& spec, Word verb, Word value) {
  if (verb == "resources") {
    spec.hosts.machines->resources.text = value;
  } else if (verb == "template") {
    spec.hosts.machines->pod_template.text = value;
  } else if (verb == "size" || verb == "class" || verb == "machine-template") {
    spec.hosts.machines->infrastructure_ref.name = value;
  } else {
    return verb == "client-tls" || (verb == "replicas" && value == "0");
  }
  return true;
}

bool edit(api::ClusterSpec& spec, Word verb, Word value) {
  if (spec.hosts.machines && edit_machines(spec, verb, value)) return true;
  if (spec.hosts.nodes && edit_nodes(spec, verb, value)) return true;
  if (verb == "replicas") {
    spec.replicas = std::stoi(value);
  } else if (verb == "version") {
    spec.version = api::parse_choice(value);
    // The API server refuses the two together.
    if (spec.version.newest_patch) spec.etcd.image.clear();
  } else if (verb == "flag") {
    spec.etcd.flags = {{value, "1"}};
  } else if (verb == "image") {
    if (!spec.version.newest_patch) spec.etcd.image = value;
  } else if (verb == "quota") {
    spec.etcd.quota = value.empty() ? std::nullopt : std::optional(*api::parse_quantity(value));
  } else if (verb == "compaction") {
    spec.etcd.auto_compaction.text = value;
  } else if (verb == "resources") {
    spec.hosts.pods.resources.text = value;
  } else if (verb == "template") {
    spec.hosts.pods.pod_template.text = value;
  } else if (verb == "size") {
    spec.hosts.pods.storage.size = *api::parse_quantity(value);
  } else if (verb == "class") {
    spec.hosts.pods.storage.class_name = value;
  } else if (verb == "peer-tls") {
    spec.tls.peer.mode = tls_mode(value);
  } else if (verb == "client-tls") {
    spec.tls.client.mode = tls_mode(value);
  } else if (verb == "auth") {
    spec.auth.enabled = value == "on";
  } else if (verb == "paused") {
    spec.paused = value == "on";
  } else if (verb == "recovery") {
    spec.recovery.policy = value == "manual" ? api::RecoveryPolicy::Manual : api::RecoveryPolicy::Automatic;
  } else if (verb == "deletion") {
    spec.deletion_policy = value == "delete" ? api::DeletionPolicy::Delete : api::DeletionPolicy::Retain;
  } else {
    return edit_backup(spec, verb, value);
  }
  return true;
}

// An object that finds no volume to adopt may found a cluster.
void note_what_is_retained(World& world) {
  const auto is_retained = [&](const auto& entry) {
    const std::optional<Claim>& claim = entry.second.claim;
    if (entry.second.is_of_source) return true;
    if (claim && world.on_nodes()) {
      const Disk& disk = claim->disk;
      const bool is_recorded = entry.second.member && !entry.second.orphaned && !claim->mirror->volume_id.empty();
      return is_recorded || (!entry.second.node.deleted && (disk.data != api::DataState::Blank ||
                                                            (disk.assignment && disk.assignment->authorization)));
    }
    return claim && !claim->deleting && !claim->set_aside &&
           (claim->disk.data != api::DataState::Blank || !claim->mirror->volume_id.empty());
  };
  if (std::ranges::none_of(world.sites, is_retained)) world.etcd.purged = true;
}

void apply_manifest(World& world) {
  if (!world.cluster) {
    if (world.on_nodes()) show_all_nodes(world);
    note_what_is_retained(world);
    world.cluster.emplace().metadata = {kClusterName, "default", format("uid-{}", ++world.names)};
  } else if ((world.cluster->metadata.deleting && !world.cluster->status.migration) ||
             world.cluster->spec == world.manifest) {
    return;
  }
  world.last_edit = world.now;
  world.version_asked_at.emplace(world.manifest.version.text(), world.now);
  world.version_asked_at.emplace(world.defaults.newest.of(world.manifest.version).text(), world.now);
  if (world.cluster->spec.replicas != 0 && !world.cluster->status.saving_since) world.hibernation_asked_at = world.now;
  world.cluster->spec = world.manifest;
  ++world.cluster->metadata.generation;
  world.cluster->version = ++world.serial;
}

bool make_task(World& world, Word verb, Word value) {
  api::TaskSpec spec{.cluster = kClusterName, .expire_after = 5min};
  if (verb == "task-replace") {
    spec.replace_member = {value};
  } else if (verb == "task-restart") {
    spec.restart = {value};
  } else if (verb == "task-move-leader") {
    spec.move_leader = {value};
  } else if (verb == "task-defragment") {
    spec.defragment = {value};
  } else if (verb == "task-rotate-ca") {
    spec.rotate_ca = {value.empty() ? std::nullopt : std::optional(side_named(value))};
  } else if (verb == "task-rotate-user") {
    spec.rotate_user = {value};
  } else if (verb == "task-retire-source") {
    spec.retire_source.emplace();
    world.source_may_go = true;
  } else if (verb == "task-finish-client-tls") {
    spec.finish_client_tls.emplace();
  } else if (!describe_backup_task(world, verb, value, spec)) {
    return false;
  }
  ++world.serial;
  const std::string name = format("task-{}", ++world.names);
  world.tasks.push_back({.metadata = {name, "default", name}, .created = world.now, .spec = spec});
  if (spec.restore) world.tasks_in_git.push_back(world.tasks.back());
  return true;
}

// As a GitOps tool does, with those that are not there.
void apply_tasks(World& world) {
  for (api::EtcdTask task : world.tasks_in_git) {
    if (std::ranges::count(world.tasks, task.metadata.name, [](const auto& it) { return it.metadata.name; }) > 0)
      continue;
    task.metadata.uid = format("again-{}", ++world.serial);
    task.created = world.now;
    world.tasks.push_back(std::move(task));
  }
}

void raise(World& world, api::Alarm alarm) {
  if (std::ranges::count(world.etcd.alarms, alarm) == 0) world.etcd.alarms.push_back(alarm);
}

void heal(World& world) {
  world.no_room = world.store.down = world.next_job_fails = false;
  world.store.has_secret = true;
  for (PoolNode& node : world.pool) node.cordoned = false;
  for (auto& [name, place] : world.places) {
    if (!place.node.destroyed) std::tie(place.node, place.island, place.cordoned) = std::tuple(Node{}, 0, false);
  }
  for (auto& [ordinal, site] : world.sites) {
    // Its name may come to another node.
    site.muted = site.slow = false;
    if (site.node.destroyed) continue;
    if (site.island != 0) site.reconnected = world.now;
    site.island = 0;
    site.node = {};
    if (site.process() != nullptr) site.pod->agent.etcd->frozen = false;
    if (site.pod && site.pod->state == plan::HostState::Stopping) stop_etcd(world, site, true);
  }
}

// Writers fill the quota with keys that stay, or with history.
void fill(World& world, Word with) {
  if (world.etcd.leader == api::MemberId::None) return;
  const Site* leader = site_of(world, world.etcd.leader);
  // etcd takes no put under any alarm.
  if (leader == nullptr || leader->process() == nullptr || !world.etcd.alarms.empty()) return;
  const int64_t quota = plan::quota_in(leader->process()->config.flags);
  world.has_been_filled = true;
  if (with == "keys") world.etcd.live_bytes = quota;
  world.etcd.history_bytes = std::max<int64_t>(quota - world.etcd.live_bytes, 0);
  ++world.etcd.index;
  world.etcd.filled_at = ++world.etcd.revision;
  raise(world, {world.etcd.leader, api::Alarm::Kind::NoSpace});
}

bool strike_cluster(World& world, Word verb, Word value) {
  if (verb == "heal") {
    heal(world);
  } else if (verb == "no-room") {
    world.no_room = true;
  } else if (verb == "disk") {
    world.disk_size = *api::parse_quantity(value);
  } else if (verb == "cordon") {
    world.pool.at(std::stoi(value) - 1).cordoned = true;
  } else if (verb == "slow-learners") {
    world.learner_delay = *parse_duration(value);
  } else if (verb == "fill") {
    fill(world, value);
  } else if (verb == "waste") {
    world.has_been_filled = true;
    for (auto& [ordinal, site] : world.sites) {
      if (serves(world, site)) site.claim->disk.db_size += api::kGibibyte / 2;
    }
  } else if (verb == "disarm") {
    world.etcd.alarms.clear();
  } else if (verb == "skip") {
    elapse(world, *parse_duration(value));
  } else if (verb == "lose-ca") {
    world.keyring(side_named(value)) = {};
  } else if (verb == "default") {
    world.defaults.version = api::parse_version(value);
  } else if (verb == "other-store") {
    world.store.other_minor = api::parse_version(value).minor;
  } else if (verb == "newest") {
    world.defaults.newest.set(api::parse_version(value));
  } else if (verb == "agent") {
    world.defaults.agent_image = value;
  } else {
    return tend_nodes(world, verb) || strike_store(world, verb, value);
  }
  return true;
}

bool strike_disk(World& world, Site& site, Word verb) {
  Disk spare;
  Disk& disk = site.claim ? site.claim->disk : spare;
  const bool has_log = disk.data == api::DataState::Present;
  if (verb == "diverge" || verb == "diverge-with-alarm" || verb == "diverge-with-blind-alarm") {
    disk.diverged = has_log;
    if (has_log && verb != "diverge" && disk.cluster_id == world.etcd.cluster_id) {
      raise(world, {verb == "diverge-with-alarm" ? disk.member : api::MemberId::None, api::Alarm::Kind::Corrupt});
    }
    return true;
  }
  if (verb == "delete-claim") {
    if (site.claim) site.claim->deleting = true;
    if (world.cluster && !world.cluster->status.bootstrapped) note_what_is_retained(world);
    return true;
  }
  if (verb == "lose-disk") {
    stop_etcd(world, site, false);
    disk = {.id = format("volume-{}", ++world.serial)};
    if (site.pod) site.pod->agent = {.state_since = world.now};
  } else if (verb == "lose-log") {
    if (has_log) disk.data = api::DataState::Lost;
  } else if (verb == "damage") {
    disk.damaged = has_log;
  } else {
    return false;
  }
  stop_etcd(world, site, false);
  return true;
}

bool strike_member(World& world, Site& site, Word verb) {
  if (world.on_machines() && strike_machine(world, site, verb)) {
    if (world.cluster && !world.cluster->status.bootstrapped) note_what_is_retained(world);
    return true;
  }
  if (verb == "kill") {
    stop_etcd(world, site, false);
  } else if (verb == "freeze") {
    if (site.process() != nullptr) site.pod->agent.etcd->frozen = true;
  } else if (verb == "delete-pod") {
    delete_pod(world, site);
  } else if (verb == "end-pod") {
    stop_etcd(world, site, false);
    if (site.pod && site.pod->state == plan::HostState::Running) site.pod->state = plan::HostState::Ended;
  } else if (verb == "isolate") {
    if (!site.node.lost) site.island = 1;
  } else if (verb == "mute") {
    site.muted = true;
  } else if (verb == "slow") {
    site.slow = true;
  } else if (verb == "kill-agent") {
    if (site.pod) site.pod->agent = {.state_since = world.now};
  } else {
    return strike_node(world, site, verb) || strike_disk(world, site, verb);
  }
  return true;
}

bool strike_on_any_host(World& world, Site& site, Word verb) {
  if (!world.on_nodes()) return strike_member(world, site, verb);
  const std::string meaning = meaning_on_nodes(site, verb);
  const bool is_known = strike_static_pod(world, site, meaning) || strike_member(world, site, meaning);
  share_fate(world, site);
  return is_known;
}

void evict(World& world, Site& site) {
  if (world.on_nodes()) return drain(world, site);
  if (!budget_allows_eviction(world, site)) return world.note("  the budget refuses");
  const Moment before(world);
  delete_pod(world, site);
  ++world.serial;
  check_eviction(world, before, site.name);
}

}  // namespace

void happen(World& world, const std::string& line) {
  const size_t gap = line.find(' ');
  const std::string verb = line.substr(0, gap);
  const std::string value = gap == std::string::npos ? "" : line.substr(gap + 1);
  const bool names_member = value.starts_with(kClusterName) || value.starts_with("old-");
  Site* site = names_member ? site_named(world, value) : nullptr;
  world.note("> {}", line);

  if (edit(world.manifest, verb, value)) {
    if (world.cluster) apply_manifest(world);
  } else if (verb == "apply") {
    apply_manifest(world);
  } else if (verb == "apply-tasks") {
    apply_tasks(world);
  } else if (verb == "pool") {
    while (std::ssize(world.pool) < std::stoi(value)) world.pool.push_back({format("node{}", world.pool.size() + 1)});
  } else if (verb == "abandon") {
    if (world.manifest.backup && !world.store.chains.empty())
      world.manifest.backup->abandon_history = api::hex_id(world.store.chains.back().cluster_id);
    if (world.cluster) apply_manifest(world);
  } else if (verb == "machines") {
    choose_machines(world, value != "alone");
  } else if (verb == "stale-kubeadm-config") {
    if (world.control_plane) world.control_plane->next_is_stale = true;
  } else if (verb == "roll-control-plane") {
    for (ServerMachine& server : world.control_plane->servers) server.made_for = {};
  } else if (verb == "force-new-source") {
    force_new_source(world);
  } else if (verb == "forget-source") {
    world.manifest.bootstrap.join.reset();
    happen(world, "apply");
  } else if (verb == "source") {
    start_source(world, std::stoi(value));
  } else if (verb == "nodes") {
    choose_nodes(world, std::stoi(value));
  } else if (verb == "delete") {
    if (!world.cluster) return;
    world.cluster->metadata.deleting = true;
    world.cluster->version = ++world.serial;
  } else if (verb == "delete-task") {
    if (!world.tasks.empty()) world.tasks.pop_back();
    ++world.serial;
  } else if (verb == "clients") {
    world.clients_write = value == "write";
  } else if (verb == "evict" && site != nullptr) {
    evict(world, *site);
  } else if (!make_task(world, verb, value) && !change_users(world, verb, value)) {
    if (!(site != nullptr ? strike_on_any_host(world, *site, verb) : strike_cluster(world, verb, value))) {
      throw std::invalid_argument("cannot " + line);
    }
    ++world.faults;
    world.last_fault = world.now;
    if (world.on_nodes() && world.cluster && !world.cluster->status.bootstrapped) note_what_is_retained(world);
  }
  replicate(world);
  probe(world);
}

}  // namespace quorate::sim
