#include <limits>

#include "plan/core/source.h"
#include "plan/rules/rules.h"

// Joining a running etcd, and then either retiring its members or leaving it again. The joining itself is that of
// any new member.
namespace quorate::plan {
namespace {

// For every node to send the Service's new connections to the members.
constexpr Duration kTimeToRedirect = 5s;

bool is_in(const PlanContext& cluster, api::MigrationState state) {
  return cluster.ledger.migration && cluster.ledger.migration->state == state;
}

bool is_withdrawing(const PlanContext& cluster) {
  if (!cluster.seen.metadata.deleting && cluster.spec.replicas != 0) return false;
  // A retirement that has lost all of Quorate's voters has nothing to finish.
  const bool is_back_with_source =
      cluster.source() != nullptr && cluster.first_voter([](const Member&) { return true; }) == nullptr;
  return is_in(cluster, api::MigrationState::Joined) ||
         (is_in(cluster, api::MigrationState::Retiring) && is_back_with_source);
}

Step enter(const PlanContext& cluster, api::MigrationState state, std::string description) {
  api::Ledger ledger = cluster.ledger;
  ledger.migration = api::Migration{state, cluster.now};
  return {Operation::Scale, std::move(description), {}, ledger, Notice::Event};
}

api::Version release_for_source(const PlanContext& cluster) {
  const api::Version own = cluster.target.settings.version;
  const api::Version theirs = api::parse_version(cluster.seen.source->version);
  const bool follows = may_choose_release(cluster) && api::is_supported(theirs) && theirs.minor != own.minor;
  return follows ? cluster.seen.defaults.newest.of(theirs.minor) : own;
}

// A learner that an earlier object of this name has left is removed once the migration has begun.
std::optional<std::string> objection_to_joining(const PlanContext& cluster) {
  api::SourceReport source = *cluster.seen.source;
  std::erase_if(source.membership,
                [&](const api::Peer& it) { return it.learner && cluster.policy.is_stray(cluster, it); });
  for (const api::Peer& peer : source.membership) {
    if (cluster.policy.is_stray(cluster, peer) || cluster.named(peer.name) != nullptr)
      return format("{} has a name that is this cluster's: choose another", peer.peer_url);
  }
  return objection_to_source(source, cluster.spec, release_for_source(cluster));
}

Wait wait_for_source(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  std::string why = seen.source ? "another cluster answers at its endpoints" : seen.source_problem;
  if (why.empty()) why = "no member's agent runs yet";
  return {Operation::Scale, "WaitingForSource", "waiting for the source: " + why};
}

// Those whose vote is worth least go first.
const api::Peer* next_to_leave(const PlanContext& cluster, bool of_the_source) {
  const api::Peer* next = nullptr;
  const auto worth = [&](const api::Peer& peer) {
    const Member* member = cluster.member_of(peer);
    if (member == nullptr) return std::tuple(!peer.learner, cluster.is_serving_stranger(peer), false);
    return std::tuple(!peer.learner, is_serving(*member), member == cluster.leader());
  };
  for (const api::Peer& peer : cluster.membership()) {
    const bool is_own = cluster.member_of(peer) != nullptr || cluster.policy.is_stray(cluster, peer);
    if (is_own != of_the_source && (next == nullptr || worth(peer) < worth(*next))) next = &peer;
  }
  return next;
}

Decision withdraw(const PlanContext& cluster) {
  if (!cluster.spec.bootstrap.join) {
    return Wait{Operation::Scale, "WaitingForSource",
                "the members cannot leave the source without spec.bootstrap.join"};
  }
  const api::Peer* peer = next_to_leave(cluster, false);
  if (cluster.source() == nullptr || peer == nullptr) return wait_for_source(cluster);
  const auto heir =
      std::ranges::find_if(cluster.membership(), [&](const api::Peer& it) { return cluster.is_serving_stranger(it); });
  if (heir == cluster.membership().end()) {
    return Wait{Operation::Scale, "QuorumAtRisk", "not leaving the source while none of its own members serves"};
  }
  const Member* member = cluster.member_of(*peer);
  if (member != nullptr && member == cluster.leader()) {
    return Step{Operation::Scale,
                format("moving leadership from {} to {}", member->name, heir->name),
                {Run{member->name, api::MoveLeader{heir->id}}}};
  }
  return remove_peer(cluster, *peer, member != nullptr ? member->name : peer->peer_url, Operation::Scale);
}

// A headless Service may be how the source's members find each other.
Decision take_over_services(const PlanContext& cluster) {
  Batch batch;
  for (const ForeignService& service : cluster.seen.foreign_services) {
    if (!service.headless || !cluster.ledger.migration) batch.add(service.name, TakeOverService{service.name});
  }
  return batch.step(Operation::Scale, "taking over the Service", Notice::Event);
}

const api::Peer* first_stranger(const PlanContext& cluster) { return next_to_leave(cluster, true); }

// One on a node that is down never says that it has stopped, and does not start again either.
std::optional<Decision> stop_sidecar_of(const PlanContext& cluster, const api::Peer& peer) {
  const auto sidecar = std::ranges::find(cluster.seen.sidecars, peer.id, &Sidecar::member);
  if (sidecar == cluster.seen.sidecars.end()) return std::nullopt;
  if (!sidecar->is_stopping) {
    return Step{Operation::Scale,
                "stopping etcd-druid's sidecar in " + sidecar->pod,
                {StopSidecar{sidecar->pod}},
                {},
                Notice::Event};
  }
  if (!cluster.is_serving_stranger(peer)) return std::nullopt;
  return Wait{Operation::Scale, "WaitingForSource",
              format("waiting for etcd-druid's sidecar in {} to stop", sidecar->pod)};
}

}  // namespace

int most_voters_beside_source(const PlanContext& cluster) {
  const auto is_sources = [&](const api::Peer& it) {
    return !it.learner && cluster.member_of(it) == nullptr && !cluster.policy.is_stray(cluster, it);
  };
  const bool is_limited = is_in(cluster, api::MigrationState::Joined) && cluster.spec.bootstrap.join &&
                          cluster.running_task(&api::TaskSpec::retire_source) == nullptr;
  return is_limited ? static_cast<int>(std::ranges::count_if(cluster.membership(), is_sources)) - 1
                    : std::numeric_limits<int>::max();
}

Decision begin_migration(const PlanContext& cluster) {
  if (!cluster.seen.source) return wait_for_source(cluster);
  if (auto objection = objection_to_joining(cluster)) return Wait{Operation::Create, "SourceRefused", *objection};
  for (const api::Peer& peer : cluster.seen.source->membership) {
    if (!cluster.spec.bootstrap.join->moves_cluster || peer.learner) continue;
    if (auto first = check_reach(cluster, cluster.members.front(), peer.peer_url)) return *first;
  }
  if (const api::Version release = release_for_source(cluster); release != cluster.target.settings.version) {
    api::Ledger ledger = cluster.ledger;
    ledger.version = release;
    return Step{Operation::Create,
                format("taking etcd {}, of the source's minor version", release.text()),
                {},
                ledger,
                Notice::Event};
  }
  const std::string id = api::hex_id(cluster.seen.source->cluster_id);
  Step step = enter(cluster, api::MigrationState::Joined, "joining the running cluster " + id);
  step.ledger->bootstrapped = true;
  step.ledger->cluster_id = id;
  return step;
}

// Before any other rule, which would release the last agent that can see the source.
Decision close_migration(const PlanContext& cluster) {
  if (!cluster.ledger.migration) return Pass{};
  api::Ledger ledger = cluster.ledger;
  ledger.migration.reset();
  if (is_in(cluster, api::MigrationState::Left)) {
    Batch batch;
    for (const Member& member : cluster.members)
      batch.add(member.name, ReleaseMember{member.name, is_worth_setting_aside(cluster, member)});
    if (!cluster.members.empty()) return batch.step(Operation::Scale, "releasing, with their volumes,", Notice::Event);
    ledger.bootstrapped = ledger.disrupting = false;
    ledger.cluster_id.clear();
    ledger.failed_join.reset();
    return record(ledger);
  }
  if (cluster.reference_member() != nullptr && first_stranger(cluster) == nullptr) {
    return Step{Operation::Scale, "every member is Quorate's: the migration is over", {}, ledger, Notice::Event};
  }
  if (!is_withdrawing(cluster)) return Pass{};
  if (!cluster.spec.bootstrap.join && cluster.reference_member() == nullptr) return record(ledger);
  if (cluster.members.empty() || (cluster.source() != nullptr && next_to_leave(cluster, false) == nullptr)) {
    return enter(cluster, api::MigrationState::Left, "the source is on its own again: the migration is reversed");
  }
  return Pass{};
}

// Until a member votes, only the source can tell the membership and change it.
Decision follow_source(const PlanContext& cluster) {
  if (is_withdrawing(cluster)) return withdraw(cluster);
  if (!cluster.ledger.migration || !cluster.spec.bootstrap.join || cluster.reference_member() != nullptr) return Pass{};
  if (cluster.staying() == 0) return add_members(cluster, 1, Operation::Scale);
  if (cluster.source() == nullptr) return wait_for_source(cluster);
  for (const Rule rule : {remove_strays, remove_broken, admit_joiner}) {
    if (Decision decision = rule(cluster); !std::holds_alternative<Pass>(decision)) return decision;
  }
  return wait_for(cluster, cluster.members.front(), Operation::Scale, "to serve");
}

Decision await_retirement(const PlanContext& cluster) {
  const bool is_asked = cluster.running_task(&api::TaskSpec::retire_source) != nullptr;
  if (!cluster.ledger.migration) return is_asked ? take_over_services(cluster) : Pass{};
  const Member* late = cluster.first_member(
      [&](const Member& it) { return !cluster.is_voter(it) || !is_serving(it) || !it.host.ready || is_retired(it); });
  if (late != nullptr) return wait_for(cluster, *late, Operation::Scale, "to vote and be sent clients");
  if (is_asked) return enter(cluster, api::MigrationState::Retiring, "retiring the source, which cannot be reversed");
  return Wait{Operation::Scale, "SourceNotRetired",
              "every member votes beside the source's, which keep the majority. An EtcdTask retireSource finishes the "
              "migration, and scaling to 0 reverses it"};
}

// Clients are sent to the members before the source's go.
Decision remove_source(const PlanContext& cluster) {
  if (!is_in(cluster, api::MigrationState::Retiring)) return Pass{};
  Decision decision = take_over_services(cluster);
  if (Step* step = std::get_if<Step>(&decision)) {
    step->ledger = cluster.ledger;
    step->ledger->migration->since = cluster.now;
    return decision;
  }
  if (!cluster.services_are_current() || cluster.now - cluster.ledger.migration->since < kTimeToRedirect) {
    return Wait{Operation::Scale, "Redirecting", "waiting for the Services to lead to the members"};
  }
  if (cluster.leader() == nullptr && cluster.source() != nullptr &&
      std::ranges::count(cluster.source()->serving, cluster.source()->leader) > 0) {
    const Member& successor = *cluster.reference_member();
    return Step{Operation::Scale,
                "moving leadership from the source to " + successor.name,
                {CallSource{api::MoveLeader{successor.report->id}}}};
  }
  const api::Peer& peer = *first_stranger(cluster);
  const Member* down = cluster.first_member([&](const Member& it) { return cluster.is_voter(it) && !is_serving(it); });
  // A source that has not answered may be voting all the same.
  if (down != nullptr && cluster.source() == nullptr)
    return wait_for(cluster, *down, Operation::Scale, "to serve before another of the source's members is removed");
  if (auto first = stop_sidecar_of(cluster, peer)) return *first;
  return remove_peer(cluster, peer, format("the source's {}", peer.name.empty() ? peer.peer_url : peer.name),
                     Operation::Scale);
}

std::vector<Problem> migration_problems(const PlanContext& cluster) {
  const Observation& seen = cluster.seen;
  const bool is_coming = cluster.spec.bootstrap.join && !cluster.ledger.bootstrapped;
  if (!is_coming && !cluster.ledger.migration) {
    if (seen.foreign_services.empty() || cluster.running_task(&api::TaskSpec::retire_source) != nullptr) return {};
    return {{"NameTaken", format("the Service {} is not this cluster's: delete it, or take it over with an EtcdTask "
                                 "retireSource",
                                 seen.foreign_services.front().name)}};
  }
  // From then on, the source's quorum may depend on Quorate's members.
  const bool is_retiring =
      is_in(cluster, api::MigrationState::Retiring) || cluster.running_task(&api::TaskSpec::retire_source) != nullptr;
  if (is_retiring && cluster.ledger.migration && !seen.source_problem.empty() &&
      cluster.reference_member() == nullptr) {
    return {{"SourceUnreachable", format("the source does not serve: {}. If it lost quorum with a member that cannot "
                                         "come back, restart one of the source's members with --force-new-cluster",
                                         seen.source_problem)}};
  }
  if (is_in(cluster, api::MigrationState::Retiring) || is_in(cluster, api::MigrationState::Left)) return {};
  if (!seen.source_problem.empty()) {
    // Before anything has joined, a spec without the field would start an empty cluster.
    const char* advice =
        cluster.ledger.bootstrapped ? ". If it was retired or is gone for good, remove that field" : "";
    return {{"SourceUnreachable",
             format("the source does not serve as spec.bootstrap.join says: {}{}", seen.source_problem, advice)}};
  }
  const auto objection = is_coming && seen.source ? objection_to_joining(cluster) : std::nullopt;
  if (objection) return {{"SourceRefused", *objection}};
  return {};
}

}  // namespace quorate::plan
