#include "sim/operator.h"

#include <algorithm>

#include "plan/status/status.h"

namespace quorate::sim {
namespace {

constexpr Duration kLongestStride = 120s;
constexpr int kLatestCallSeconds = kLatestCall / 1s;

template <typename Command>
bool runs(const plan::Action& action) {
  const auto* run = std::get_if<plan::Run>(&action);
  return run != nullptr && std::holds_alternative<Command>(run->command);
}

void end_orphan_tasks(World& world) {
  for (api::EtcdTask& task : world.tasks) {
    if (task.status.finished() || world.now - task.created < 3s) continue;
    task.status = {.state = api::TaskState::Failed, .message = "there is no EtcdCluster", .finished_at = world.now};
  }
}

// All of the members' status that a step may rest on.
void note_nodes(World& world, const plan::Observation& seen) {
  for (const plan::Member& member : seen.members) {
    Site* site = member.host.node != member.status.host ? site_named(world, member.name) : nullptr;
    if (site != nullptr && site->member && !member.host.node.empty()) site->member->status.host = member.host.node;
  }
}

void note_fencing_token(World& world, const plan::Observation& seen, int fencing_token) {
  for (const plan::Member& member : seen.members) {
    if (member.report) world.sites.at(member.spec.ordinal).pod->agent.fencing_token = fencing_token;
  }
}

}  // namespace

void Operator::run_once() {
  bool stepped = false;
  if (world_.cluster && world_.now >= returns_at_) {
    try {
      stepped = reconcile();
    } catch (const Crash&) {
      crash(world_.jitter ? world_.random.pick<Duration>({0s, 1s, 3s, 15s, 60s}) : 0s);
    }
  }
  if (!world_.cluster && world_.now >= returns_at_) end_orphan_tasks(world_);
  if (stepped || is_in_motion(world_) || !late_.empty()) stride_ = 1s;
  if (stepped && !(world_.jitter && world_.random.percent(20))) return;
  pass_time(stride_);
  stride_ = std::min(stride_ * 2, kLongestStride);
}

void Operator::crash(Duration downtime) {
  world_.note("the operator dies");
  cache_.reset();
  failures_.clear();
  returns_at_ = world_.now + downtime;
}

void Operator::pass_time(Duration stride) {
  elapse(world_, stride);
  for (LateCall& late : std::exchange(late_, {})) {
    if (late.due > world_.now) {
      late_.push_back(std::move(late));
      continue;
    }
    const Status outcome = apply(late.call, late.decided, late.what);
    world_.note("  {} arrives late{}", late.what, outcome ? "" : ", and fails");
  }
}

// A step is never taken from the cache, so all that a stale one can do is delay, and write an old status.
bool Operator::reconcile_from_stale_cache() {
  if (!cache_ || !world_.random.percent(mishaps.stale_cache)) return false;
  const plan::Observation seen = *std::exchange(cache_, std::nullopt);
  decision = planner_(seen, world_.now);
  if (std::holds_alternative<plan::Step>(decision)) return false;
  write_status(seen, status_for(seen));
  return true;
}

bool Operator::reconcile() {
  if (reconcile_from_stale_cache()) return false;
  const Moment decided(world_);
  Preconditions read(world_);
  const Time began = world_.now;
  const int serial = world_.serial;
  plan::Observation seen = observe_objects(world_);
  meanwhile();
  observe_agents(world_, seen);
  for (const auto& [key, failure] : failures_) {
    if (failure.cools_at > world_.now) seen.backing_off.insert(key);
  }
  decision = planner_(seen, world_.now);
  const plan::Step* step = std::get_if<plan::Step>(&decision);
  // Any other decision may have come from the agents' streams, which void no call.
  if (step != nullptr) note_fencing_token(world_, seen, read.fencing_token = ++fencing_tokens_);
  if (std::holds_alternative<plan::Pass>(decision)) failures_.clear();
  if (const auto* wait = std::get_if<plan::Wait>(&decision); wait != nullptr && wait->message != last_wait_) {
    world_.note("wait {}: {}", wait->reason, wait->message);
    last_wait_ = wait->message;
  }

  const api::ClusterStatus status = status_for(seen);
  if (world_.now == began && world_.serial == serial && world_.faults == decided.faults) {
    check_status(world_, status, decision);
    if (step != nullptr) check_step(world_, *step);
  }
  note_nodes(world_, seen);
  if (!write_status(seen, status)) return false;
  const int version = world_.cluster->version;
  bool stepped = false;
  if (step == nullptr) {
    write_member_statuses(seen);
  } else if (execute(*step, seen, read, decided)) {
    stepped = true;
    if (step->ledger) {
      survive_until_next_call();
      stepped = world_.cluster && world_.cluster->version == version;
    }
    if (step->ledger && stepped) {
      if (step->ledger->version != world_.cluster->status.version) world_.version_reached_at = world_.now;
      static_cast<api::Ledger&>(world_.cluster->status) = *step->ledger;
      const auto& restoration = step->ledger->restoration;
      if (restoration && restoration->state == api::RestorationState::Failed)
        world_.abandoned.insert(restoration->request);
      world_.cluster->version = ++world_.serial;
      ++writes;
    }
  }
  if (!cache_ && mishaps.stale_cache > 0) cache_ = std::move(seen);
  return stepped;
}

api::ClusterStatus Operator::status_for(const plan::Observation& seen) const {
  plan::Progress progress{decision, {}, "run"};
  for (const auto& [key, failure] : failures_) progress.failures.push_back(failure.error);
  return plan::cluster_status(seen, progress, world_.now);
}

bool Operator::write_status(const plan::Observation& seen, const api::ClusterStatus& status) {
  if (status == seen.status) return world_.cluster.has_value();
  survive_until_next_call();
  if (!world_.cluster || std::to_string(world_.cluster->version) != seen.metadata.resource_version) return false;
  check_backup_status(world_, status);
  world_.cluster->status = status;
  world_.cluster->version = ++world_.serial;
  ++writes;
  return true;
}

void Operator::write_member_statuses(const plan::Observation& seen) {
  std::vector<api::MemberStatus> statuses = plan::member_statuses(seen, world_.now);
  for (size_t index = 0; index < statuses.size(); ++index) {
    Site* site = site_named(world_, seen.members[index].name);
    if (site == nullptr || !site->member || site->member->status == statuses[index]) continue;
    site->member->status = std::move(statuses[index]);
    site->member->version = ++world_.serial;
    ++writes;
  }
}

// The actions run side by side, so their calls may come in any order.
bool Operator::execute(const plan::Step& step, const plan::Observation& seen, const Preconditions& read,
                       const Moment& decided) {
  struct Running {
    const plan::Action* action;
    std::string what;
    std::vector<Call> calls;
    size_t done = 0;
  };
  last_wait_.clear();
  if (!step.description.empty()) world_.note("step: {}", step.description);
  if (step.ledger && step.ledger->disrupting != seen.status.disrupting) {
    world_.note("step: disrupting is {}", step.ledger->disrupting);
  }
  std::vector<Running> running;
  running.reserve(step.actions.size());
  for (const plan::Action& action : step.actions) {
    running.push_back({&action, describe(world_, action), calls_for(action, seen, read)});
  }
  bool succeeded = true;
  while (!running.empty()) {
    const auto it = running.begin() + (world_.jitter ? world_.random.below(static_cast<int>(running.size())) : 0);
    if (!runs<api::HashKeyspace>(*it->action)) ++writes;
    const Status outcome = make_call(it->calls.at(it->done++), decided, it->what);
    if (outcome && it->done < it->calls.size()) continue;
    world_.note("  {}{}{}", it->what, outcome ? "" : " fails: ", outcome ? "" : outcome.error().cause);
    if (outcome) {
      if (!failures_.empty()) failures_.erase(plan::key_of(*it->action));
      if (step.notice != plan::Step::Notice::Quiet && world_.keeps_transcript) deeds.push_back(it->what);
      if (runs<api::Defragment>(*it->action)) {
        for (Duration spent{}; spent < kDefragmentationTime; spent += 1s) pass_time(1s);
      }
    } else if (!outcome.failed_with(Code::EtcdNotReady)) {
      Failure& failure = failures_[plan::key_of(*it->action)];
      failure.error = outcome.error();
      failure.cools_at = world_.now + std::chrono::seconds(1 << std::min(failure.count++, 5));
    }
    succeeded = succeeded && outcome;
    running.erase(it);
  }
  return succeeded;
}

void Operator::survive_until_next_call() {
  meanwhile();
  if (calls++ == fatal_call || world_.random.percent(mishaps.crash)) throw Crash{};
}

Status Operator::make_call(const Call& call, const Moment& decided, const std::string& what) {
  survive_until_next_call();
  const Error timeout{Code::Timeout, "", "no reply"};
  if (world_.random.percent(mishaps.lost_request)) return timeout;
  if (world_.random.percent(mishaps.late_call)) {
    late_.push_back({world_.now + world_.delay(kLatestCallSeconds), call, decided, what});
    return timeout;
  }
  const Status outcome = apply(call, decided, what);
  return world_.random.percent(mishaps.lost_reply) ? timeout : outcome;
}

Status Operator::apply(const Call& call, const Moment& decided, const std::string& what) {
  const Moment before(world_);
  Status outcome = call(world_);
  check_call(world_, decided, before, what);
  replicate(world_);
  probe(world_);
  return outcome;
}

}  // namespace quorate::sim
