#include "plan/hosts/node_rules.h"

#include "plan/core/local_request.h"
#include "plan/hosts/node_facts.h"

// Keeping members in step with the nodes that they run on.
namespace quorate::plan {
namespace {

using Reason = api::RetirementReason;

constexpr Duration kBetweenLooksAtAProblem = 15s;
constexpr Duration kPatienceWithCommands = 1h;

bool wants_a_node(const PlanContext& cluster) {
  const auto may_move = [&](const Member& it) { return it.host.node_lost || is_displaced(cluster, it); };
  return !cluster.ledger.bootstrapped || cluster.staying() < cluster.spec.replicas || cluster.has_strangers() ||
         cluster.first_member(may_move) != nullptr;
}

bool needs_survey(const PlanContext& cluster, const Node& node) {
  if (!node.is_eligible() || !node.ready || node.surveying) return false;
  if (!node.survey) return true;
  const bool is_clear = objection_to(cluster, node).empty();
  // What made a survey fail may have been repaired with the members, and the node may hold one that has left.
  const auto has_changed_since = [&](const Member& it) { return it.spec.changed_at > node.surveyed_at; };
  const bool deserves_another =
      !is_clear && !node.survey->resident && cluster.first_member(has_changed_since) != nullptr;
  if (!wants_a_node(cluster) && !(is_clear && node.survey->resident) && !deserves_another) return false;
  // No member is added without quorum, which may be long in coming.
  if (is_clear && !node.survey->resident && cluster.ledger.bootstrapped && cluster.reference_member() == nullptr)
    return false;
  return is_clear ? !has_fresh_survey(cluster, node) : cluster.now - node.surveyed_at >= kBetweenLooksAtAProblem;
}

}  // namespace

// A restore on the nodes rewinds the objects that the API server holds, so the agents' epoch outranks theirs.
Decision follow_agents(const PlanContext& cluster) {
  const auto serves_this_epoch = [&](const Member& it) {
    return is_in(it, api::EtcdState::Serving) && it.report->epoch == cluster.ledger.epoch;
  };
  if (cluster.first_member(serves_this_epoch) != nullptr) return Pass{};
  Step step{.type = Operation::Recover, .description = "", .ledger = cluster.ledger, .notice = Notice::Warning};
  api::Ledger& ledger = *step.ledger;
  for (const Member& member : cluster.members) {
    if (!member.report || member.report->data != api::DataState::Present ||
        member.report->epoch <= cluster.ledger.epoch)
      continue;
    ledger.epoch = std::max(ledger.epoch, member.report->epoch);
    api::MemberSpec spec = member.spec;
    spec.epoch = member.report->epoch;
    spec.founder = false;
    spec.begins_epoch = true;
    spec.initial_cluster.clear();
    spec.data_directory = member.report->data_directory;
    spec.volume_id = member.report->volume_id;
    spec.retirement.reset();
    // The restored objects may be from before an upgrade.
    const api::Version running = api::parse_version(member.report->version);
    if (running.minor > spec.settings.version.minor) spec.settings.version = ledger.version = running;
    if (spec != member.spec) step.actions.emplace_back(UpdateMember{member.name, spec});
  }
  if (ledger.epoch == cluster.ledger.epoch) return Pass{};
  ledger.bootstrapped = true;
  ledger.first_revision = std::max<int64_t>(ledger.first_revision, 1);
  ledger.previous_cluster_id.clear();
  forget_last_epoch(ledger);
  ledger.restoration.reset();
  step.description = format("following the members to epoch {}, which a command on a node has begun", ledger.epoch);
  return step;
}

Decision stand_back_for_commands(const PlanContext& cluster) {
  for (const Member& member : cluster.members) {
    if (!member.report || cluster.is_superseded(member)) continue;
    const api::Report& report = *member.report;
    for (const std::string& request : {report.fence, report.capture_order, report.job ? report.job->request : ""}) {
      const std::optional<Time> began = local_request_time(request);
      if (!began || cluster.now - *began >= kPatienceWithCommands) continue;
      return Wait{Operation::Restore, "LocalCommand",
                  format("a command with --local is at work on {}, so nothing is changed until it ends, or until {}",
                         member.name, format_time(*began + kPatienceWithCommands))};
    }
  }
  return Pass{};
}

Decision survey_nodes(const PlanContext& cluster) {
  Batch stale;
  Batch wanted;
  for (const Node& node : cluster.seen.nodes) {
    if (member_on(cluster, node) != nullptr) {
      if (node.has_surveyor) stale.add(node.name, ForgetSurvey{node.name});
    } else if (needs_survey(cluster, node)) {
      wanted.add(node.name, SurveyNode{node.name});
    }
  }
  Decision decision = stale.step(Operation::Reconcile, "clearing up the survey of", Notice::Quiet);
  return std::holds_alternative<Step>(decision) ? decision
                                                : wanted.step(Operation::Reconcile, "surveying", Notice::Quiet);
}

Decision follow_nodes(const PlanContext& cluster) {
  for (const Member& member : cluster.members) {
    if (is_retired(member)) continue;
    const Node* node = node_of(cluster, member);
    for (const Node& other : cluster.seen.nodes) {
      if (is_temporary(member) && other.is_eligible() && other.address == member.spec.address) node = &other;
    }
    if (node == nullptr) continue;
    api::MemberSpec spec = member.spec;
    spec.node->name = node->name;
    spec.node->machine = node->machine;
    Step step{.type = Operation::Update, .description = "noting the node of " + member.name, .notice = Notice::Quiet};
    follow_address(cluster, member, node->address, spec, step);
    step.actions.emplace_back(UpdateMember{member.name, spec});
    if (spec != member.spec) return step;
  }
  return Pass{};
}

// One that serves is retired only once there is a node for its successor.
Decision retire_displaced(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr) return Pass{};
  const bool is_bootstrapped = cluster.running_task(&api::TaskSpec::finish_bootstrap) != nullptr;
  for (const Member& member : cluster.members) {
    if (is_retired(member)) continue;
    if (is_temporary(member) && is_bootstrapped) {
      return retire(member, {Reason::Requested, "was only needed for the bootstrap"}, Operation::Scale, Notice::Event);
    }
    if (!is_displaced(cluster, member)) continue;
    const Node* node = node_of(cluster, member);
    const bool is_dead = (node == nullptr || node->doomed) && !member.report && !member.host.ready;
    const bool has_successor = cluster.staying() + std::ssize(free_nodes(cluster)) > cluster.spec.replicas;
    if (cluster.is_voter(member) && !is_dead && !has_successor) continue;
    const char* why = node != nullptr && node->doomed ? "is being deleted" : "no longer matches";
    return retire(member,
                  {is_dead ? Reason::Failed : Reason::NodeLeft,
                   format("is on the node {}, which {}", member.spec.node->name, node == nullptr ? "is gone" : why)},
                  Operation::Scale, Notice::Event);
  }
  return Pass{};
}

// A member is dropped as soon as it is retired, so the list never has one that has left.
Decision publish_endpoints(const PlanContext& cluster) {
  if (cluster.reference_member() == nullptr) return Pass{};
  const std::vector<std::string> urls = cluster.staying_endpoints();
  if (urls.empty() || urls == cluster.seen.endpoints) return Pass{};
  return Step{
      Operation::Maintain, "publishing the endpoints " + join(urls), {PublishEndpoints{urls}}, {}, Notice::Event};
}

Decision wait_for_nodes(const PlanContext& cluster) {
  if (auto shortage = why_nodes_are_short(cluster)) return Wait{Operation::Scale, "TooFewNodes", *shortage};
  if (cluster.staying() < cluster.spec.replicas) {
    return Wait{Operation::Scale, "Surveying", "waiting until every matching node is ready, surveyed and usable"};
  }
  if (const Member* first =
          cluster.first_member([](const Member& it) { return is_temporary(it) && !is_retired(it); })) {
    return Wait{Operation::Create, "AwaitingBootstrap",
                format("{} stays on its temporary machine until an EtcdTask finishBootstrap", first->name)};
  }
  if (const Member* busy =
          cluster.first_member([](const Member& it) { return it.host.busy && it.host.needs_housekeeping; })) {
    return Wait{Operation::Maintain, "Installing",
                format("waiting for the installer of {}; it {}", busy->name, condition_of(*busy))};
  }
  return Pass{};
}

}  // namespace quorate::plan
