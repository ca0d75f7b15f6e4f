#include <algorithm>

#include "sim/world.h"

// The backup containers and the worker Pods.
namespace quorate::sim {
namespace {

// A failure that a retry repairs within this is not told.
constexpr Duration kPatience = 10s;

bool is_capturing(const World& world, const Site& site) {
  return site.pod && site.pod->settings.captures && site.pod->state == plan::HostState::Running && site.claim &&
         site.claim->disk.capture && site.claim->disk.member == etcd_of(world, site).leader && serves(world, site);
}

bool is_requested(const api::CaptureOrder& order, const Chain* chain) {
  return !order.snapshot_request.empty() && (chain == nullptr || chain->answered_request != order.snapshot_request);
}

int minor_of_data(const Disk& disk) { return std::max(disk.cluster_minor, disk.storage_minor); }

// Fulls are hourly, and an idle cluster needs none.
bool needs_full(const World& world, const Disk& disk, const Chain* chain) {
  if (chain == nullptr || is_requested(*disk.capture, chain) || chain->minor != minor_of_data(disk)) return true;
  return disk.revision > chain->last_full.revision && world.now - chain->last_full.time >= 1h;
}

void store_full(World& world, const Disk& disk) {
  const api::Point point{disk.revision, world.now};
  std::vector<Chain>& chains = world.store.chains;
  auto chain = std::ranges::find(chains, disk.cluster_id, &Chain::cluster_id);
  if (chain == chains.end()) {
    const int64_t sequence = std::max(disk.capture->epoch, chains.empty() ? 1 : chains.back().sequence + 1);
    chain = chains.insert(chain, {.cluster_id = disk.cluster_id,
                                  .oldest = point,
                                  .owner = disk.capture->owner,
                                  .sequence = sequence,
                                  .epoch = disk.capture->epoch});
  }
  chain->minor = minor_of_data(disk);
  chain->last_full = point;
  if (point.revision > chain->newest.revision) chain->newest = point;
  world.note("  a full snapshot at revision {} is stored", point.revision);
  if (!is_requested(*disk.capture, &*chain)) return;
  chain->answered_request = disk.capture->snapshot_request;
  chain->answered_revision = point.revision;
  world.store.last_requested_full = world.now;
}

api::JobReport outcome_of_worker(const World& world) {
  using State = api::JobReport::State;
  if (world.store.down) return {.state = State::Failed, .code = Code::StoreUnreachable, .message = "the store is down"};
  if (world.store.chains.empty())
    return {.state = State::Failed, .code = Code::NoBackup, .message = "there is no backup"};
  return {.state = State::Succeeded,
          .message = "etcd has started from the backup",
          .revision = world.store.chains.back().newest.revision};
}

}  // namespace

bool is_anothers(const Store& store, const std::string& owner, const std::string& take_over_from) {
  return !store.chains.empty() && store.chains.back().owner != owner && store.chains.back().owner != take_over_from;
}

const Chain* chain_of(const World& world, uint64_t cluster_id) {
  const auto found = std::ranges::find(world.store.chains, cluster_id, &Chain::cluster_id);
  return found == world.store.chains.end() ? nullptr : &*found;
}

void run_capture(World& world, Site& site) {
  std::optional<Capture>& capture = site.pod->agent.capture;
  if (!is_capturing(world, site)) return capture.reset();
  if (!capture) capture = Capture{};
  const api::CaptureOrder& order = *site.claim->disk.capture;
  if (world.store.down || site.node.lost || is_anothers(world.store, order.owner, order.take_over_from)) {
    *capture = {.failing_since = capture->failing_since.value_or(world.now), .handover = capture->handover};
    return;
  }
  capture->failing_since.reset();
  if (world.other_site != nullptr) watch_for_handover(world, site);
  const Disk& disk = site.claim->disk;
  if (!needs_full(world, disk, chain_of(world, disk.cluster_id))) {
    capture->full_ends.reset();
  } else if (!capture->full_ends) {
    capture->full_ends = world.now + world.delay(3);
  } else if (world.now >= *capture->full_ends) {
    store_full(world, disk);
    capture->full_ends.reset();
  }
  for (Chain& chain : world.store.chains) {
    if (chain.cluster_id != disk.cluster_id || disk.revision <= chain.newest.revision) continue;
    if (world.now - chain.newest.time < disk.capture->delta_period && etcd_of(world, site).alarms.empty()) continue;
    chain.last_delta = chain.newest = {disk.revision, world.now};
  }
}

std::optional<api::CaptureReport> capture_report(const World& world, const Site& site) {
  if (!site.pod->settings.captures) return std::nullopt;
  const Disk& disk = site.claim->disk;
  api::CaptureReport report{.order = disk.capture ? disk.capture->id : ""};
  const std::optional<Capture>& capture = site.pod->agent.capture;
  report.capturing = capture && is_capturing(world, site);
  if (!report.capturing) return report;

  report.handover = capture->handover;
  const Chain* chain = chain_of(world, disk.cluster_id);
  if (capture->failing_since && world.now - *capture->failing_since >= kPatience) {
    const bool is_refused = is_anothers(world.store, disk.capture->owner, disk.capture->take_over_from);
    const Error error = is_refused ? Error{Code::StoreInUse, "", "it needs takeOverFrom"}
                                   : Error{Code::StoreUnreachable, "", "the store is down"};
    if (needs_full(world, disk, chain)) report.full_problem = error;
    if (chain != nullptr && disk.revision > chain->newest.revision) report.delta_problem = error;
  }
  if (chain == nullptr) return report;
  report.last_full = chain->last_full;
  report.last_delta = chain->last_delta;
  report.oldest = chain->oldest;
  report.newest = chain->newest;
  report.answered_request = chain->answered_request;
  report.answered_revision = chain->answered_revision;
  return report;
}

void run_workers(World& world) {
  std::erase_if(world.workers, [&](const WorkerPod& worker) {
    return std::ranges::none_of(world.tasks, [&](const auto& task) { return task.metadata.uid == worker.task_uid; });
  });
  for (WorkerPod& worker : world.workers) {
    if (worker.outcome || world.now < worker.moves_at) continue;
    if (worker.started) {
      worker.outcome = outcome_of_worker(world);
      continue;
    }
    worker.problem = world.no_room ? "no node has room" : "";
    worker.started = !world.no_room;
    if (worker.started) worker.moves_at = world.now + world.delay(5);
  }
}

}  // namespace quorate::sim
