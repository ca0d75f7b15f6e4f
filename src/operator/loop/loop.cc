#include "operator/loop/loop.h"

#include <algorithm>
#include <utility>

#include "plan/status/status.h"

namespace quorate::operate {
namespace {

constexpr const char* kObserve = "observe";
constexpr Duration kAfterError = 1s;
constexpr Duration kBetweenRepeats = 200ms;
// For what no watch tells of: users' Secrets, a node to move to, and a place in the fleet's rollout.
constexpr Duration kPoll = 5s;
constexpr Duration kLongestRest = 5min;

// Only a patch, and leaving a proven agent, take a place in the fleet's rollout.
std::optional<std::string> rollout_begun_by(const api::Ledger& next, const api::Ledger& last) {
  if (next.patch_to.known() && next.patch_to != last.patch_to) return next.patch_to.text();
  const auto& good = last.last_known_good;
  if (good && next.agent_image != good->agent_image && next.agent_image != last.agent_image) return next.agent_image;
  return std::nullopt;
}

std::string signature_of(const plan::Step& step) {
  std::string signature = step.description;
  for (const plan::Action& action : step.actions) signature += ';' + plan::key_of(action);
  return signature;
}

// It only makes something that is missing, or writes with a precondition, and stops or deletes nothing.
bool only_adds(const plan::Action& action) {
  return std::visit(
      []<typename Action>(const Action& it) {
        using namespace plan;
        if constexpr (std::is_same_v<Action, SetFinalizer>) return it.present;
        if constexpr (std::is_same_v<Action, AddAuthority>) return !it.recover;
        if constexpr (std::is_same_v<Action, UpdateMember>) return !it.spec.retirement;
        if constexpr (std::is_same_v<Action, Assign>) return !it.restart && !it.assignment.authorization;
        return kIsOneOf<Action, MakeControlCa, CreateMember, ProvideHost, IssueLeaf, PublishClientSecret, SyncServices,
                        SyncBudget>;
      },
      action);
}

// Kubernetes would refuse the same object again.
bool is_refusal(Code code) {
  return code == Code::Invalid || code == Code::Forbidden || code == Code::BadRequest || code == Code::NameTaken;
}

}  // namespace

// What Kubernetes has refused leaves no trace in the objects.
void Loop::add_failures(plan::Observation& seen, Time now) {
  backoff_.update(seen.metadata.generation, now);
  seen.backing_off = backoff_.backing_off(now);
  seen.budget_is_unconfirmed = !budget_is_confirmed_;
  const plan::HostPolicy& policy = plan::policy_for(seen.spec);
  for (plan::Member& member : seen.members) {
    plan::Host& host = member.host;
    const auto refused = refused_growth_.find(member.name);
    if (refused != refused_growth_.end() && refused->second == policy.volume_size(seen.spec))
      host.volume.cannot_grow = true;
    const bool is_absent = host.state == plan::HostState::Absent;
    const auto error = is_absent || host.needs_housekeeping
                           ? backoff_.error_of(plan::key_of(plan::ProvideHost{member.name}))
                           : std::nullopt;
    if (!error) continue;
    host.problem = error->message();
    if (!is_absent || !policy.runs_nothing(member)) continue;
    host.problem_is_final = is_refusal(error->code);
    if (host.volume.state == plan::VolumeState::Absent) host.volume.problem = host.problem;
  }
}

Round Loop::think(plan::Observation& seen, Freshness freshness) {
  const Time now = io_.now();
  add_failures(seen, now);
  const plan::PlanContext cluster(seen, now);
  Round round{seen, freshness, now, planner_(cluster), {}, plan::member_statuses(cluster)};
  // One run ID covers an operation from its first step to its end, whichever operator does the steps.
  const auto& operation = seen.status.last_operation;
  const bool continues = operation && operation->state != api::OperationState::Succeeded;
  round.status = plan::cluster_status(
      cluster, {round.decision, backoff_.errors(), continues ? operation->run_id : io_.new_run_id()});
  io_.on_round(round);
  return round;
}

std::map<size_t, api::MemberStatus> Loop::changed_members(const Round& round) const {
  std::map<size_t, api::MemberStatus> changed;
  for (size_t index = 0; index < round.member_statuses.size() && !round.seen.metadata.deleting; ++index) {
    const api::MemberStatus& status = round.member_statuses[index];
    const api::MemberStatus& stored = round.seen.members[index].status;
    if (status != stored && !io_.is_stored_alike(status, stored)) changed.emplace(index, status);
  }
  return changed;
}

bool Loop::differs(const api::ClusterStatus& status, const plan::Observation& seen) const {
  return status != seen.status && !io_.is_stored_alike(status, seen.status);
}

Duration Loop::delay_after(const Round& round) const {
  const plan::Observation& seen = round.seen;
  const Duration delay = plan::recheck_after(seen, round.decision, round.now);
  const auto has_source = [](const plan::Keyring& keyring) {
    return keyring.source || !keyring.source_problem.empty();
  };
  if (!round.status.last_errors.empty()) return std::min(delay, kAfterError);
  const bool polls =
      round.status.condition("FaultTolerant")->reason == "SharedNode" || has_source(seen.client_keyring) ||
      has_source(seen.peer_keyring) || seen.status.agent_image != seen.defaults.agent_image ||
      (seen.spec.version.newest_patch && seen.status.version < seen.defaults.newest.of(seen.spec.version));
  const Duration wanted = polls ? std::min(delay, kPoll) : delay;
  if (!std::holds_alternative<plan::Pass>(round.decision)) return wanted;
  return std::max(wanted, std::min<Duration>({io_.least_rest(), kLongestRest, seen.spec.tls.leaf_lifetime / 10}));
}

// A step may be planned again before its effect shows, or while etcd asks for patience.
bool Loop::is_too_soon(const plan::Decision& decision) const {
  const auto* step = std::get_if<plan::Step>(&decision);
  return step != nullptr && !step->actions.empty() && io_.now() - last_step_at_ < kBetweenRepeats &&
         signature_of(*step) == last_step_;
}

Status Loop::write_status(plan::Observation& seen, const api::ClusterStatus& status) {
  if (!differs(status, seen)) return {};
  QUORATE_TRY(io_.write_status(status));
  seen.status = status;
  return {};
}

// The members' come first, so that whoever sees Ready finds them true.
Status Loop::write_statuses(const Round& round) {
  io_.write_member_statuses(changed_members(round));
  const api::ClusterStatus& before = round.seen.status;
  const api::Condition* was = before.condition("Degraded");
  const api::Condition& is = *round.status.condition("Degraded");
  if (is.status == api::Truth::True && (was == nullptr || was->reason != is.reason)) io_.on_degraded(is);
  const std::string& description = round.status.last_operation->description;
  const bool is_news = !before.last_operation || before.last_operation->description != description;
  if (is_news && !std::holds_alternative<plan::Step>(round.decision)) io_.on_progress(description);
  return write_status(round.seen, round.status);
}

Status Loop::take(plan::Observation& seen, const plan::Step& step) {
  std::string signature = signature_of(step);
  bool is_news = signature != last_step_;
  if (is_news && !step.description.empty()) io_.on_progress(step.description);
  const std::vector<Status> outcomes = io_.execute(step);
  last_step_ = std::move(signature);
  last_step_at_ = io_.now();

  bool succeeded = true;
  for (size_t index = 0; index < outcomes.size(); ++index) {
    const plan::Action& action = step.actions[index];
    const Status& outcome = outcomes[index];
    succeeded = succeeded && outcome.ok();
    if (std::holds_alternative<plan::SyncBudget>(action)) budget_is_confirmed_ = outcome.ok();
    if (outcome) {
      is_news = backoff_.clear(plan::key_of(action)) || is_news;
      // What Kubernetes said of the old spec is no verdict on the new one.
      if (const auto* update = std::get_if<plan::UpdateMember>(&action))
        backoff_.clear(plan::key_of(plan::ProvideHost{update->member}));
    } else if (outcome.failed_with(Code::CannotGrow)) {
      const auto& grow = std::get<plan::GrowVolume>(action);
      refused_growth_[grow.member] = grow.size;
    } else if (backoff_.note(plan::key_of(action), outcome.error(), last_step_at_)) {
      io_.on_failure(outcome.error());
    }
  }
  if (succeeded && step.ledger) {
    const std::optional<std::string> change = rollout_begun_by(*step.ledger, seen.status);
    if (change && !io_.begin_rollout(*change)) return {};
    api::ClusterStatus status = seen.status;
    static_cast<api::Ledger&>(status) = *step.ledger;
    QUORATE_TRY(write_status(seen, status));
  }
  io_.on_step_ended(step, succeeded, is_news);
  return {};
}

// A cache may only show that there is nothing to write. No step, and no status, rests on it.
std::optional<Duration> Loop::rest_on_cache() {
  const LoopIo::Sight sight = *io_.observe(Freshness::Cached);
  if (sight.seen == nullptr) return std::nullopt;
  if (sight.is_dialling) return kBetweenRepeats;
  const Round guess = think(*sight.seen, Freshness::Cached);
  if (is_too_soon(guess.decision)) return kBetweenRepeats;
  const bool has_work = std::holds_alternative<plan::Step>(guess.decision) || differs(guess.status, guess.seen) ||
                        !changed_members(guess).empty();
  return has_work ? std::nullopt : std::optional(delay_after(guess));
}

// One kind of object may be unreadable while status can still be written, so this alone is told from the cache.
void Loop::report_blindness(const Error& error) {
  if (error.code == Code::ApiUnreachable) return;
  const LoopIo::Sight sight = *io_.observe(Freshness::Cached);
  if (sight.seen == nullptr || !backoff_.note(kObserve, error, io_.now())) return;
  if (const Status written = write_status(*sight.seen, think(*sight.seen, Freshness::Cached).status); !written)
    io_.on_failure(written.error());
}

Duration Loop::retry_after(const Error& error) {
  if (error.code == Code::Conflict || error.code == Code::NotFound || error.code == Code::Cancelled)
    return kBetweenRepeats;
  io_.on_failure(error);
  return kAfterError;
}

std::optional<Duration> Loop::turn() {
  if (!std::exchange(has_just_stepped_, false)) {
    if (const std::optional<Duration> rest = rest_on_cache()) return rest;
  }
  const Result<LoopIo::Sight> sight = io_.observe(Freshness::Live);
  if (!sight) {
    report_blindness(sight.error());
    return retry_after(sight.error());
  }
  backoff_.clear(kObserve);
  if (sight->seen == nullptr) return std::nullopt;
  if (sight->is_dialling) return kBetweenRepeats;
  const Round round = think(*sight->seen, Freshness::Live);
  const auto* step = std::get_if<plan::Step>(&round.decision);
  if (sight->reuses_lists && step != nullptr && !std::ranges::all_of(step->actions, only_adds)) {
    io_.forget_lists();
    has_just_stepped_ = true;
    return Duration::zero();
  }
  // With its precondition, this write also shows that no other operator has moved on meanwhile.
  if (const Status written = write_statuses(round); !written) return retry_after(written.error());

  if (step == nullptr) return delay_after(round);
  if (is_too_soon(round.decision)) return kBetweenRepeats;
  if (const Status taken = take(round.seen, *step); !taken) return retry_after(taken.error());
  has_just_stepped_ = true;
  return Duration::zero();
}

}  // namespace quorate::operate
