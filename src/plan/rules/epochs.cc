#include <algorithm>

#include "plan/core/fencing.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// What follows once the ledger has passed to a new epoch, and what is undone when it has not. Only the first rule
// reads the restoration, so the rest carries on for an object that was made anew.
namespace quorate::plan {
namespace {

using Reason = api::RetirementReason;

bool is_switching(const api::Ledger& ledger) {
  return ledger.restoration && ledger.restoration->state == api::RestorationState::Switching;
}

bool is_wanted(const PlanContext& cluster, const Member& member, const std::string& request) {
  const auto& restoration = cluster.ledger.restoration;
  if (restoration && restoration->is_open() && restoration->request == request) return true;
  if (request == measuring_request(cluster) || request == following_request(cluster) ||
      request == announcing_request(cluster))
    return true;
  if (awaits_first_start(member) && member.report->prepared_directory == member.spec.data_directory) return true;
  return std::ranges::any_of(cluster.seen.tasks, [&](const api::EtcdTask& task) {
    return task.metadata.uid == request && !task.status.finished();
  });
}

}  // namespace

// The claim takes its copy before anything else moves, so that whoever adopts the volumes knows the epoch.
Decision record_first_member(const PlanContext& cluster) {
  if (!is_switching(cluster.ledger)) return Pass{};
  const api::Restoration& restoration = *cluster.ledger.restoration;
  const Operation type = operation_of(restoration);
  if (const Member* first_member = cluster.named(restoration.member)) {
    if (first_member->spec.data_directory != prepared_directory_of(restoration)) {
      api::MemberSpec spec = first_member->spec;
      spec.epoch = cluster.ledger.epoch;
      spec.founder = false;
      spec.begins_epoch = true;
      spec.initial_cluster.clear();
      spec.cluster_token =
          (restoration.kind == api::RestorationKind::Promotion ? kPromotedToken : "") + restoration.request;
      spec.data_directory = prepared_directory_of(restoration);
      spec.volume_id = restoration.volume_id;
      spec.changed_at = cluster.now;
      spec.retirement.reset();
      return Step{type,
                  format("making {} the first member of epoch {}", first_member->name, spec.epoch),
                  {UpdateMember{first_member->name, spec}}};
    }
    if (!first_member->host.complete && first_member->host.volume.state != VolumeState::Absent) return Pass{};
  }
  api::Ledger ledger = cluster.ledger;
  ledger.restoration->state = api::RestorationState::Succeeded;
  return record(ledger);
}

Decision retire_superseded(const PlanContext& cluster) {
  if (is_switching(cluster.ledger) || !cluster.ledger.bootstrapped) return Pass{};
  Batch batch;
  for (const Member& member : cluster.members) {
    api::MemberSpec spec = member.spec;
    if (cluster.is_superseded(member)) {
      const bool is_marked = spec.retirement && (spec.retirement->reason == Reason::Superseded ||
                                                 spec.retirement->reason == Reason::GivenUp);
      if (is_marked) continue;
      // One that is fenced keeps its host, since its data is the way back should the new epoch never serve.
      const bool is_fenced = member.report && !member.report->fence.empty();
      spec.retirement = api::Retirement{is_fenced ? Reason::Superseded : Reason::GivenUp,
                                        format("belongs to epoch {}, which has ended", spec.epoch)};
    } else if (spec.founder && spec.volume_id.empty() && cluster.began_from_data()) {
      spec.founder = false;
    }
    if (spec != member.spec) batch.add(member.name, UpdateMember{member.name, spec});
  }
  return batch.step(Operation::Repair, "recording the new epoch for", Notice::Quiet);
}

// Only once the Services have left the old epoch, so that two clusters never serve under one name.
Decision start_first_member(const PlanContext& cluster) {
  const Member* first_member = cluster.first_member([&](const Member& it) {
    return awaits_first_start(it) && !has_lost_its_data(it) && !cluster.is_superseded(it) && it.host.complete;
  });
  if (first_member == nullptr || is_switching(cluster.ledger) || cluster.is_restoring() ||
      !cluster.services_are_current() || !cluster.can_assign() || !cluster.has_leaves(*first_member) ||
      cluster.hibernating() || cluster.ledger.handover) {
    return Pass{};
  }
  api::Assignment assignment = cluster.assignment_for(*first_member);
  assignment.authorization = api::StartAuthorization{
      api::StartAuthorization::Kind::Prepared, first_member->spec.volume_id, "", first_member->spec.cluster_token};
  return Step{Operation::Repair,
              format("starting epoch {} on {}", first_member->spec.epoch, first_member->name),
              {Assign{first_member->name, assignment, true}},
              {},
              Notice::Event};
}

Decision undo_leftovers(const PlanContext& cluster) {
  // An object that was made anew cannot tell whether a fence has let a later epoch begin.
  const bool knows_the_fences = cluster.ledger.restoration || cluster.reference_member() != nullptr;
  Batch batch;
  for (const Member& member : cluster.members) {
    if (!member.report) continue;
    const api::Report& report = *member.report;
    if (report.job && !is_wanted(cluster, member, report.job->request)) {
      batch.add(member.name, Instruct{member.name, api::DropJob{report.job->request}});
    } else if (!report.fence.empty() && knows_the_fences && !cluster.is_restoring() && !cluster.is_superseded(member) &&
               !awaits_first_start(member) && !cluster.ledger.handover && report.fence != kHandoverFence) {
      batch.add(member.name, Instruct{member.name, api::Unfence{report.fence}});
    }
  }
  return batch.step(Operation::Repair, "clearing up after a restore on", Notice::Quiet);
}

}  // namespace quorate::plan
