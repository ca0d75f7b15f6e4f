#include "plan/status/status.h"

#include "api/names.h"
#include "lib/base/format.h"
#include "plan/core/backup.h"
#include "plan/status/backup_status.h"
#include "plan/status/conditions.h"
#include "plan/status/standby_status.h"

namespace quorate::plan {
namespace {

using api::OperationState;
using api::OperationType;

constexpr size_t kMostErrors = 10;
constexpr size_t kLongestDescription = 1024;

api::Condition progressing(const PlanContext& cluster, const Decision& decision, bool keeps_failing) {
  const auto condition = [](api::Truth status, const std::string& reason, const std::string& message) {
    return api::Condition{"Progressing", status, reason, message, 0, {}};
  };
  if (const Wait* wait = std::get_if<Wait>(&decision)) {
    const bool is_held = wait->reason == "Paused" || wait->reason == "Obstructed";
    return condition(is_held ? api::Truth::False : api::Truth::True, wait->reason, wait->message);
  }
  const Step* step = std::get_if<Step>(&decision);
  if (step == nullptr) {
    return condition(api::Truth::False, "Idle", cluster.hibernating() ? "the cluster is hibernated" : "nothing to do");
  }
  const api::Condition* earlier = cluster.seen.status.condition("Progressing");
  // Otherwise each try of a step that keeps failing would cost two writes.
  if (keeps_failing && earlier != nullptr && earlier->reason == "Retrying" &&
      earlier->message.starts_with(step->description))
    return *earlier;
  if (step->notice != Step::Notice::Quiet) return condition(api::Truth::True, "Working", step->description);
  if (earlier == nullptr) return condition(api::Truth::True, "Working", "beginning");
  // What was said of an earlier spec must not pass for a verdict on this one.
  if (earlier->observed_generation == cluster.seen.metadata.generation) return *earlier;
  return condition(api::Truth::True, "Working", "taking up the changed spec");
}

api::LastOperation last_operation(const PlanContext& cluster, const Progress& progress, const api::Condition& activity,
                                  const std::vector<Problem>& problems) {
  const std::optional<api::LastOperation>& earlier = cluster.seen.status.last_operation;
  api::LastOperation operation = earlier.value_or(api::LastOperation{});
  const bool continues = earlier && earlier->state == OperationState::Processing;
  const Step* step = std::get_if<Step>(&progress.decision);
  const Wait* wait = std::get_if<Wait>(&progress.decision);
  if (step != nullptr && step->notice == Step::Notice::Quiet && earlier && progress.failures.empty()) return operation;

  operation.description = activity.message;
  if (step != nullptr || wait != nullptr) {
    // An operation keeps the name that it began with, and a wait for a member is part of whatever restarted it.
    const OperationType type = step != nullptr ? step->type : wait->type;
    const bool overrides = type == OperationType::Delete || type == OperationType::Hibernate ||
                           type == OperationType::Restore || type == OperationType::Recover;
    if (!continues || overrides || earlier->type == OperationType::Reconcile) operation.type = type;
    if (cluster.ledger.applied_generation == 0 && !overrides) operation.type = OperationType::Create;
    operation.state = activity.status == api::Truth::True ? OperationState::Processing : OperationState::Succeeded;
  } else {
    operation.state = OperationState::Succeeded;
    operation.description = cluster.hibernating() ? "the cluster is hibernated" : "the cluster matches its spec";
    if (auto why = why_not_primary(cluster)) operation.description = why->message;
  }
  if (!progress.failures.empty()) {
    operation.state = OperationState::Error;
    operation.description = progress.failures.front().message();
  } else if (!problems.empty() && operation.state == OperationState::Succeeded) {
    operation.state = OperationState::Error;
    operation.description = problems.front().message;
  }
  operation.description = shorten(operation.description, kLongestDescription);
  if (earlier != operation) {
    operation.run_id = progress.run_id;
    operation.last_update_time = cluster.now;
  }
  return operation;
}

std::vector<api::LastError> last_errors(const PlanContext& cluster, const Progress& progress,
                                        const std::vector<Problem>& problems) {
  std::vector<api::LastError> errors;
  const auto add = [&](const std::string& code, const std::string& text) {
    const std::string description = shorten(text, kLongestDescription);
    if (errors.size() == kMostErrors || std::ranges::count(errors, description, &api::LastError::description) > 0)
      return;
    const auto& known = cluster.seen.status.last_errors;
    const auto earlier = std::ranges::find(known, description, &api::LastError::description);
    errors.push_back({code, description, earlier != known.end() ? earlier->observed_at : cluster.now});
  };
  for (const Error& failure : progress.failures) add(name_of(failure.code), failure.message());
  for (const Problem& problem : problems) add(problem.reason, problem.message);
  const bool is_in_order = errors.empty() && std::holds_alternative<Pass>(progress.decision);
  if (!is_in_order) {
    for (const api::LastError& error : cluster.seen.status.last_errors) add(error.code, error.description);
  }
  return errors;
}

void describe_membership(const PlanContext& cluster, api::ClusterStatus& status) {
  const api::Metadata& metadata = cluster.seen.metadata;
  const std::string scheme = cluster.ledger.clients_use_tls ? "https://" : "http://";
  status.selector = api::cluster_selector(metadata.name) + ",app.kubernetes.io/name=etcd";
  status.service_url = format("{}{}.{}.svc:{}", scheme, api::client_service_name(metadata.name),
                              metadata.namespace_name, api::kClientPort);
  if (!cluster.policy.traits.has_services) status.service_url.clear();
  status.member_refs.clear();
  for (const Member& member : cluster.members) status.member_refs.push_back({member.name});
  status.leader = cluster.leader() != nullptr ? cluster.leader()->name : "";
  if (cluster.knows_membership()) status.last_voters.clear();
  for (const api::Peer& peer : cluster.membership()) {
    const Member* member = cluster.member_of(peer);
    if (!peer.learner) status.last_voters.push_back(member != nullptr ? member->name : peer.peer_url);
  }
  std::ranges::sort(status.last_voters);
  // Without quorum the membership cannot change, so what etcd last told still holds.
  const bool has_none = cluster.hibernating() || (!cluster.knows_membership() && why_not_primary(cluster));
  if (!cluster.knows_membership() && !has_none) return;

  status.voters = has_none ? 0 : cluster.voters();
  status.endpoints = has_none ? std::vector<std::string>() : cluster.policy.endpoints(cluster);
}

}  // namespace

api::ClusterStatus cluster_status(const PlanContext& cluster, const Progress& progress) {
  const Observation& seen = cluster.seen;
  const std::vector<Problem> problems = problems_of(cluster);
  const api::Condition activity = progressing(cluster, progress.decision, !progress.failures.empty());

  api::ClusterStatus status = seen.status;
  status.observed_generation = seen.metadata.generation;
  status.conditions = conditions_of(cluster, activity, problems);
  status.warnings = warnings_of(cluster);
  status.backup = backup_status(cluster);
  status.standby = standby_status(cluster);
  status.last_operation = last_operation(cluster, progress, activity, problems);
  status.last_errors = last_errors(cluster, progress, problems);
  describe_membership(cluster, status);
  return status;
}

}  // namespace quorate::plan
