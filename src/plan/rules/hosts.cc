#include "plan/rules/rules.h"

// Giving members a place to run, and taking it back.
namespace quorate::plan {
namespace {

// Only a cluster with quorum, of which the member is no part, shows that its volume is not the last copy.
bool is_due_for_release(const PlanContext& cluster, const Member& member) {
  return cluster.knows_membership() && !cluster.is_restoring() && is_retired(member) &&
         cluster.peer_of(member) == nullptr;
}

}  // namespace

bool is_doubtful(const Member& member) {
  if (!is_retired(member)) return false;
  using enum api::RetirementReason;
  const api::RetirementReason reason = member.spec.retirement->reason;
  // No quorum showed that its data lives on.
  if (reason == Superseded || reason == GivenUp) return !member.spec.volume_id.empty();
  if (is_blank(member)) return false;
  return reason == DataLost || reason == Corrupt || reason == Failed || reason == Removed;
}

// A host that costs a server is kept only if nobody has read what it holds.
bool is_worth_setting_aside(const PlanContext& cluster, const Member& member) {
  if (!is_doubtful(member) || member.host.volume.state == VolumeState::Absent) return false;
  const bool is_unread = member.spec.retirement->reason == api::RetirementReason::GivenUp &&
                         member.host.volume.state == VolumeState::Bound && !has_lost_its_data(member);
  return is_unread || !cluster.policy.traits.is_costly;
}

Decision sync_services_and_budget(const PlanContext& cluster) {
  Step step{.description = "applying the Services and the disruption budget", .notice = Notice::Quiet};
  if (!cluster.services_are_current()) step.actions.emplace_back(SyncServices{});
  if (!cluster.budget_is_current()) step.actions.emplace_back(SyncBudget{cluster.wanted_budget()});
  if (step.actions.empty()) return Pass{};
  return step;
}

Decision hibernate(const PlanContext& cluster) {
  if (!cluster.hibernating()) return Pass{};
  std::string note;
  if (auto first = save_before_hibernation(cluster, note)) return *first;
  Batch batch;
  for (const Member& member : cluster.members) {
    const HostState state = member.host.state;
    if (state != HostState::Absent && state != HostState::Stopping) batch.add(member.name, StopHost{member.name});
  }
  Decision decision = batch.step(Operation::Hibernate, format("hibernating{}: stopping", note), Notice::Event);
  const Member* stopping = cluster.first_member([](const Member& it) { return it.host.state == HostState::Stopping; });
  if (std::holds_alternative<Step>(decision) || stopping == nullptr) return decision;
  return Wait{Operation::Hibernate, "Hibernating", format("waiting for {} to stop", stopping->name)};
}

// A retired member keeps its host until it has left the membership: its vote may still be needed.
Decision provide_hosts(const PlanContext& cluster) {
  if (!cluster.seen.has_control_ca) return Pass{};
  Batch batch;
  bool starts_any = false;
  for (const Member& member : cluster.members) {
    const Host& host = member.host;
    // One that is being released must not get back a Pod that the budget would count.
    if (host.busy || is_due_for_release(cluster, member)) continue;
    if (host.state == HostState::Ended) {
      starts_any = true;
      batch.add(member.name, StopHost{member.name});
      continue;
    }
    const bool may_make_volume = member.spec.volume_id.empty() && !is_retired(member) && !cluster.hibernating() &&
                                 !cluster.policy.why_no_new_host(cluster);
    if (host.volume.state == VolumeState::Absent && !may_make_volume) continue;
    // Of an old epoch, only a member that is known to be fenced may run.
    const auto is_retired_as = [&](api::RetirementReason reason) {
      return is_retired(member) && member.spec.retirement->reason == reason;
    };
    const bool may_run = (!cluster.is_superseded(member) && !is_retired_as(api::RetirementReason::GivenUp)) ||
                         is_retired_as(api::RetirementReason::Superseded) ||
                         (cluster.is_restoring() && cluster.ledger.restoration->member == member.name);
    const bool start = host.state == HostState::Absent && host.volume.state != VolumeState::Doomed &&
                       !cluster.hibernating() && may_run;
    starts_any = starts_any || start;
    if (start || !host.complete || host.needs_housekeeping) batch.add(member.name, ProvideHost{member.name, start});
  }
  const char* host = cluster.policy.traits.host;
  if (starts_any) return batch.step(Operation::Repair, format("creating a {} for", host));
  return batch.step(Operation::Repair, format("updating what goes with the {} of", host), Notice::Quiet);
}

void follow_address(const PlanContext& cluster, const Member& member, const std::string& address, api::MemberSpec& spec,
                    Step& step) {
  // etcd cannot promote a learner whose URL has changed, so one that moves is left to time out.
  if (!cluster.is_voter(member)) return;
  if (!cluster.has_stale_peer_url(member)) spec.former_address.clear();
  if (address.empty() || address == spec.address) return;
  if (spec.former_address.empty()) spec.former_address = spec.address;
  spec.address = address;
  spec.restart_request = "moved to " + address;
  spec.changed_at = cluster.now;
  step.type = Operation::Update;
  step.description = format("following {} to the address {}", member.name, address);
  step.notice = Notice::Event;
}

Decision release_retired(const PlanContext& cluster) {
  const Member* member =
      cluster.first_member([&](const Member& it) { return is_due_for_release(cluster, it) && !it.host.busy; });
  if (member == nullptr) return Pass{};
  const bool set_aside = is_worth_setting_aside(cluster, *member);
  const std::string rest = format("its {}", cluster.policy.traits.volume);
  return Step{Operation::Scale,
              format("releasing {}, and {}", member->name, set_aside ? format("setting {} aside", rest) : rest),
              {ReleaseMember{member->name, set_aside}},
              {},
              Notice::Event};
}

}  // namespace quorate::plan
