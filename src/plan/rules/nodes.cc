#include "plan/machines.h"
#include "plan/places.h"
#include "plan/rules.h"

// Keeping members in step with the nodes that they run on.
namespace quorate::plan {
namespace {

using Reason = api::RetirementReason;

constexpr Duration kBetweenLooksAtAProblem = 15s;
constexpr Duration kPatienceWithCommands = 1h;

bool wants_a_place(const Situation& cluster) {
  const auto may_move = [&](const Member& it) { return it.host.node_lost || is_displaced(cluster, it); };
  return !cluster.ledger.bootstrapped || cluster.staying() < cluster.spec.replicas || has_strangers(cluster) ||
         cluster.first_member(may_move) != nullptr;
}

bool needs_survey(const Situation& cluster, const Place& place) {
  if (!place.is_eligible() || !place.ready || place.surveying) return false;
  if (!place.survey) return true;
  const bool is_clear = objection_to(cluster, place).empty();
  // What made a survey fail may have been mended with the members, and the node may hold one that has left.
  const auto has_changed_since = [&](const Member& it) { return it.spec.changed_at > place.surveyed_at; };
  const bool deserves_another =
      !is_clear && !place.survey->resident && cluster.first_member(has_changed_since) != nullptr;
  if (!wants_a_place(cluster) && !(is_clear && place.survey->resident) && !deserves_another) return false;
  // No member is added without quorum, which may be long in coming.
  if (is_clear && !place.survey->resident && cluster.ledger.bootstrapped && cluster.witness() == nullptr) return false;
  return is_clear ? !has_fresh_survey(cluster, place) : cluster.now - place.surveyed_at >= kBetweenLooksAtAProblem;
}

}  // namespace

// A restore on the nodes rewinds the objects that the API server holds, so the agents' epoch outranks theirs.
Decision follow_agents(const Situation& cluster) {
  const auto serves_this_epoch = [&](const Member& it) {
    return is_in(it, api::EtcdState::Serving) && it.report->epoch == cluster.ledger.epoch;
  };
  if (!cluster.on_nodes() || cluster.first_member(serves_this_epoch) != nullptr) return Pass{};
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
    spec.seeded = true;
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
  ledger.cluster_id.clear();
  ledger.restoration.reset();
  step.description = format("following the members to epoch {}, which a command on a node has begun", ledger.epoch);
  return step;
}

Decision stand_back_for_commands(const Situation& cluster) {
  for (const Member& member : cluster.members) {
    if (!cluster.on_nodes() || !member.report || cluster.is_superseded(member)) continue;
    const api::Report& report = *member.report;
    for (const std::string& request :
         {report.fence, report.capture_order, report.errand ? report.errand->request : ""}) {
      const std::optional<Time> began = local_request_time(request);
      if (!began || cluster.now - *began >= kPatienceWithCommands) continue;
      return Wait{Operation::Restore, "LocalCommand",
                  format("a command with --local is at work on {}, so nothing is changed until it ends, or until {}",
                         member.name, format_time(*began + kPatienceWithCommands))};
    }
  }
  return Pass{};
}

Decision survey_places(const Situation& cluster) {
  Batch stale;
  Batch wanted;
  for (const Place& place : cluster.seen.places) {
    if (member_on(cluster, place) != nullptr) {
      if (place.has_surveyor) stale.add(place.name, ForgetSurvey{place.name});
    } else if (needs_survey(cluster, place)) {
      wanted.add(place.name, SurveyNode{place.name});
    }
  }
  Decision decision = stale.step(Operation::Reconcile, "clearing up the survey of", Notice::Quiet);
  return std::holds_alternative<Step>(decision) ? decision
                                                : wanted.step(Operation::Reconcile, "surveying", Notice::Quiet);
}

Decision follow_places(const Situation& cluster) {
  for (const Member& member : cluster.members) {
    if (!member.spec.node || is_retired(member)) continue;
    const Place* place = place_of(cluster, member);
    for (const Place& other : cluster.seen.places) {
      if (is_temporary(member) && other.is_eligible() && other.address == member.spec.address) place = &other;
    }
    if (place == nullptr) continue;
    api::MemberSpec spec = member.spec;
    spec.node->name = place->name;
    spec.node->machine = place->machine;
    Step step{.type = Operation::Update, .description = "noting the node of " + member.name, .notice = Notice::Quiet};
    follow_address(cluster, member, place->address, spec, step);
    step.actions.emplace_back(UpdateMember{member.name, spec});
    if (spec != member.spec) return step;
  }
  return Pass{};
}

// One that serves is retired only once there is a node for its successor.
Decision retire_displaced(const Situation& cluster) {
  if (!cluster.on_nodes() || cluster.witness() == nullptr) return Pass{};
  const bool is_bootstrapped = cluster.running_task(&api::TaskSpec::finish_bootstrap) != nullptr;
  for (const Member& member : cluster.members) {
    if (is_retired(member)) continue;
    if (is_temporary(member) && is_bootstrapped) {
      return retire(member, {Reason::Requested, "was only needed for the bootstrap"}, Operation::Scale, Notice::Event);
    }
    if (!is_displaced(cluster, member)) continue;
    const Place* place = place_of(cluster, member);
    const bool is_dead = (place == nullptr || place->doomed) && !member.report && !member.host.ready;
    const bool has_successor = cluster.staying() + std::ssize(free_places(cluster)) > cluster.spec.replicas;
    if (cluster.is_voter(member) && !is_dead && !has_successor) continue;
    const char* why = place != nullptr && place->doomed ? "is being deleted" : "no longer matches";
    return retire(member,
                  {is_dead ? Reason::Failed : Reason::NodeLeft,
                   format("is on the node {}, which {}", member.spec.node->name, place == nullptr ? "is gone" : why)},
                  Operation::Scale, Notice::Event);
  }
  return Pass{};
}

// A member is dropped as soon as it is retired, so the list never has one that has left.
Decision publish_endpoints(const Situation& cluster) {
  if (!cluster.on_nodes() || cluster.witness() == nullptr) return Pass{};
  const std::vector<std::string> urls = endpoints_of(cluster);
  if (urls.empty() || urls == cluster.seen.endpoints) return Pass{};
  return Step{
      Operation::Maintain, "publishing the endpoints " + join(urls), {PublishEndpoints{urls}}, {}, Notice::Event};
}

Decision wait_for_places(const Situation& cluster) {
  if (!cluster.on_nodes()) return Pass{};
  if (auto shortage = why_places_are_short(cluster)) return Wait{Operation::Scale, "TooFewNodes", *shortage};
  if (cluster.staying() < cluster.spec.replicas) {
    return Wait{Operation::Scale, "Surveying", "waiting until every matching node is ready, surveyed and usable"};
  }
  if (const Member* first =
          cluster.first_member([](const Member& it) { return is_temporary(it) && !is_retired(it); })) {
    return Wait{Operation::Create, "AwaitingBootstrap",
                format("{} stays on its temporary machine until an EtcdTask finishBootstrap", first->name)};
  }
  if (const Member* busy = cluster.first_member([](const Member& it) { return it.host.busy && it.host.has_chores; })) {
    return Wait{Operation::Maintain, "Installing",
                format("waiting for the installer of {}; it {}", busy->name, condition_of(*busy))};
  }
  return Pass{};
}

}  // namespace quorate::plan
