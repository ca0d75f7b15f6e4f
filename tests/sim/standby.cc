#include <algorithm>

#include "sim/invariants.h"
#include "sim/world.h"

// Handovers, as src/backup/capture/handover.cc and src/backup/maintenance/standby.cc behave.
namespace quorate::sim {
namespace {

using api::HandoverRecord;
using RecordKind = HandoverRecord::Kind;

constexpr Duration kHeartbeatPeriod = 10s;
constexpr Duration kFreshRequest = 15s;
constexpr Duration kSourcePatience = 2min;

void end_writes(Etcd& etcd) {
  const api::Alarm alarm{api::MemberId{api::kHandoverAlarm}, api::Alarm::Kind::Corrupt};
  if (std::ranges::count(etcd.alarms, alarm) == 0) etcd.alarms.push_back(alarm);
}

void look_at_records(World& world, Site& site, const Chain* chain) {
  Store& store = world.store;
  std::optional<HandoverRecord>& seen = site.pod->agent.capture->handover;
  for (const HandoverRecord& record : store.handovers) {
    if (record.epoch < site.claim->disk.capture->promoted_epoch)
      store.handovers_ended_at = std::max(store.handovers_ended_at, record.sequence + 1);
  }
  for (const HandoverRecord& record : store.handovers) {
    if (record.sequence < store.handovers_ended_at) continue;
    end_writes(etcd_of(world, site));
    if (!seen || record.kind >= seen->kind) seen = record;
  }
  if (seen && seen->kind != RecordKind::Request) return;
  const bool is_fresh = store.request && chain != nullptr && store.request->sequence == chain->sequence &&
                        world.now - store.requested_at <= kFreshRequest;
  seen = is_fresh ? store.request : std::nullopt;
}

// One step of a job that works on the other site's store.
class StandbyJob {
 public:
  StandbyJob(World& world, Site& site)
      : world_(world),
        agent_(site.pod->agent),
        disk_(site.claim->disk),
        job_(*agent_.job),
        store_(world.other_site->store) {
    is_in_reach_ = !store_.down && !site.node.lost;
    if (is_in_reach_ && !store_.chains.empty() && job_.kind != api::Job::Kind::Announce)
      disk_.followed = store_.chains.back();
    if (is_in_reach_) records_ = handovers_in(store_);
  }

  void follow() {
    api::JobReport& report = agent_.job_report.emplace(api::JobReport{.request = job_.request});
    if (const std::optional<Chain>& chain = disk_.followed) {
      report.revision = report.source_revision = chain->newest.revision;
      report.time = is_in_reach_ ? store_.heartbeat_at : Time(chain->newest.time);
      report.last_epoch = chain->sequence;
      report.source = chain->owner;
    }
    const Status usable = check();
    if (!usable) std::tie(report.code, report.message) = std::pair(usable.error().code, usable.error().cause);
    if (usable && !records_.empty()) report.handover = records_.front();
  }

  void promote() {
    if (!agent_.running_job) agent_.running_job = RunningJob{world_.now};
    const Time began = agent_.running_job->ends_at;
    const Status usable = check();
    const bool goes_on_alone = usable.failed_with(Code::StoreUnreachable) && job_.forces && disk_.followed;
    if (goes_on_alone) return succeed(record(RecordKind::Forced), true);
    if (!usable) return fail(usable.error());
    if (!records_.empty() && !records_.front().successor_uid.empty() && records_.front().kind == RecordKind::Final)
      return succeed(records_.front(), false);
    if (records_.empty() && !job_.forces) {
      if (world_.now - began >= kSourcePatience) return fail({Code::SourceSilent, "", "the source does not hand over"});
      std::tie(store_.request, store_.requested_at) = std::pair(record(RecordKind::Request), world_.now);
      return;
    }
    if (records_.empty() && store_.heartbeat_at > began) return fail({Code::SourceAlive, "", "the source is alive"});
    if (records_.empty() && world_.now - store_.heartbeat_at < 3 * kHeartbeatPeriod) return;
    std::erase_if(store_.handovers, [&](const HandoverRecord& it) {
      return it.kind == RecordKind::Forced && it.successor_uid == job_.owner_uid &&
             it.sequence == disk_.followed->sequence;
    });
    store_.handovers.push_back(record(RecordKind::Forced));
    succeed(store_.handovers.back(), false);
  }

  void announce() {
    if (!is_in_reach_) return fail({Code::StoreUnreachable, "", "the store is down"});
    store_.handovers.push_back(*job_.handover);
    agent_.job_report = api::JobReport{.request = job_.request, .state = api::JobReport::State::Succeeded};
    agent_.job.reset();
  }

 private:
  [[nodiscard]] Status check() const {
    if (!is_in_reach_) return Error{Code::StoreUnreachable, "", "the store is down"};
    if (store_.chains.empty()) return Error{Code::NoBackup, "", "the store holds no backup"};
    for (const HandoverRecord& it : records_) {
      if (it.successor_uid == job_.owner_uid && job_.handover && it.request == job_.handover->request)
        return Error{Code::NoBackup, "", "the store has no backup from after the last promotion"};
      if (!it.successor_uid.empty() && it.successor_uid != job_.owner_uid)
        return Error{Code::OtherStandby, "", "another standby has taken over"};
    }
    return {};
  }

  [[nodiscard]] HandoverRecord record(RecordKind kind) const {
    const Chain& chain = *disk_.followed;
    return {kind,
            job_.owner,
            job_.owner_uid,
            job_.request,
            chain.sequence,
            chain.epoch,
            api::hex_id(chain.cluster_id),
            chain.newest.revision};
  }

  void end() {
    if (is_in_reach_) store_.request.reset();
    agent_.running_job.reset();
    agent_.job.reset();
  }

  void fail(const Error& error) {
    world_.note("  the job ends: {}", error.cause);
    agent_.job_report = {
        .request = job_.request, .state = api::JobReport::State::Failed, .code = error.code, .message = error.cause};
    end();
  }

  void succeed(const HandoverRecord& taken, bool is_unannounced) {
    const Chain chain = *std::exchange(disk_.followed, std::nullopt);
    world_.note("  the promotion's job ends at revision {}", chain.newest.revision);
    disk_.prepared =
        Prepared{job_.data_directory,
                 {.request = job_.request,
                  .state = api::JobReport::State::Succeeded,
                  .message = "from the standby's data",
                  .revision = chain.newest.revision,
                  .served_revision = std::max(job_.highest_revision, chain.newest.revision) + kRevisionBump,
                  .history = api::hex_id(chain.cluster_id),
                  .last_epoch = chain.sequence,
                  .handover = taken,
                  .is_unannounced = is_unannounced},
                 job_,
                 chain.cluster_id,
                 chain.minor};
    agent_.job_report.reset();
    end();
  }

  World& world_;
  Agent& agent_;
  Disk& disk_;
  const api::Job job_;
  Store& store_;
  bool is_in_reach_ = false;
  std::vector<HandoverRecord> records_;
};

}  // namespace

std::vector<HandoverRecord> handovers_in(const Store& store) {
  std::vector<HandoverRecord> records = store.handovers;
  std::erase_if(records,
                [&](const HandoverRecord& it) { return it.sequence < store.chains.back().handovers_ended_at; });
  std::ranges::stable_sort(records, std::greater(), &HandoverRecord::kind);
  return records;
}

void watch_for_handover(World& world, Site& site) {
  Store& store = world.store;
  Capture& capture = *site.pod->agent.capture;
  const Disk& disk = site.claim->disk;
  const auto chain = std::ranges::find(store.chains, disk.cluster_id, &Chain::cluster_id);
  if (world.now >= capture.next_look) {
    capture.next_look = world.now + kHeartbeatPeriod;
    store.heartbeat_at = world.now;
    look_at_records(world, site, chain != store.chains.end() ? &*chain : nullptr);
  }
  if (chain == store.chains.end()) return;
  chain->handovers_ended_at = store.handovers_ended_at;
  if (!disk.capture->handover || (capture.handover && capture.handover->kind != RecordKind::Request)) return;
  Etcd& etcd = etcd_of(world, site);
  end_writes(etcd);
  if (chain->newest.revision < etcd.revision) return;
  HandoverRecord last = *disk.capture->handover;
  std::tie(last.kind, last.sequence, last.epoch) = std::tuple(RecordKind::Final, chain->sequence, disk.capture->epoch);
  std::tie(last.history, last.revision) = std::pair(api::hex_id(disk.cluster_id), etcd.revision);
  world.note("  the handover is recorded at revision {}", last.revision);
  store.handovers.push_back(last);
  capture.handover = last;
}

bool run_standby_job(World& world, Site& site) {
  using enum api::Job::Kind;
  const api::Job::Kind kind = site.pod->agent.job->kind;
  if (kind != Follow && kind != Promote && kind != Announce) return false;
  StandbyJob job(world, site);
  if (kind == Follow) job.follow();
  if (kind == Promote) job.promote();
  if (kind == Announce) job.announce();
  return true;
}

}  // namespace quorate::sim
