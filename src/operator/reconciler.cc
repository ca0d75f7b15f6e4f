#include "operator/reconciler.h"

#include "api/codec.h"
#include "lib/pki/digest.h"
#include "operator/accounts.h"
#include "operator/concurrently.h"
#include "operator/execute.h"
#include "operator/orphan_tasks.h"
#include "plan/plan.h"
#include "plan/status/status.h"

namespace quorate::operate {
namespace {

using Notice = plan::Step::Notice;

constexpr const char* kObserve = "observe";
constexpr Duration kAfterError = 1s;
constexpr Duration kBetweenRepeats = 200ms;
// For what no watch tells of: users' Secrets, a node to move to, and a place in the fleet's rollout.
constexpr Duration kPoll = 5s;
// A large fleet's clusters at rest take turns. What a watch or an agent tells of is never put off.
constexpr Duration kIdleLookForEachCluster = 250ms;
constexpr Duration kLongestRest = 5min;

// As stored, where times are whole seconds.
template <typename Stored>
bool differ(const Stored& one, const Stored& other) {
  return one != other && api::to_json(one) != api::to_json(other);
}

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

}  // namespace

Reconciler::Reconciler(Surroundings surroundings, kube::Ref cluster, std::function<void()> on_report)
    : surroundings_(surroundings),
      cluster_(std::move(cluster)),
      memory_{.agents = Agents(std::move(on_report)),
              .lookups = hosts::Lookups(surroundings.client),
              .topology = &surroundings.topology,
              .client = &surroundings.client} {}

Reconciler::Round Reconciler::think(ClusterObjects objects, Freshness freshness) {
  plan::Defaults defaults = surroundings_.options.defaults;
  const api::Version running = api::parse_version(json::text(objects.cluster, "/status/version"));
  RolloutLimiter& gate = surroundings_.gate;
  defaults.may_upgrade_agent = gate.has_room(cluster_.key(), defaults.agent_image, wall_clock());
  defaults.may_patch = gate.has_room(cluster_.key(), defaults.newest.of(running.minor).text(), wall_clock());
  Round round{observe(std::move(objects), defaults, memory_, freshness), {}, {}, {}};
  const plan::Observation& seen = round.view.seen;
  const Time now = round.view.now;
  round.decision = plan::plan(seen, now);

  // One run ID covers an operation from its first step to its end, whichever operator does the steps.
  const auto& operation = seen.status.last_operation;
  const bool continues = operation && operation->state != api::OperationState::Succeeded;
  const std::string run_id = continues ? operation->run_id : pki::random_hex(6);
  round.status = plan::cluster_status(seen, {round.decision, memory_.backoff.errors(), run_id}, now);
  round.member_statuses = plan::member_statuses(seen, now);
  if (!round.view.is_dialling) surroundings_.metrics.note(seen, round.status);
  return round;
}

bool Reconciler::calls_for_writes(const Round& round) {
  const plan::Observation& seen = round.view.seen;
  if (std::holds_alternative<plan::Step>(round.decision) || differ(round.status, seen.status)) return true;
  for (size_t index = 0; index < seen.members.size(); ++index) {
    if (differ(round.member_statuses[index], seen.members[index].status)) return true;
  }
  return false;
}

Duration Reconciler::delay_after(const Round& round) const {
  const plan::Observation& seen = round.view.seen;
  const Duration delay = plan::recheck_after(seen, round.decision, round.view.now);
  const auto has_source = [](const plan::Keyring& keyring) {
    return keyring.source || !keyring.source_problem.empty();
  };
  if (!round.status.last_errors.empty()) return std::min(delay, kAfterError);
  const api::Condition* tolerance = round.status.condition("FaultTolerant");
  const bool polls =
      tolerance->reason == "SharedNode" || has_source(seen.client_keyring) || has_source(seen.peer_keyring) ||
      seen.status.agent_image != seen.defaults.agent_image ||
      (seen.spec.version.newest_patch && seen.status.version < seen.defaults.newest.of(seen.spec.version));
  const Duration wanted = polls ? std::min(delay, kPoll) : delay;
  if (!std::holds_alternative<plan::Pass>(round.decision)) return wanted;
  const Duration share = kIdleLookForEachCluster * surroundings_.clusters.load();
  return std::max(wanted, std::min<Duration>({share, kLongestRest, seen.spec.tls.leaf_lifetime / 10}));
}

// A step may be planned again before its effect shows, or while etcd asks for patience.
bool Reconciler::is_too_soon(const plan::Step& step) {
  return !step.actions.empty() && signature_of(step) == last_step_ && wall_clock() - last_step_at_ < kBetweenRepeats;
}

Status Reconciler::write_cluster_status(View& view, const api::ClusterStatus& status) {
  if (!differ(status, view.seen.status)) return {};
  json::value object = view.objects.cluster;
  object.as_object()["status"] = api::to_json(status);
  auto written = surroundings_.client.update(hosts::kClusters, std::move(object), "status");
  if (!written) return written.error();
  view.objects.cluster = std::move(*written);
  view.seen.metadata.resource_version = kube::resource_version_of(view.objects.cluster);
  view.seen.status = status;
  return {};
}

void Reconciler::tell_of_trouble(const Round& round) {
  const api::Condition* before = round.view.seen.status.condition("Degraded");
  const api::Condition* after = round.status.condition("Degraded");
  if (after->status == api::Truth::True && (before == nullptr || before->reason != after->reason)) {
    log().warn(after->message);
    surroundings_.events.record(round.view.objects.cluster, kube::EventType::Warning, after->reason, after->message);
  }
  const auto& earlier = round.view.seen.status.last_operation;
  const bool is_news = !earlier || earlier->description != round.status.last_operation->description;
  if (is_news && !std::holds_alternative<plan::Step>(round.decision))
    log().info(round.status.last_operation->description);
}

// The members' come first, so that whoever sees Ready finds them true.
Status Reconciler::write_status(Round& round) {
  View& view = round.view;
  std::vector<size_t> changed;
  for (size_t index = 0; index < view.seen.members.size() && !view.seen.metadata.deleting; ++index) {
    if (differ(round.member_statuses[index], view.seen.members[index].status)) changed.push_back(index);
  }
  concurrently(changed.size(), [&](size_t position) {
    const size_t index = changed[position];
    const Status written =
        set_status(surroundings_.client, hosts::kMembers, view.parts.at(view.seen.members[index].name).member_object,
                   api::to_json(round.member_statuses[index]));
    if (!written && !written.failed_with(Code::NotFound)) log().warn(written.error().message());
  });
  tell_of_trouble(round);
  return write_cluster_status(view, round.status);
}

Status Reconciler::take(Round& round, const plan::Step& step) {
  View& view = round.view;
  const bool repeats = signature_of(step) == last_step_;
  if (!repeats && !step.description.empty()) log().info(step.description);

  std::vector<Status> outcomes(step.actions.size());
  concurrently(outcomes.size(), [&](size_t index) {
    outcomes[index] =
        execute(step.actions[index], surroundings_.client, view, memory_.agents, surroundings_.options.images);
  });
  last_step_ = signature_of(step);
  last_step_at_ = wall_clock();

  bool succeeded = true;
  bool had_failed = false;
  for (size_t index = 0; index < outcomes.size(); ++index) {
    const plan::Action& action = step.actions[index];
    const std::string key = plan::key_of(action);
    succeeded = succeeded && outcomes[index].ok();
    if (outcomes[index]) {
      had_failed = memory_.backoff.clear(key) || had_failed;
      // What Kubernetes said of the old spec is no verdict on the new one.
      const auto* update = std::get_if<plan::UpdateMember>(&action);
      if (update != nullptr) memory_.backoff.clear(plan::key_of(plan::ProvideHost{update->member}));
    } else if (outcomes[index].failed_with(Code::CannotGrow)) {
      const auto& grow = std::get<plan::GrowVolume>(action);
      memory_.refused_growth[grow.member] = grow.size;
    } else if (memory_.backoff.note(key, outcomes[index].error(), last_step_at_)) {
      log().warn(outcomes[index].error().message());
    }
  }
  surroundings_.metrics.count_step(step.type, succeeded);
  if (!succeeded) return {};

  if (step.ledger) {
    const std::optional<std::string> change = rollout_begun_by(*step.ledger, view.seen.status);
    if (change && !surroundings_.gate.take(cluster_.key(), *change, last_step_at_)) return {};
    api::ClusterStatus status = view.seen.status;
    static_cast<api::Ledger&>(status) = *step.ledger;
    QUORATE_TRY(write_cluster_status(view, status));
  }
  if ((!repeats || had_failed) && (step.notice == Notice::Event || step.notice == Notice::Warning)) {
    const auto type = step.notice == Notice::Event ? kube::EventType::Normal : kube::EventType::Warning;
    surroundings_.events.record(view.objects.cluster, type, api::name_of(step.type), step.description);
  }
  return {};
}

// One kind of object may be unreadable while status can still be written. No step is taken on what the watches hold.
void Reconciler::report_blindness(const Error& error) {
  ClusterObjects cached = surroundings_.watches.read(cluster_);
  if (cached.cluster.is_null() || error.code == Code::ApiUnreachable) return;
  if (!memory_.backoff.note(kObserve, error, wall_clock())) return;
  Round round = think(std::move(cached), Freshness::Cached);
  run_id_ = round.status.last_operation->run_id;
  if (const Status written = write_cluster_status(round.view, round.status); !written) {
    log().warn(written.error().message());
  }
}

std::optional<Duration> Reconciler::run(const std::stop_token& stop, const std::function<void()>& after_step) {
  ClusterObjects cached = surroundings_.watches.read(cluster_);
  if (cached.cluster.is_null() && cached.tasks.empty() && cached.users.empty()) return std::nullopt;
  const ClusterObjects rare{.users = cached.users, .policies = cached.policies};
  if (!cached.cluster.is_null()) {
    const Round guess = think(std::move(cached), Freshness::Cached);
    if (guess.view.is_dialling) return kBetweenRepeats;
    if (const auto& shown = guess.view.seen.status.last_operation) run_id_ = shown->run_id;
    if (!calls_for_writes(guess)) return delay_after(guess);
    const auto* step = std::get_if<plan::Step>(&guess.decision);
    if (step != nullptr && is_too_soon(*step)) return kBetweenRepeats;
  }

  const auto fail = [&](const Error& error) {
    if (error.code == Code::Conflict || error.code == Code::NotFound || error.code == Code::Cancelled)
      return kBetweenRepeats;
    log().warn(error.message());
    return kAfterError;
  };
  while (!stop.stop_requested()) {
    auto objects = read_live(surroundings_.client, cluster_, rare);
    if (!objects) {
      report_blindness(objects.error());
      return fail(objects.error());
    }
    memory_.backoff.clear(kObserve);
    if (objects->cluster.is_null()) {
      memory_.agents.connect({});
      surroundings_.metrics.forget(cluster_.key());
      if (const Status told = tell_orphan_users(surroundings_.client, objects->users); !told) return fail(told.error());
      const auto next = settle_orphan_tasks(surroundings_.client, objects->tasks, wall_clock());
      return next ? *next : fail(next.error());
    }
    Round round = think(std::move(*objects), Freshness::Live);
    if (round.view.is_dialling) return kBetweenRepeats;
    run_id_ = round.status.last_operation->run_id;
    // With its precondition, this write also shows that no other operator has moved on meanwhile.
    if (const Status written = write_status(round); !written) return fail(written.error());

    const auto* step = std::get_if<plan::Step>(&round.decision);
    if (step == nullptr) return delay_after(round);
    if (is_too_soon(*step) || stop.stop_requested()) return kBetweenRepeats;
    if (const Status taken = take(round, *step); !taken) return fail(taken.error());
    after_step();
  }
  return kAfterError;
}

}  // namespace quorate::operate
