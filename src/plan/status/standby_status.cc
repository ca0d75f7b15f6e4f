#include "plan/status/standby_status.h"

#include "plan/core/backup.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

namespace quorate::plan {
namespace {

using enum api::Truth;
using RecordKind = api::HandoverRecord::Kind;

constexpr const char* kStandbyReady = "StandbyReady";
constexpr Duration kBetweenLagUpdates = 30s;
// An idle source vouches for its backup every ten seconds, so the lag moves this much while nothing happens.
constexpr int64_t kIdleLagSeconds = 20;
constexpr Duration kLongestLag = 2min;
constexpr Duration kLongestHandover = 1min;

bool has_left_writes_behind(const api::Handover& handover) {
  return handover.record.kind == RecordKind::Forced && handover.last_write != handover.record.revision;
}

void add_handover_problems(const PlanContext& cluster, std::vector<Problem>& problems) {
  const api::Handover& handover = *cluster.ledger.handover;
  const bool is_late = cluster.now - handover.since >= kLongestHandover && !cluster.hibernating();
  if (handover.state == api::HandoverState::StoringLastWrite) {
    if (!is_late) return;
    return problems.push_back(
        {"HandoverStuck",
         "the handover cannot be taken back, and goes on once the cluster has quorum and its store "
         "works. If that is not to be, run quorate promote --force on the standby"});
  }
  if (is_late && !is_fenced_for_good(cluster)) {
    problems.push_back({"NotFenced",
                        "the members that are out of reach cannot be fenced, and might still form a quorum. "
                        "Bring them back, or switch them off and taint their nodes out-of-service"});
  }
  if (has_left_writes_behind(handover)) {
    problems.push_back(
        {"WritesLeftBehind", format("{}. This cluster's backup and volumes have them. Set spec.standby to "
                                    "follow the new primary",
                                    describe_handover(handover))});
  }
}

}  // namespace

std::optional<Problem> why_not_primary(const PlanContext& cluster) {
  if (cluster.hibernating()) return std::nullopt;
  if (is_standby(cluster))
    return Problem{"Standby", "the cluster is a standby, and serves no client until it is promoted"};
  if (!has_handed_over(cluster)) return std::nullopt;
  return Problem{cluster.ledger.handover->is_move ? "Moved" : "HandedOver",
                 "the cluster takes no writes, since " + describe_handover(*cluster.ledger.handover)};
}

std::optional<api::Condition> standby_ready(const PlanContext& cluster) {
  if (!is_standby(cluster) || cluster.hibernating()) return std::nullopt;
  const auto says = [](api::Truth status, std::string reason, std::string message) {
    return api::Condition{kStandbyReady, status, std::move(reason), std::move(message), 0, {}};
  };
  if (!cluster.spec.standby) return says(False, "StandbyRemoved", kStandbyRemoved);
  if (auto problem = secret_problem(cluster.seen, *cluster.spec.standby))
    return says(False, "SecretUnusable", *problem);
  if (cluster.is_restoring()) return says(Unknown, "Promoting", "the standby is being promoted");
  const api::JobReport* job = following(cluster);
  if (job != nullptr && job->code != Code::None) {
    // A store's words differ from one attempt to the next.
    const api::Condition* earlier = cluster.seen.status.condition(kStandbyReady);
    if (earlier != nullptr && earlier->reason == name_of(job->code) &&
        earlier->observed_generation == cluster.seen.metadata.generation)
      return *earlier;
    const char* advice =
        job->code == Code::OtherStandby ? ". To follow that one, set spec.standby.url to its backup" : "";
    return says(False, name_of(job->code), format("the standby does not follow: {}{}", job->message, advice));
  }
  if (job == nullptr || !job->time) return says(Unknown, "Starting", "the standby has not told of its data yet");
  if (job->handover && job->revision >= job->handover->revision)
    return says(True, "SourceHandedOver",
                format("{} has handed over, and the standby has its last write", job->source));
  if (cluster.now - *job->time >= kLongestLag) {
    return says(
        False, "SourceSilent",
        format("the backup of {} tells of nothing after {}. If that cluster is lost, run quorate promote --force",
               job->source, format_time(*job->time)));
  }
  return says(True, "Following", format("the standby follows {}, and can be promoted", job->source));
}

std::optional<api::StandbyStatus> standby_status(const PlanContext& cluster) {
  if (!is_standby(cluster)) return std::nullopt;
  const auto& shown = cluster.seen.status.standby;
  const api::JobReport* job = following(cluster);
  if (job == nullptr || !job->time) return shown;
  api::StandbyStatus fresh{job->source,
                           job->revision,
                           Time(*job->time),
                           std::max<int64_t>(job->source_revision - job->revision, 0),
                           std::max<int64_t>((cluster.now - *job->time) / 1s, 0),
                           cluster.now};
  const api::Condition* earlier = cluster.seen.status.condition(kStandbyReady);
  if (!shown || earlier == nullptr || earlier->reason != standby_ready(cluster)->reason) return fresh;
  const bool has_moved =
      fresh.revision != shown->revision || fresh.lag_revisions != shown->lag_revisions ||
      std::abs(fresh.lag_seconds - shown->lag_seconds) > std::max(kIdleLagSeconds, shown->lag_seconds / 10);
  return has_moved && cluster.now - shown->updated_at >= kBetweenLagUpdates ? fresh : shown;
}

std::vector<Problem> standby_problems(const PlanContext& cluster) {
  std::vector<Problem> problems;
  if (const auto ready = standby_ready(cluster); ready && ready->status == False)
    problems.push_back({ready->reason, ready->message});
  if (has_handed_over(cluster)) add_handover_problems(cluster, problems);
  if (const std::string request = announcing_request(cluster); !request.empty()) {
    const Member* refused = cluster.first_member([&](const Member& it) {
      return job_of(it, request) != nullptr && job_of(it, request)->code == Code::OtherStandby;
    });
    problems.push_back(refused != nullptr
                           ? Problem{"TwoPrimaries", refused->report->job->message +
                                                         ", and so has this one. Stop one of "
                                                         "them, and remove spec.standby from the other"}
                           : Problem{"SourceNotTold",
                                     "the source's store does not say yet that this cluster has taken over, "
                                     "so keep the source stopped. If it is gone for good, remove spec.standby"});
  }
  return problems;
}

std::vector<std::string> standby_warnings(const PlanContext& cluster) {
  const auto& handover = cluster.ledger.handover;
  if (handover && !cluster.ledger.bootstrapped && has_left_writes_behind(*handover))
    return {describe_handover(*handover) + ". This cluster's backup, and the volumes that are set aside, have them"};
  const api::CaptureReport* capture = capture_of(cluster);
  if (handover || capture == nullptr) return {};
  const auto request = capture->mirror && capture->mirror->handover ? capture->mirror->handover : capture->handover;
  const auto objection = request ? objection_to_handover(cluster) : std::nullopt;
  if (objection) return {format("{} asks to be promoted, but {}", request->successor, *objection)};
  return {};
}

}  // namespace quorate::plan
