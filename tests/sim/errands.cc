#include <algorithm>

#include "sim/invariants.h"
#include "sim/world.h"

// The agent's instructions and errands, as src/agent/orders.cc and errands.cc behave.
namespace quorate::sim {
namespace {

using ErrandState = api::ErrandReport::State;

Prepared failure(const char* code, const char* message) {
  return {.outcome = {.state = ErrandState::Failed, .code = code, .message = message}};
}

bool is_readable(const World& world, const api::Errand& errand) {
  return errand.store && (errand.store->url == kOtherStore || !world.store.down);
}

Prepared read_backup(const World& world, const api::Errand& errand, int runs) {
  const std::vector<Chain> other{
      {.cluster_id = kOtherClusterId, .minor = world.store.other_minor.value_or(runs), .oldest = {1}, .newest = {500}}};
  if (!is_readable(world, errand)) return failure("StoreDown", "the store is down");
  const std::vector<Chain>& chains = errand.store->url == kOtherStore ? other : world.store.chains;
  if (errand.claims_store && is_anothers(world.store, errand.owner, errand.take_over_from))
    return failure("StoreInUse", "it needs takeOverFrom");
  const int64_t last_epoch = errand.claims_store && !chains.empty() ? chains.back().sequence : 0;
  if (errand.claims_store && (chains.empty() || api::hex_id(chains.back().cluster_id) == errand.abandoned_history)) {
    return {.outcome = {.state = ErrandState::FoundNothing,
                        .message = errand.store->url + " holds no backup",
                        .last_epoch = last_epoch}};
  }
  const std::optional<int64_t>& target = errand.moment.to_revision;
  const auto chain = std::find_if(chains.rbegin(), chains.rend(), [&](const Chain& it) {
    return (errand.history.empty() || errand.history == api::hex_id(it.cluster_id)) &&
           (!target || (it.oldest.revision <= *target && *target <= it.newest.revision));
  });
  if (chain == chains.rend()) {
    return target ? failure("OutsideWindow", "the revision is outside the window")
                  : failure("NoBackup", "the store has no such backup");
  }
  const int64_t revision = target.value_or(chain->newest.revision);
  return {.outcome = {.state = ErrandState::Succeeded,
                      .message = "from the backup",
                      .revision = revision,
                      .from_backup = true,
                      .history = errand.claims_store ? api::hex_id(chain->cluster_id) : "",
                      .last_epoch = last_epoch},
          .source = chain->cluster_id,
          .minor = chain->minor};
}

// It reads its sources as it begins.
Prepared carry_out(const World& world, const Site& site, const api::Errand& errand) {
  const Disk& disk = site.claim->disk;
  const int runs = site.pod->settings.version.minor;
  Prepared result = read_backup(world, errand, runs);
  if (errand.kind == api::Errand::Kind::Seed && result.minor != 0 && result.minor != runs && result.minor != runs - 1) {
    const std::string version = api::Version{result.minor}.series();
    result = failure("WrongVersion", "the data is of a minor version that this etcd cannot run");
    result.outcome.cluster_version = version;
  }
  const Chain* stored = errand.store ? chain_of(world, disk.cluster_id) : nullptr;
  const bool is_needless =
      can_be_salvaged(site) && !world.store.down && (stored == nullptr || stored->newest.revision <= disk.revision);
  const bool lacks_backup =
      errand.store && result.outcome.state == ErrandState::Failed && result.outcome.code != "NoBackup";
  const std::vector<Chain>& chains = world.store.chains;
  const auto named =
      std::ranges::find(chains, errand.history, [](const Chain& it) { return api::hex_id(it.cluster_id); });
  if (errand.needs_every_copy && errand.store && named != chains.end() && named + 1 != chains.end()) {
    result = failure("NewerHistory", "the store holds a later history");
  } else if (errand.needs_every_copy && lacks_backup && !is_needless) {
    // The store's own failure stands.
  } else if (errand.salvages && can_be_salvaged(site) && disk.revision >= result.outcome.revision) {
    result = {.outcome = {.state = ErrandState::Succeeded, .message = "from its own data", .revision = disk.revision},
              .source = disk.cluster_id,
              .minor = disk.cluster_minor};
  } else if (errand.salvages && result.outcome.state == ErrandState::Failed) {
    result = failure("NothingToRecover", "neither its data nor a backup can be read");
  }
  int64_t highest = std::max(errand.highest_revision, result.outcome.revision);
  if (is_readable(world, errand) && errand.store->url == kOwnStore) {
    for (const Chain& chain : world.store.chains) highest = std::max(highest, chain.newest.revision);
  }
  if (const Chain* own = chain_of(world, world.etcd.cluster_id); own != nullptr && !world.store.down) {
    // A history that the operator never saw is not known to be this cluster's.
    const bool is_on_offer = world.cluster && world.cluster->spec.backup && world.store.has_secret &&
                             !world.cluster->status.cluster_id.empty();
    if (is_on_offer && world.now - world.last_edit > kLatestCall && world.now - world.last_fault > kLatestCall) {
      result.stored_revision = own->newest.revision;
    }
  }
  result.outcome.request = errand.request;
  result.outcome.served_revision = errand.keeps_revision ? result.outcome.revision : highest + kRevisionBump;
  result.directory = errand.data_directory;
  result.errand = errand;
  return result;
}

struct Instructed {
  Agent& agent;
  Disk& disk;

  Status operator()(const api::Fence& fence) const {
    const bool has_moved_on = disk.assignment && disk.assignment->epoch > fence.epoch;
    if (!has_moved_on && fence.request != disk.lifted_fence) disk.fence = fence.request;
    return {};
  }

  Status operator()(const api::Unfence& it) const {
    if (disk.fence != it.request) return {};
    if (agent.errand && agent.errand->salvages) forget_errand();
    disk.lifted_fence = std::exchange(disk.fence, {});
    return {};
  }

  Status operator()(const api::SetCapture& it) const {
    disk.capture = it.order;
    return {};
  }

  Status operator()(const api::StartErrand& it) const {
    const api::Errand& errand = it.errand;
    if (holds_errand(errand.request)) return {};
    if (errand.salvages && disk.fence.empty()) return Error{"AgentRefused", "", "the member is not fenced"};
    if (disk.assignment && disk.assignment->data_directory == errand.data_directory) {
      return Error{"AgentRefused", "", "the directory holds the member's data"};
    }
    forget_errand();
    agent.errand = errand;
    agent.errand_report = api::ErrandReport{.request = errand.request, .message = "starting"};
    return {};
  }

  Status operator()(const api::DropErrand& it) const {
    if (holds_errand(it.request)) forget_errand();
    return {};
  }

  [[nodiscard]] bool holds_errand(const std::string& request) const {
    if (agent.errand_report) return agent.errand_report->request == request;
    return disk.prepared && disk.prepared->outcome.request == request;
  }

  void forget_errand() const {
    disk.prepared.reset();
    agent.errand.reset();
    agent.errand_report.reset();
    agent.running_errand.reset();
  }
};

}  // namespace

bool can_be_salvaged(const Site& site) {
  const Disk& disk = site.claim->disk;
  return disk.data == api::DataState::Present && !disk.damaged &&
         (!site.pod || std::max(disk.cluster_minor, disk.storage_minor) <= site.pod->settings.version.minor);
}

Status instruct(World& world, Site& site, const api::Instruction& instruction) {
  Status outcome = std::visit(Instructed{site.pod->agent, site.claim->disk}, instruction);
  supervise(world, site);
  return outcome;
}

void run_errand(World& world, Site& site) {
  Agent& agent = site.pod->agent;
  if (!agent.errand) return;
  if (!agent.running_errand) {
    agent.running_errand = {world.now + world.delay(4) + world.errand_delay, carry_out(world, site, *agent.errand)};
  }
  if (world.now < agent.running_errand->ends_at) return;
  Prepared result = std::exchange(agent.running_errand, std::nullopt)->result;
  const api::Errand errand = *std::exchange(agent.errand, std::nullopt);
  const bool puts_back = errand.kind == api::Errand::Kind::PutBack;
  if (std::exchange(world.next_errand_fails, false) ||
      (puts_back && (!serves(world, site) || !etcd_of(world, site).alarms.empty()))) {
    result = failure("ErrandKilled", "its process was killed");
    result.outcome.request = errand.request;
  }
  world.note("  the errand on {} ends at revision {}: {}", site.name, result.outcome.revision, result.outcome.message);
  agent.errand_report = result.outcome;
  if (result.outcome.state != ErrandState::Succeeded) return;
  if (puts_back) {
    check_restore_is_new(world, errand.request);
    ++etcd_of(world, site).revision;
  } else {
    agent.errand_report.reset();
    site.claim->disk.prepared = std::move(result);
  }
}

}  // namespace quorate::sim
