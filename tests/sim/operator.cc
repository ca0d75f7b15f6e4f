#include "sim/operator.h"

#include <algorithm>

namespace quorate::sim {
namespace {

// The loop would look again sooner, and find nothing new. After a failure it forgets one that it has not tried for
// long.
constexpr Duration kLongestStride = 120s;
constexpr Duration kLongestStrideAfterFailure = 3s;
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

void note_fencing_token(World& world, const plan::Observation& seen, int fencing_token) {
  for (const plan::Member& member : seen.members) {
    if (member.report) world.sites.at(member.spec.ordinal).pod->agent.fencing_token = fencing_token;
  }
}

}  // namespace

void Operator::run_once() {
  std::optional<Duration> delay;
  if (world_.cluster && world_.now >= returns_at_) {
    try {
      delay = loop_->turn();
    } catch (const Crash&) {
      crash(world_.jitter ? world_.random.pick<Duration>({0s, 1s, 3s, 15s, 60s}) : 0s);
    }
  }
  if (!world_.cluster && world_.now >= returns_at_) end_orphan_tasks(world_);
  if (delay.value_or(1s) < 1s || is_in_motion(world_) || !late_.empty() || world_.other_site != nullptr) stride_ = 1s;
  if (loop_->has_failures()) stride_ = std::min(stride_, kLongestStrideAfterFailure);
  if (delay == Duration::zero() && !(world_.jitter && world_.random.percent(20))) return;
  pass_time(stride_);
  stride_ = std::min(stride_ * 2, kLongestStride);
}

void Operator::crash(Duration downtime) {
  world_.note("the operator dies");
  cache_.reset();
  start();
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

Result<operate::LoopIo::Sight> Operator::observe(operate::Freshness freshness) {
  if (!world_.cluster) return Sight{};
  const bool is_live = freshness == operate::Freshness::Live;
  if (!is_live && cache_ && world_.random.percent(mishaps.stale_cache)) {
    seen_ = *std::exchange(cache_, std::nullopt);
    is_seen_truly_ = false;
    return Sight{&seen_};
  }
  const auto stamp = [&] { return std::tuple(world_.now, world_.serial, world_.faults); };
  const auto began = stamp();
  if (is_live) {
    decided_.emplace(world_);
    read_.emplace(world_);
  }
  seen_ = observe_objects(world_);
  meanwhile();
  observe_agents(world_, seen_);
  // The agents' streams void no call.
  if (is_live) note_fencing_token(world_, seen_, read_->fencing_token = ++world_.fencing_tokens);
  is_seen_truly_ = stamp() == began;
  if (!cache_ && mishaps.stale_cache > 0) cache_ = seen_;
  return Sight{&seen_};
}

void Operator::on_round(const operate::Round& round) {
  decision = round.decision;
  if (const auto* wait = std::get_if<plan::Wait>(&decision); wait != nullptr && wait->message != last_wait_) {
    world_.note("wait {}: {}", wait->reason, wait->message);
    last_wait_ = wait->message;
  }
  if (!is_seen_truly_) return;
  check_status(world_, round.status, decision);
  const auto* step = std::get_if<plan::Step>(&decision);
  if (step != nullptr && round.freshness == operate::Freshness::Live) check_step(world_, *step);
}

Status Operator::write_status(const api::ClusterStatus& status) {
  survive_until_next_call();
  if (!world_.cluster || std::to_string(world_.cluster->version) != seen_.metadata.resource_version) return conflict();
  check_backup_status(world_, status);
  if (status.version != world_.cluster->status.version) world_.version_reached_at = world_.now;
  if (status.restoration && status.restoration->state == api::RestorationState::Failed)
    world_.abandoned.insert(status.restoration->request);
  world_.cluster->status = status;
  world_.cluster->version = ++world_.serial;
  seen_.metadata.resource_version = std::to_string(world_.cluster->version);
  ++writes;
  return {};
}

void Operator::write_member_statuses(const std::map<size_t, api::MemberStatus>& changed) {
  for (const auto& [index, status] : changed) {
    Site* site = site_named(world_, seen_.members[index].name);
    if (site == nullptr || !site->member) continue;
    site->member->status = status;
    ++writes;
  }
}

// The actions run side by side, so their calls may come in any order.
std::vector<Status> Operator::execute(const plan::Step& step) {
  struct Running {
    size_t index;
    std::string what;
    std::vector<Call> calls;
    size_t done = 0;
  };
  last_wait_.clear();
  if (!step.description.empty()) world_.note("step: {}", step.description);
  if (step.ledger && step.ledger->disrupting != seen_.status.disrupting)
    world_.note("step: disrupting is {}", step.ledger->disrupting);
  std::vector<Running> running;
  running.reserve(step.actions.size());
  for (const plan::Action& action : step.actions) {
    running.push_back({running.size(), describe(world_, action), calls_for(action, seen_, *read_)});
  }
  std::vector<Status> outcomes(running.size());
  while (!running.empty()) {
    const auto it = running.begin() + (world_.jitter ? world_.random.below(static_cast<int>(running.size())) : 0);
    const plan::Action& action = step.actions[it->index];
    if (!runs<api::HashKeyspace>(action)) ++writes;
    const Status& outcome = outcomes[it->index] = make_call(it->calls.at(it->done++), *decided_, it->what);
    if (outcome && it->done < it->calls.size()) continue;
    world_.note("  {}{}{}", it->what, outcome ? "" : " fails: ", outcome ? "" : outcome.error().cause);
    if (outcome && step.notice != plan::Step::Notice::Quiet && world_.keeps_transcript) deeds.push_back(it->what);
    if (outcome && runs<api::Defragment>(action)) {
      for (Duration spent{}; spent < kDefragmentationTime; spent += 1s) pass_time(1s);
    }
    running.erase(it);
  }
  return outcomes;
}

void Operator::survive_until_next_call() {
  meanwhile();
  if (calls++ == fatal_call || world_.random.percent(mishaps.crash)) throw Crash{};
}

Status Operator::make_call(const Call& call, const Moment& decided, const std::string& what) {
  survive_until_next_call();
  const Error timeout{Code::Timeout, "", "no reply"};
  if (world_.random.percent(mishaps.lost_request)) return timeout;
  if (what == late_action && calls_before_late_one-- == 0) {
    late_action.clear();
    late_.push_back({world_.now + std::chrono::seconds(kLatestCallSeconds), call, decided, what});
    return timeout;
  }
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
