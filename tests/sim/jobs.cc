#include <algorithm>

#include "sim/invariants.h"
#include "sim/world.h"

// The agent's instructions and jobs, as src/agent/orders.cc and jobs.cc behave.
namespace quorate::sim {
namespace {

using JobState = api::JobReport::State;

Prepared failure(Code code, const char* message) {
  return {.outcome = {.state = JobState::Failed, .code = code, .message = message}};
}

bool is_sound(const Disk& disk) { return disk.data == api::DataState::Present && !disk.damaged; }

bool is_readable(const World& world, const api::Job& job) {
  return job.store && (job.store->url == kOtherStore || !world.store.down);
}

Prepared read_backup(const World& world, const api::Job& job, int runs) {
  const std::vector<Chain> other{
      {.cluster_id = kOtherClusterId, .minor = world.store.other_minor.value_or(runs), .oldest = {1}, .newest = {500}}};
  if (!is_readable(world, job)) return failure(Code::StoreUnreachable, "the store is down");
  const std::vector<Chain>& chains = job.store->url == kOtherStore ? other : world.store.chains;
  if (job.claims_store && is_anothers(world.store, job.owner, job.take_over_from))
    return failure(Code::StoreInUse, "it needs takeOverFrom");
  const int64_t last_epoch = job.claims_store && !chains.empty() ? chains.back().sequence : 0;
  if (job.claims_store && (chains.empty() || api::hex_id(chains.back().cluster_id) == job.abandoned_history)) {
    return {.outcome = {.state = JobState::FoundNothing,
                        .message = job.store->url + " holds no backup",
                        .last_epoch = last_epoch}};
  }
  if (job.claims_store && !handovers_in(world.store).empty()) {
    if (!job.may_follow) return failure(Code::HandedOver, "the backup has been handed over");
    return {
        .outcome = {.state = JobState::FoundNothing, .message = "it has been handed over", .last_epoch = last_epoch}};
  }
  const std::optional<int64_t>& target = job.moment.to_revision;
  const auto chain = std::find_if(chains.rbegin(), chains.rend(), [&](const Chain& it) {
    return (job.history.empty() || job.history == api::hex_id(it.cluster_id)) &&
           (!target || (it.oldest.revision <= *target && *target <= it.newest.revision));
  });
  if (chain == chains.rend()) {
    return target ? failure(Code::OutsideWindow, "the revision is outside the window")
                  : failure(Code::NoBackup, "the store has no such backup");
  }
  const int64_t revision = target.value_or(chain->newest.revision);
  return {.outcome = {.state = JobState::Succeeded,
                      .message = "from the backup",
                      .revision = revision,
                      .from_backup = true,
                      .history = job.claims_store ? api::hex_id(chain->cluster_id) : "",
                      .last_epoch = last_epoch},
          .source = chain->cluster_id,
          .minor = chain->minor};
}

// It reads its sources as it begins.
Prepared carry_out(const World& world, const Site& site, const api::Job& job) {
  if (job.kind == api::Job::Kind::Measure)
    return {.outcome = {.request = job.request, .state = JobState::Succeeded, .message = "/app/ 1Gi (90%)"}};
  const Disk& disk = site.claim->disk;
  const int runs = site.pod->settings.version.minor;
  Prepared result = read_backup(world, job, runs);
  if (job.converts_backup && result.minor != 0) result.minor = runs;
  if (job.kind == api::Job::Kind::PrepareData && result.minor != 0 && result.minor != runs &&
      result.minor != runs - 1) {
    const std::string version = api::Version{result.minor}.series();
    result = failure(Code::WrongVersion, "the data is of a minor version that this etcd cannot run");
    result.outcome.cluster_version = version;
  }
  const Chain* stored = job.store ? chain_of(world, disk.cluster_id) : nullptr;
  const bool is_needless =
      can_be_salvaged(site) && !world.store.down && (stored == nullptr || stored->newest.revision <= disk.revision);
  const bool lacks_backup =
      job.store && result.outcome.state == JobState::Failed && result.outcome.code != Code::NoBackup;
  const std::vector<Chain>& chains = world.store.chains;
  const auto named = std::ranges::find(chains, job.history, [](const Chain& it) { return api::hex_id(it.cluster_id); });
  if (job.needs_every_copy && job.store && named != chains.end() && named + 1 != chains.end()) {
    result = failure(Code::NewerHistory, "the store holds a later history");
  } else if (job.needs_every_copy && lacks_backup && !is_needless) {
    // The store's own failure stands.
  } else if (job.needs_every_copy && job.salvages && is_sound(disk) && !can_be_salvaged(site)) {
    result = failure(Code::WrongVersion, "its own data is of a minor version that this etcd cannot run");
  } else if (job.salvages && can_be_salvaged(site) && disk.revision >= result.outcome.revision) {
    result = {.outcome = {.state = JobState::Succeeded, .message = "from its own data", .revision = disk.revision},
              .source = disk.cluster_id,
              .minor = disk.cluster_minor};
  } else if (job.salvages && result.outcome.state == JobState::Failed) {
    result = failure(Code::NothingToRecover, "neither its data nor a backup can be read");
  }
  int64_t highest = std::max(job.highest_revision, result.outcome.revision);
  if (is_readable(world, job) && job.store->url == kOwnStore) {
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
  const bool reads_own_store = is_readable(world, job) && job.store->url == kOwnStore && !job.claims_store;
  if (reads_own_store && (result.outcome.from_backup || job.needs_every_copy) && !chains.empty()) {
    if (const auto records = handovers_in(world.store); !records.empty()) result.outcome.handover = records.front();
  }
  result.outcome.request = job.request;
  result.outcome.served_revision = job.keeps_revision ? result.outcome.revision : highest + kRevisionBump;
  result.directory = job.data_directory;
  result.job = job;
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
    if (agent.job && agent.job->salvages) forget_job();
    disk.lifted_fence = std::exchange(disk.fence, {});
    return {};
  }

  Status operator()(const api::SetCapture& it) const {
    disk.capture = it.order;
    return {};
  }

  Status operator()(const api::StartJob& it) const {
    const api::Job& job = it.job;
    if (holds_job(job.request)) return {};
    if (job.salvages && disk.fence.empty()) return Error{Code::AgentRefused, "", "the member is not fenced"};
    if (disk.assignment && disk.assignment->data_directory == job.data_directory) {
      return Error{Code::AgentRefused, "", "the directory holds the member's data"};
    }
    forget_job();
    agent.job = job;
    agent.job_report = api::JobReport{.request = job.request, .message = "starting"};
    return {};
  }

  Status operator()(const api::DropJob& it) const {
    if (holds_job(it.request)) forget_job();
    return {};
  }

  [[nodiscard]] bool holds_job(const std::string& request) const {
    if (agent.job_report) return agent.job_report->request == request;
    return disk.prepared && disk.prepared->outcome.request == request;
  }

  void forget_job() const {
    disk.prepared.reset();
    agent.job.reset();
    agent.job_report.reset();
    agent.running_job.reset();
  }
};

}  // namespace

bool can_be_salvaged(const Site& site) {
  const Disk& disk = site.claim->disk;
  return is_sound(disk) &&
         (!site.pod || std::max(disk.cluster_minor, disk.storage_minor) <= site.pod->settings.version.minor);
}

Status instruct(World& world, Site& site, const api::Instruction& instruction) {
  Status outcome = std::visit(Instructed{site.pod->agent, site.claim->disk}, instruction);
  supervise(world, site);
  return outcome;
}

void run_job(World& world, Site& site) {
  Agent& agent = site.pod->agent;
  if (!agent.job || run_standby_job(world, site)) return;
  if (!agent.running_job) {
    agent.running_job = {world.now + world.delay(4) + world.job_delay, carry_out(world, site, *agent.job)};
  }
  if (world.now < agent.running_job->ends_at) return;
  Prepared result = std::exchange(agent.running_job, std::nullopt)->result;
  const api::Job job = *std::exchange(agent.job, std::nullopt);
  const bool puts_back = job.kind == api::Job::Kind::PutBack;
  if (std::exchange(world.next_job_fails, false) ||
      (puts_back && (!serves(world, site) || !etcd_of(world, site).alarms.empty()))) {
    result = failure(Code::ErrandKilled, "its process was killed");
    result.outcome.request = job.request;
  }
  world.note("  the job on {} ends at revision {}: {}", site.name, result.outcome.revision, result.outcome.message);
  agent.job_report = result.outcome;
  if (result.outcome.state != JobState::Succeeded || job.kind == api::Job::Kind::Measure) return;
  if (puts_back) {
    check_restore_is_new(world, job.request);
    ++etcd_of(world, site).revision;
  } else {
    agent.job_report.reset();
    site.claim->disk.prepared = std::move(result);
  }
}

}  // namespace quorate::sim
