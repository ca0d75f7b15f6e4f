#include "plan/core/quorum_check.h"

#include <set>

#include "lib/base/format.h"

namespace quorate::plan {
namespace {

const api::Command* command_of(const Action& action) {
  if (const auto* run = std::get_if<Run>(&action)) return &run->command;
  const auto* call = std::get_if<CallSource>(&action);
  return call != nullptr ? &call->command : nullptr;
}

// Empty if the action stops no etcd.
std::string member_stopped_by(const Action& action) {
  if (const auto* stop = std::get_if<StopHost>(&action)) return stop->member;
  if (const auto* release = std::get_if<ReleaseMember>(&action)) return release->member;
  if (const auto* assign = std::get_if<Assign>(&action)) return assign->restart ? assign->member : "";
  const auto* run = std::get_if<Run>(&action);
  return run != nullptr && std::holds_alternative<api::Defragment>(run->command) ? run->member : "";
}

bool may_be_voting(const Cluster& cluster, const Member& member) {
  const Health::State state = cluster.health_of(member).state;
  if (state == Health::State::MayBeVoting) return member.report || !cluster.policy.runs_nothing(member);
  return state == Health::State::Serving;
}

}  // namespace

std::optional<std::string> why_it_would_cost_quorum(const Cluster& cluster, const Step& step) {
  const bool is_asked_to_stop = cluster.hibernating() || cluster.policy.is_being_dismantled(cluster);
  // A lone member cannot be changed in any other way.
  if (!cluster.knows_membership() || is_asked_to_stop || cluster.voters() == 1) return std::nullopt;

  std::set<api::MemberId> lost;
  int voters = cluster.voters();
  for (const Action& action : step.actions) {
    const Member* stopped = cluster.named(member_stopped_by(action));
    if (stopped != nullptr && cluster.is_voter(*stopped) && may_be_voting(cluster, *stopped))
      lost.insert(cluster.peer_of(*stopped)->id);
    const auto* removal = std::get_if<api::RemoveMember>(command_of(action));
    if (removal == nullptr) continue;
    const auto peer = std::ranges::find(cluster.membership(), removal->id, &api::Peer::id);
    if (peer != cluster.membership().end() && !peer->learner && lost.insert(peer->id).second) --voters;
  }
  if (lost.empty()) return std::nullopt;
  const auto serving = std::ranges::count_if(cluster.membership(), [&](const api::Peer& peer) {
    const Member* member = cluster.member_of(peer);
    return !peer.learner && !lost.contains(peer.id) &&
           (member != nullptr ? is_serving(*member) : cluster.is_serving_stranger(peer));
  });
  if (serving >= quorum_of(voters)) return std::nullopt;
  return format(
      "not {}, since only {} of {} voters would be known to serve. This is a fault in Quorate: please report it",
      step.description, serving, voters);
}

}  // namespace quorate::plan
