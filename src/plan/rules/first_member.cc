#include <algorithm>

#include "api/names.h"
#include "plan/core/backup.h"
#include "plan/core/fencing.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// Preparing the data of a new epoch's first member, beside whatever that member holds.
namespace quorate::plan {
namespace {

using api::Restoration;
using Kind = api::RestorationKind;
using State = api::RestorationState;
using JobState = api::JobReport::State;

constexpr Duration kBetweenBootstraps = 10s;

int64_t highest_revision(const PlanContext& cluster) {
  int64_t highest = cluster.ledger.first_revision;
  if (const auto& restoration = cluster.ledger.restoration) highest = std::max(highest, restoration->saved_revision);
  if (const auto& backup = cluster.seen.status.backup; backup && backup->restorable) {
    highest = std::max(highest, backup->restorable->to.revision);
  }
  for (const Member& member : cluster.members) {
    if (member.report) highest = std::max(highest, member.report->revision);
  }
  return highest;
}

// A restore that kept its revision has begun this epoch, and no member has been seen to serve it.
bool has_gone_back_unseen(const api::Ledger& ledger) {
  return ledger.cluster_id.empty() && ledger.first_revision > 0 && ledger.restoration &&
         ledger.restoration->revision == ledger.first_revision;
}

// A manifest in Git keeps its bootstrap long after that has been used, so the cluster's own backup is read first.
DataSource source_at_bootstrap(const api::ClusterSpec& spec, const Restoration& attempt) {
  if (!attempt.follows_bootstrap) return {*spec.backup, {}};
  return {*spec.bootstrap.from_backup, static_cast<const api::RestorePoint&>(*spec.bootstrap.from_backup)};
}

Step begin_bootstrap(const PlanContext& cluster, bool follows_bootstrap, const Restoration* failed = nullptr) {
  Restoration next = new_restoration(cluster, Kind::Bootstrap, State::Preparing);
  next.follows_bootstrap = follows_bootstrap;
  // An agent takes a request only once, and this one may follow the last within a millisecond.
  if (follows_bootstrap) next.request += "-bootstrap";
  // The cause stays in sight while it is tried again.
  if (failed != nullptr) std::tie(next.code, next.message) = std::pair(failed->code, failed->message);
  return record_restoration(cluster, next, "", Notice::Quiet);
}

Decision create_first_member(const PlanContext& cluster) {
  const Operation type = operation_of(*cluster.ledger.restoration);
  // A pause after a failure is worth its delay only where each try costs a server.
  if (cluster.policy.traits.is_costly) return create_members(cluster, 1, type);
  const std::string name = api::member_name(cluster.seen.metadata.name, cluster.next_ordinal());
  return Step{type,
              format("creating {} to take the backup", name),
              {CreateMember{name, cluster.policy.new_members(cluster, 1).front()}},
              {},
              Notice::Event};
}

}  // namespace

// etcd reads the data of its own minor version and of the one before. Of those two, the one nearer the default is
// taken.
std::optional<Step> take_release_for_backup(const PlanContext& cluster, const api::JobReport& job) {
  const api::Version data = api::parse_version(job.cluster_version);
  if (!api::is_supported(data) || !may_choose_release(cluster)) return std::nullopt;
  api::Ledger ledger = cluster.ledger;
  const int minor = std::clamp(ledger.version.minor, data.minor, data.minor + 1);
  if (minor == ledger.version.minor) return std::nullopt;
  ledger.version = cluster.seen.defaults.newest.of(minor);
  ledger.restoration.reset();
  return Step{Operation::Create,
              format("taking etcd {}, which can read a backup of {}", ledger.version.text(), data.series()),
              {},
              ledger,
              Notice::Event};
}

std::string prepared_directory_of(const Restoration& restoration) { return "data-" + fingerprint(restoration.request); }

Operation operation_of(const Restoration& restoration) {
  if (restoration.kind == Kind::Bootstrap) return Operation::Create;
  return restoration.kind == Kind::Recovery ? Operation::Recover : Operation::Restore;
}

const api::JobReport* job_of(const Member& member, const std::string& request) {
  const bool holds = member.report && member.report->job && member.report->job->request == request;
  return holds ? &*member.report->job : nullptr;
}

Restoration new_restoration(const PlanContext& cluster, Kind kind, State state) {
  Restoration next{.kind = kind,
                   .state = state,
                   .request = format("{}-{}-{}", cluster.seen.metadata.uid, cluster.now.time_since_epoch().count(),
                                     cluster.seen.metadata.resource_version),
                   .generation = cluster.seen.metadata.generation,
                   .since = cluster.now};
  if (kind == Kind::Recovery && has_gone_back_unseen(cluster.ledger)) next.revision = cluster.ledger.first_revision;
  return next;
}

Step record_restoration(const PlanContext& cluster, Restoration restoration, std::string description, Notice notice) {
  Step step{operation_of(restoration), std::move(description), {}, cluster.ledger, notice};
  restoration.since = cluster.now;
  restoration.message = shorten(restoration.message, kLongestTaskMessage);
  step.ledger->restoration = std::move(restoration);
  return step;
}

Step fail_restoration(const PlanContext& cluster, Code code, const std::string& message) {
  Restoration restoration = *cluster.ledger.restoration;
  restoration.state = State::Failed;
  restoration.code = code;
  restoration.message = message;
  const char* what = restoration.kind == Kind::Recovery ? "recovery" : "restore";
  if (restoration.kind == Kind::Promotion) what = "promotion";
  return record_restoration(cluster, restoration, format("the {} has ended, and changed nothing: {}", what, message),
                            Notice::Warning);
}

Instruct data_job(const PlanContext& cluster, const Member& member, const DataSource& source, bool salvages) {
  const Restoration& restoration = *cluster.ledger.restoration;
  api::Job job{.request = restoration.request, .moment = static_cast<const api::Moment&>(source.point)};
  job.salvages = salvages;
  if (restoration.kind == Kind::Recovery) {
    const bool knows_its_history = salvages && member.report->cluster_id != 0;
    job.history = knows_its_history ? api::hex_id(member.report->cluster_id) : history_of(cluster.ledger);
  }
  job.needs_every_copy = restoration.kind == Kind::Recovery && restoration.task.empty();
  // Amid an upgrade or a downgrade, the members may have another release than the backup. Here there is no other copy.
  job.converts_backup = restoration.kind == Kind::Recovery;
  job.claims_store = restoration.kind == Kind::Bootstrap && !restoration.follows_bootstrap;
  if (job.claims_store) {
    const api::CaptureOrder order = *capture_order(cluster);
    job.owner = order.owner;
    job.owner_uid = order.owner_uid;
    job.take_over_from = order.take_over_from;
    job.abandoned_history = order.abandoned_history;
    job.own_format_only = cluster.spec.bootstrap != api::Bootstrap{} || cluster.spec.standby;
    job.may_follow = cluster.spec.standby.has_value();
  }
  if (restoration.kind == Kind::Promotion) {
    job = standby_job(cluster, member, api::Job::Kind::Promote, restoration.request);
    job.forces = restoration.forced;
  }
  job.keeps_revision = source.point.keep_revision;
  job.highest_revision = highest_revision(cluster);
  job.data_directory = prepared_directory_of(restoration);
  job.etcd_name = member.spec.etcd_name;
  job.peer_url = member.spec.peer_url();
  job.cluster_token = restoration.request;
  // The only backup that can be named is the last history's, which would pass for newer. An object that was made anew
  // cannot name any.
  const bool would_mislead =
      salvages && member.report->cluster_id == 0 && member.report->epoch == cluster.ledger.epoch &&
      (has_gone_back_unseen(cluster.ledger) || (job.history.empty() && member.spec.begins_epoch));
  const bool is_own_store = source.store && cluster.spec.backup && source.store->url == cluster.spec.backup->url;
  return {member.name, api::StartJob{job}, would_mislead ? std::nullopt : source.store, !cluster.seen.is_local,
          is_own_store && !cluster.seen.is_local ? usable_mirror(cluster) : std::nullopt};
}

// Nothing is healed during a restore, so one must not wait for ever beside a cluster that serves.
Decision await_first_member(const PlanContext& cluster, const Member& member) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const Duration limit = cluster.policy.time_to_start(cluster.spec);
  if (cluster.reference_member() == nullptr ||
      cluster.now - std::max(restoration.since, member.spec.changed_at) < limit) {
    return wait_for(cluster, member, operation_of(restoration), "to take the backup");
  }
  return fail_restoration(cluster, Code::NoAgent,
                          format("after {}, {} still {}", format_duration(limit), member.name, condition_of(member)));
}

// Any member with a sound volume will do, even one that has lost its data.
Decision prepare_from_backup(const PlanContext& cluster, const DataSource& source, const Member*& prepared) {
  const Restoration& restoration = *cluster.ledger.restoration;
  const Operation type = operation_of(restoration);
  if (auto problem = secret_problem(cluster.seen, *source.store)) {
    return fail_restoration(cluster, Code::SecretUnusable, *problem);
  }
  const auto is_fit = [&](const Member& it) {
    const bool is_given_up = is_retired(it) && it.spec.retirement->reason == api::RetirementReason::GivenUp;
    return it.report && it.report->data != api::DataState::Foreign && it.host.state == HostState::Running &&
           it.host.volume.state == VolumeState::Bound && !is_given_up;
  };
  const auto merit = [&](const Member& it) {
    const api::JobReport* job = job_of(it, restoration.request);
    // Amid a downgrade the backup may still be of the newer release, and without an API server no member can go back to
    // it.
    const bool is_downgraded = cluster.policy.traits.holds_api_server && it.report &&
                               api::parse_version(it.report->version).minor < cluster.ledger.version.minor;
    return std::tuple(is_fit(it), job != nullptr && job->state != JobState::Running, job != nullptr, !is_downgraded,
                      cluster.policy.is_last_endpoint(cluster, it), cluster.policy.is_held(cluster, it),
                      it.host.fit == Fit::Current, !is_retired(it), &it != cluster.leader());
  };
  const auto best = std::ranges::max_element(cluster.members, {}, merit);
  if (best == cluster.members.end() || !is_fit(*best)) {
    const Member* coming = cluster.first_member([&](const Member& it) {
      return it.spec.volume_id.empty() && !is_retired(it) && !it.report && !it.host.node_lost &&
             it.host.volume.state != VolumeState::Doomed;
    });
    if (coming != nullptr && !cluster.seen.is_local) return await_first_member(cluster, *coming);
    if (!cluster.ledger.bootstrapped) return Pass{};
    if (cluster.policy.traits.holds_api_server)
      return fail_restoration(cluster, Code::NoAgent, "no member's agent answers");
    return create_first_member(cluster);
  }

  const api::JobReport* job = job_of(*best, restoration.request);
  if (job == nullptr) {
    return Step{type,
                format("reading {} on {}", source.store->url, best->name),
                {data_job(cluster, *best, source, false)},
                {},
                Notice::Event};
  }
  if (job->state == JobState::Running) {
    return Wait{type, "Restoring", format("restoring on {}: {}", best->name, job->message)};
  }
  if (auto retry = take_release_for_backup(cluster, *job)) return *retry;
  if (job->state == JobState::Failed) return fail_restoration(cluster, job->code, job->message);
  // A member that has returned meanwhile may know of a history that was not heard of.
  if (job->state == JobState::Succeeded && !source.point.keep_revision &&
      job->served_revision < highest_revision(cluster)) {
    return Step{type,
                format("reading the backup again on {}, since clients have seen a higher revision", best->name),
                {Instruct{best->name, api::DropJob{restoration.request}}},
                {},
                Notice::Event};
  }
  prepared = &*best;
  return Pass{};
}

void forget_last_epoch(api::Ledger& ledger) {
  ledger.cluster_id.clear();
  ledger.reclaim.reset();
  ledger.failed_join.reset();
  // Whatever broke the old members may have been blamed on a change.
  ledger.rejected_change.reset();
  ledger.rejected_agent.reset();
  ledger.rejected_patch.reset();
}

// The one write from which there is no way back.
Step switch_epoch(const PlanContext& cluster, const Member& first_member, const std::string& remark) {
  Restoration restoration = *cluster.ledger.restoration;
  const api::JobReport& job = *job_of(first_member, restoration.request);
  const int64_t epoch = cluster.ledger.epoch + (cluster.ledger.bootstrapped ? 1 : 0);
  restoration.state = State::Switching;
  restoration.member = first_member.name;
  restoration.volume_id = first_member.report->volume_id;
  restoration.revision = job.revision;
  restoration.message = format("epoch {} begins on {}, at revision {}: {}{}", epoch, first_member.name,
                               job.served_revision, job.message, remark);
  Step step = record_restoration(cluster, restoration, restoration.message,
                                 restoration.kind == Kind::Recovery ? Notice::Warning : Notice::Event);
  api::Ledger& ledger = *step.ledger;
  ledger.epoch = epoch;
  ledger.bootstrapped = true;
  ledger.first_revision = std::max<int64_t>(job.served_revision, 1);
  ledger.previous_cluster_id = job.history.empty() ? history_of(cluster.ledger) : job.history;
  ledger.standby_since.reset();
  ledger.handover.reset();
  forget_last_epoch(ledger);
  return step;
}

// A store that cannot be read is never taken for an empty one.
std::optional<Decision> restore_at_bootstrap(const PlanContext& cluster) {
  const api::ClusterSpec& spec = cluster.spec;
  const auto& last = cluster.ledger.restoration;
  if (is_standby(cluster)) return follow_primary(cluster);
  if (spec.standby && !spec.backup) return become_standby(cluster);
  if (!spec.backup && !spec.bootstrap.from_backup) {
    if (!last) return std::nullopt;
    api::Ledger ledger = cluster.ledger;
    ledger.restoration.reset();
    return record(ledger);
  }
  if (!last || last->generation != cluster.seen.metadata.generation) return begin_bootstrap(cluster, !spec.backup);
  if (last->state == State::Succeeded) return std::nullopt;
  const DataSource source = source_at_bootstrap(spec, *last);
  if (last->state == State::Failed) {
    if (cluster.now - last->since >= kBetweenBootstraps) return begin_bootstrap(cluster, !spec.backup, &*last);
    return Wait{Operation::Create, "RestoreFailed", format("waiting to read {} again", source.store->url)};
  }

  const auto mirror = last->follows_bootstrap ? std::nullopt : spec.backup->mirror_with_keys();
  if (auto problem = mirror ? secret_problem(cluster.seen, *mirror) : std::nullopt)
    return fail_restoration(cluster, Code::SecretUnusable, *problem);

  const Member* prepared = nullptr;
  Decision decision = prepare_from_backup(cluster, source, prepared);
  if (prepared == nullptr) return decision;
  const api::JobReport& job = *job_of(*prepared, last->request);
  // So that no task which was meant for an earlier epoch fits this one.
  if (job.last_epoch >= cluster.ledger.epoch) {
    api::Ledger ledger = cluster.ledger;
    ledger.epoch = job.last_epoch + 1;
    return record(ledger);
  }
  if (job.state == JobState::Succeeded) {
    const bool overrules = !last->follows_bootstrap && spec.bootstrap != api::Bootstrap{};
    Step step =
        switch_epoch(cluster, *prepared,
                     overrules ? format(". spec.bootstrap is not followed, since the cluster has a backup of its own. "
                                        "To start without that, recreate it with spec.backup.abandonHistory: \"{}\"",
                                        job.history)
                               : "");
    step.ledger->restoration->code = Code::None;
    return step;
  }
  if (spec.standby) return become_standby(cluster);
  if (spec.bootstrap.from_backup) return begin_bootstrap(cluster, true, &*last);
  Restoration ended = *last;
  ended.state = State::Succeeded;
  ended.code = Code::None;
  ended.message = job.message + ", so the cluster starts empty";
  return record_restoration(cluster, ended, ended.message, Notice::Event);
}

}  // namespace quorate::plan
