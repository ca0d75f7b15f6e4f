#include "plan/core/contacts.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// The source's side of a live move. The other cluster joins and retires this one's members as it would any source's, so
// this one only keeps still.
namespace quorate::plan {
namespace {

bool is_newcomer(const PlanContext& cluster, const api::Peer& peer) {
  return cluster.member_of(peer) == nullptr && !cluster.policy.is_stray(cluster, peer);
}

bool has_newcomers(const PlanContext& cluster) {
  return std::ranges::any_of(cluster.membership(), [&](const api::Peer& it) { return is_newcomer(cluster, it); });
}

bool was_removed(const Member& member) {
  if (is_retired(member) && member.spec.retirement->reason == api::RetirementReason::Removed) return true;
  return was_told_of_removal(member);
}

}  // namespace

std::optional<Step> check_reach(const PlanContext& cluster, const Member& from, const std::string& url) {
  if (std::ranges::count(cluster.ledger.reached, url) > 0) return std::nullopt;
  api::Ledger ledger = cluster.ledger;
  ledger.reached.push_back(url);
  const api::Reach reach{url, longest_round_trip(cluster)};
  return Step{Operation::Scale, format("checking that {} reaches {}", from.name, url), {Run{from.name, reach}}, ledger};
}

Decision note_move(const PlanContext& cluster) {
  const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::move_out);
  if (task == nullptr && cluster.ledger.moving_to.empty()) return Pass{};
  if (cluster.ledger.handover) return Pass{};
  api::Ledger ledger = cluster.ledger;
  if (ledger.moving_to.empty()) {
    ledger.moving_to = ledger.last_moved_to = task->spec.move_out->to;
    return Step{Operation::Scale, "beginning the move to " + ledger.moving_to, {}, ledger, Notice::Event};
  }
  const bool has_quorum = cluster.reference_member() != nullptr;
  const auto may_vote = [](const Member& it) { return !it.spec.volume_id.empty() && !was_removed(it); };
  if (!has_quorum && cluster.first_member(was_removed) != nullptr && cluster.first_member(may_vote) == nullptr) {
    ledger.handover = api::Handover{.state = api::HandoverState::Fenced,
                                    .record = {.kind = api::HandoverRecord::Kind::Final, .successor = ledger.moving_to},
                                    .is_move = true,
                                    .since = cluster.now};
    ledger.moving_to.clear();
    return Step{Operation::Scale,
                "fencing the cluster, since " + describe_handover(*ledger.handover),
                {},
                ledger,
                Notice::Event};
  }
  if (task != nullptr || has_newcomers(cluster) || (!has_quorum && cluster.first_member(was_removed) != nullptr))
    return Pass{};
  ledger.moving_to.clear();
  return Step{
      Operation::Scale, format("the move to {} is called off", cluster.ledger.moving_to), {}, ledger, Notice::Event};
}

// Two operators must not both restart, add or remove members.
Decision keep_still_for_move(const PlanContext& cluster) {
  const std::string& to = cluster.ledger.moving_to;
  if (to.empty()) return Pass{};
  const Member* reference = cluster.reference_member();
  if (reference == nullptr)
    return Wait{Operation::Scale, "Moving", format("no member serves here. The status of {} says whether it does", to)};
  if (!has_newcomers(cluster)) return Pass{};
  for (const api::Peer& peer : cluster.membership()) {
    // One that has a name has started, and listens.
    if (!is_newcomer(cluster, peer) || peer.name.empty()) continue;
    if (auto first = check_reach(cluster, *reference, peer.peer_url)) return *first;
  }
  return Wait{
      Operation::Scale, "Moving",
      format("moving to {}, whose members have joined. Nothing is changed here until they retire this cluster's, "
             "or leave",
             to)};
}

Verdict judge_move(const PlanContext& cluster, const api::EtcdTask& task) {
  using enum api::TaskState;
  const std::string& to = task.spec.move_out->to;
  const api::TaskState refused = task.status.state == Running ? Failed : Rejected;
  if (const auto& handover = cluster.ledger.handover)
    return {handover->is_move && handover->record.successor == to ? Succeeded : refused, describe_handover(*handover)};
  if (task.status.state == Running)
    return {Running, format("the members of {} may join. Deleting this task, once they have left, calls that off", to)};
  if (auto objection = objection_to_epoch(cluster, task.spec)) return {Rejected, *objection};
  if (cluster.reference_member() == nullptr || cluster.is_restoring() || cluster.ledger.migration)
    return {Rejected, "the cluster does not serve on its own just now"};
  if (!cluster.policy.traits.has_dns_names) return {Rejected, "only a cluster in Pods can be moved"};
  if (!cluster.ledger.moving_to.empty() && cluster.ledger.moving_to != to)
    return {Rejected, "the cluster is being moved to " + cluster.ledger.moving_to};
  return {Running, "beginning"};
}

}  // namespace quorate::plan
