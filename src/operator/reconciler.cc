#include "operator/reconciler.h"

#include <mutex>

#include "api/codec.h"
#include "lib/pki/digest.h"
#include "operator/accounts.h"
#include "operator/concurrently.h"
#include "operator/execute.h"
#include "operator/orphan_tasks.h"

namespace quorate::operate {
namespace {

// What a watch or an agent tells of is never put off.
constexpr Duration kRestForEachCluster = 250ms;

// Most of its steps follow each other within seconds, and change one kind of object. A cluster that has been healthy
// has too much to lose, and too few steps, for any read to be saved.
bool is_new(const json::value& cluster) {
  return !cluster.is_null() && !kube::is_being_deleted(cluster) &&
         json::at(cluster, "/status/internal/lastKnownGood").is_null();
}

void forget_what_it_writes(const plan::Action& action, RecentLists& lists) {
  std::visit(
      [&]<typename Action>(const Action&) {
        using namespace plan;
        if constexpr (std::is_same_v<Action, SetFinalizer>) {
          lists.forget_cluster();
        } else if constexpr (kIsOneOf<Action, CreateMember, UpdateMember>) {
          lists.forget(&ClusterObjects::members);
        } else if constexpr (kIsOneOf<Action, MakeControlCa, AddAuthority, PublishClientSecret>) {
          lists.forget(&ClusterObjects::secrets);
        } else if constexpr (kIsOneOf<Action, SyncServices, SyncBudget>) {
          for (const Kind kind : {&ClusterObjects::services, &ClusterObjects::policies, &ClusterObjects::budgets})
            lists.forget(kind);
        } else if constexpr (!kIsOneOf<Action, IssueLeaf, Assign>) {
          lists.forget_all();
        }
      },
      action);
}

// A watch that began under an earlier release's CRD outlives it by some seconds, and drops the fields that it lacked.
// The resourceVersion is current, so a status worked out from such a copy would be stored, without Quorate's notes.
bool may_be_pruned(const json::value& cluster) {
  return !json::at(cluster, "/status/conditions").is_null() && json::at(cluster, "/status/internal").is_null();
}

}  // namespace

Reconciler::Reconciler(Surroundings surroundings, kube::Ref cluster, std::function<void()> on_report)
    : surroundings_(surroundings),
      cluster_(std::move(cluster)),
      memory_{.agents = Agents(std::move(on_report), [this] { surroundings_.failover.check(cluster_); }),
              .lookups = hosts::Lookups(surroundings.client),
              .topology = &surroundings.topology,
              .client = &surroundings.client} {}

Result<LoopIo::Sight> Reconciler::observe(Freshness freshness) {
  const auto read = [&]() -> Result<ClusterObjects> {
    ClusterObjects cached = surroundings_.watches.read(cluster_);
    const bool is_unknown = cached.cluster.is_null() && cached.tasks.empty() && cached.users.empty();
    const bool is_whole = !may_be_pruned(cached.cluster);
    if ((freshness == Freshness::Cached && is_whole) || is_unknown) return cached;
    if (is_whole && is_new(cached.cluster)) return read_live(surroundings_.client, cluster_, cached, &recent_lists_);
    recent_lists_ = {};
    return read_live(surroundings_.client, cluster_, cached);
  };
  Result<ClusterObjects> objects = read();
  QUORATE_TRY(objects);
  // Its tasks and users are the other shard's too.
  if (!objects->cluster.is_null() && !surroundings_.options.serves(objects->cluster)) objects = ClusterObjects();
  if (objects->cluster.is_null()) {
    view_ = std::make_unique<View>(View{.objects = *std::move(objects)});
    return Sight{};
  }
  plan::Defaults defaults = surroundings_.options.defaults;
  const api::Version running = api::parse_version(json::text(objects->cluster, "/status/version"));
  RolloutLimiter& rollouts = surroundings_.rollouts;
  defaults.may_upgrade_agent = rollouts.has_room(cluster_.key(), defaults.agent_image, now());
  defaults.may_patch = rollouts.has_room(cluster_.key(), defaults.newest.of(running.minor).text(), now());
  view_ = std::make_unique<View>(operate::observe(*std::move(objects), defaults, memory_, freshness));
  return Sight{&view_->seen, view_->is_dialling, freshness == Freshness::Live && recent_lists_.was_used};
}

void Reconciler::write_member_statuses(const std::map<size_t, api::MemberStatus>& changed) {
  std::mutex mutex;
  concurrently(changed.size(), [&](size_t position) {
    const auto& [index, status] = *std::next(changed.begin(), static_cast<std::ptrdiff_t>(position));
    const json::value& member = named(view_->objects.members, view_->seen.members[index].name);
    const auto written = set_status(surroundings_.client, hosts::kMembers, member, api::to_json(status));
    const std::scoped_lock lock(mutex);
    if (written) return recent_lists_.note_write(&ClusterObjects::members, *written);
    recent_lists_.forget(&ClusterObjects::members);
    if (!written.failed_with(Code::NotFound)) on_failure(written.error());
  });
}

Status Reconciler::write_status(const api::ClusterStatus& status) {
  json::value object = view_->objects.cluster;
  object.as_object()["status"] = api::to_json(status);
  recent_lists_.forget_cluster();
  auto written = surroundings_.client.strict().update(hosts::kClusters, std::move(object), "status");
  // An earlier release's CRD would drop what the operator must remember, so nothing is done.
  if (written.failed_with(Code::BadRequest) && written.error().cause.find("unknown field") != std::string::npos) {
    const std::string advice = "the CRDs are older than the operator, so nothing is changed: run quorate crd --apply";
    surroundings_.events.record(view_->objects.cluster, kube::EventType::Warning, "OutdatedCRDs", advice);
    return Error{Code::BadRequest, "", advice};
  }
  QUORATE_TRY(written);
  if (is_new(*written)) recent_lists_.note_cluster(*written, now());
  view_->objects.cluster = std::move(*written);
  view_->seen.metadata.resource_version = kube::resource_version_of(view_->objects.cluster);
  return {};
}

std::vector<Status> Reconciler::execute(const plan::Step& step) {
  std::vector<Status> outcomes(step.actions.size(), Error{Code::Cancelled, "", "this operator no longer leads"});
  if (stop_.stop_requested()) return outcomes;
  for (const plan::Action& action : step.actions) forget_what_it_writes(action, recent_lists_);
  const Work work{surroundings_.client, *view_, surroundings_.options.images};
  concurrently(outcomes.size(),
               [&](size_t index) { outcomes[index] = operate::execute(step.actions[index], work, memory_.agents); });
  return outcomes;
}

// The API server keeps whole seconds.
bool Reconciler::is_stored_alike(const api::ClusterStatus& one, const api::ClusterStatus& other) const {
  return api::to_json(one) == api::to_json(other);
}
bool Reconciler::is_stored_alike(const api::MemberStatus& one, const api::MemberStatus& other) const {
  return api::to_json(one) == api::to_json(other);
}

bool Reconciler::begin_rollout(const std::string& change) {
  return surroundings_.rollouts.take(cluster_.key(), change, now());
}
Duration Reconciler::least_rest() const { return kRestForEachCluster * surroundings_.clusters.load(); }
std::string Reconciler::new_run_id() { return pki::random_hex(6); }

void Reconciler::on_round(const Round& round) {
  run_id_ = round.status.last_operation->run_id;
  surroundings_.metrics.note(round.seen, round.status);
}

void Reconciler::on_degraded(const api::Condition& degraded) {
  log().warn(degraded.message);
  surroundings_.events.record(view_->objects.cluster, kube::EventType::Warning, degraded.reason, degraded.message);
}

void Reconciler::on_step_ended(const plan::Step& step, bool succeeded, bool is_news) {
  using Notice = plan::Step::Notice;
  surroundings_.metrics.count_step(step.type, succeeded);
  if (!succeeded || !is_news || (step.notice != Notice::Event && step.notice != Notice::Warning)) return;
  const auto type = step.notice == Notice::Event ? kube::EventType::Normal : kube::EventType::Warning;
  surroundings_.events.record(view_->objects.cluster, type, api::name_of(step.type), step.description);
}

// Tasks and users may name a cluster that is not there.
std::optional<Duration> Reconciler::settle_orphans() {
  memory_.agents.connect({});
  surroundings_.metrics.forget(cluster_.key());
  if (const Status told = tell_orphan_users(surroundings_.client, view_->objects.users); !told)
    return loop_.retry_after(told.error());
  const auto next = settle_orphan_tasks(surroundings_.client, view_->objects.tasks, now());
  return next ? *next : loop_.retry_after(next.error());
}

std::optional<Duration> Reconciler::run(const std::stop_token& stop, const std::function<void()>& after_step) {
  stop_ = stop;
  std::optional<Duration> delay;
  while ((delay = loop_.turn()) == Duration::zero() && !stop.stop_requested()) after_step();
  if (!delay) delay = settle_orphans();
  view_.reset();
  return delay;
}

}  // namespace quorate::operate
