#include "api/names.h"
#include "plan/core/standby.h"
#include "plan/rules/rules.h"

// The life of an EtcdTask. Its work leaves marks on members and keyrings, from which its end is read.
namespace quorate::plan {
namespace {

using api::EtcdTask;
using api::TaskState;

constexpr Duration kTimeToMoveLeader = 1min;

std::string member_named_by(const api::TaskSpec& task) {
  if (task.replace_member) return task.replace_member->member;
  if (task.restart) return task.restart->member;
  if (task.move_leader) return task.move_leader->to;
  return task.defragment ? task.defragment->member : "";
}

bool rotates(const PlanContext& cluster, const api::RotateCaTask& task, api::Side side) {
  return task.side.value_or(side) == side && cluster.spec.tls.of(side).mode == api::TlsMode::Managed &&
         !cluster.tls(side).has_source();
}

bool was_rotated_for(const PlanContext& cluster, const EtcdTask& task, api::Side side) {
  return std::ranges::count(cluster.seen.keyring(side).authorities, task.metadata.uid, &Authority::request) > 0;
}

bool all_run_as_wanted(const PlanContext& cluster) {
  return cluster.reference_member() != nullptr && cluster.can_assign() &&
         std::ranges::all_of(cluster.members, [&](const Member& member) {
           return is_serving(member) && member.host.ready && member.report->running == cluster.config_for(member);
         });
}

bool clients_have_two_ways(const PlanContext& cluster) {
  const Tls& tls = cluster.client_tls;
  return cluster.ledger.clients_use_tls != tls.wanted() || (tls.in_use() && tls.usable() && tls.held());
}

std::optional<std::string> objection_to(const PlanContext& cluster, const api::TaskSpec& task) {
  if (cluster.hibernating()) return "the cluster is hibernated: scale it up, and make a new task";
  if (const std::string name = member_named_by(task); !name.empty() && cluster.named(name) == nullptr) {
    std::vector<std::string> names;
    names.reserve(cluster.members.size());
    for (const Member& member : cluster.members) names.push_back(member.name);
    return format("the cluster has no member {}: make a new task for one of {}", name, join(names));
  }
  if (task.rotate_user && user_named(cluster, task.rotate_user->user) == nullptr) {
    return format("the cluster has no EtcdUser {}", task.rotate_user->user);
  }
  if (task.finish_bootstrap && !cluster.policy.traits.holds_api_server)
    return "only a cluster on nodes has a temporary first member";
  const auto is_rotated = [&](api::Side side) { return rotates(cluster, *task.rotate_ca, side); };
  if (task.rotate_ca && std::ranges::none_of(kSides, is_rotated)) {
    return "Quorate did not make that CA: to rotate your own, put the new one in its Secret";
  }
  return std::nullopt;
}

std::optional<Verdict> judge_replacement(const PlanContext& cluster, const std::string& member) {
  const auto is_settled = [&](const Member& it) { return !is_retired(it) && cluster.is_voter(it) && is_serving(it); };
  if (cluster.named(member) != nullptr || cluster.voters() < cluster.spec.replicas) return std::nullopt;
  if (!std::ranges::all_of(cluster.members, is_settled)) return std::nullopt;
  return Verdict{TaskState::Succeeded, member + " has been replaced"};
}

std::optional<Verdict> judge_restart(const PlanContext& cluster, const EtcdTask& task) {
  const Member* next = cluster.first_member([&](const Member& member) {
    return task.spec.restart->covers(member.name) && !(is_serving(member) && member.report->running &&
                                                       member.report->running->restart_request == task.metadata.uid);
  });
  if (next != nullptr) return std::nullopt;
  return Verdict{TaskState::Succeeded, "etcd has been restarted, and serves"};
}

std::optional<Verdict> judge_defragmentation(const PlanContext& cluster, const EtcdTask& task) {
  const Member* next = cluster.first_member([&](const Member& member) {
    return task.spec.defragment->covers(member.name) && !was_defragmented_for(member, task.metadata.uid);
  });
  if (next == nullptr) return Verdict{TaskState::Succeeded, "the database has been defragmented"};
  if (!is_serving(*next) || has_room_to_defragment(*next)) return std::nullopt;
  return Verdict{TaskState::Failed, format("the volume of {} has no room for a second copy of the database: {}",
                                           next->name, advice_on_room(cluster))};
}

std::optional<Verdict> judge_leader_move(const PlanContext& cluster, const EtcdTask& task) {
  const Member& member = *cluster.named(task.spec.move_leader->to);
  if (&member == cluster.leader()) return Verdict{TaskState::Succeeded, member.name + " leads"};
  const auto refusal = [&](const std::string& why) {
    return Verdict{TaskState::Failed, format("leadership stays where it is, since {} {}", member.name, why)};
  };
  if (is_slow(cluster, member)) return refusal("is slow: " + cluster.ledger.slow_member->cause);
  if (is_retired(member)) return refusal("is leaving");
  if (cluster.reference_member() != nullptr && !(cluster.is_voter(member) && is_serving(member)))
    return refusal(condition_of(member));
  if (cluster.now - task.status.started_at.value_or(cluster.now) < kTimeToMoveLeader) return std::nullopt;
  return refusal("has not taken over within " + format_duration(kTimeToMoveLeader));
}

std::optional<Verdict> judge_rotation(const PlanContext& cluster, const EtcdTask& task) {
  if (!all_run_as_wanted(cluster)) return std::nullopt;
  bool held = false;
  for (const api::Side side : kSides) {
    if (!rotates(cluster, *task.spec.rotate_ca, side)) continue;
    const Tls& tls = cluster.tls(side);
    if (!tls.usable() || !was_rotated_for(cluster, task, side)) return std::nullopt;
    if (!tls.held() && tls.keyring().authorities.size() > 1) return std::nullopt;
    held = held || tls.held();
  }
  return Verdict{TaskState::Succeeded,
                 held ? "both client CAs are trusted: once every client has reloaded its certificates, run "
                        "quorate finish-client-tls"
                      : "the CA has been rotated"};
}

std::optional<Verdict> judge_finish(const PlanContext& cluster) {
  const Tls& tls = cluster.client_tls;
  if (!all_run_as_wanted(cluster) || clients_have_two_ways(cluster)) return std::nullopt;
  if (tls.in_use() && tls.keyring().authorities.size() > 1) return std::nullopt;
  return Verdict{TaskState::Succeeded, "only the spec's scheme and CA are served"};
}

std::optional<Verdict> judge(const PlanContext& cluster, const EtcdTask& task) {
  const api::TaskSpec& spec = task.spec;
  if (spec.promote) return judge_promotion(cluster, task);
  if (spec.hand_over) return judge_handover(cluster, task);
  if (spec.move_out) return judge_move(cluster, task);
  if ((is_standby(cluster) || has_handed_over(cluster)) && !needs_worker(spec)) {
    return Verdict{task.status.state == TaskState::Pending ? TaskState::Rejected : TaskState::Failed,
                   is_standby(cluster)
                       ? "the cluster is a standby: promote it first"
                       : "the cluster takes no task, since " + describe_handover(*cluster.ledger.handover)};
  }
  if (task.status.state == TaskState::Pending && spec.epoch != 0 && !spec.restore && !spec.recover_quorum) {
    if (!cluster.ledger.bootstrapped && !cluster.hibernating()) return std::nullopt;
    if (auto objection = objection_to_epoch(cluster, spec)) return Verdict{TaskState::Rejected, *objection};
  }
  if (is_backup_task(spec)) return judge_backup_task(cluster, task);
  const bool has_source = cluster.ledger.migration || !cluster.seen.foreign_services.empty();
  if (task.status.state == TaskState::Pending) {
    if (cluster.ledger.cluster_id.empty() && !cluster.hibernating()) return std::nullopt;
    if (auto objection = objection_to(cluster, spec)) return Verdict{TaskState::Rejected, *objection};
    if (spec.retire_source && !has_source) return Verdict{TaskState::Rejected, "the cluster has no source to retire"};
    return Verdict{TaskState::Running, "under way; `quorate status` shows each step"};
  }
  if (spec.replace_member && !cluster.hibernating()) return judge_replacement(cluster, spec.replace_member->member);
  if (auto objection = objection_to(cluster, spec)) return Verdict{TaskState::Failed, *objection};
  if (spec.finish_bootstrap) {
    if (cluster.first_member(is_temporary) != nullptr) return std::nullopt;
    return Verdict{TaskState::Succeeded, "every member is on a node, so the temporary machine may go"};
  }
  if (spec.retire_source) {
    if (has_source || !cluster.services_are_current()) return std::nullopt;
    if (!cluster.ledger.bootstrapped) return Verdict{TaskState::Failed, "the migration has been reversed"};
    return Verdict{TaskState::Succeeded,
                   "the source's members are removed: stop them, and keep or delete their volumes"};
  }
  if (spec.rotate_user) return judge_user_rotation(cluster, task);
  if (spec.move_leader) return judge_leader_move(cluster, task);
  if (spec.restart) return judge_restart(cluster, task);
  if (spec.defragment) return judge_defragmentation(cluster, task);
  if (spec.rotate_ca) return judge_rotation(cluster, task);
  return judge_finish(cluster);
}

}  // namespace

Decision advance_tasks(const PlanContext& cluster) {
  for (const EtcdTask& task : cluster.seen.tasks) {
    const std::string& name = task.metadata.name;
    if (task.status.finished()) {
      if (const std::optional<Time> expiry = task.expiry(); !expiry || cluster.now < *expiry) continue;
      return Step{Operation::Maintain, "deleting the expired task " + name, {DeleteTask{name}}, {}, Notice::Quiet};
    }
    // Whoever says that members are dead says it of now, so it counts once, however the task ends.
    if (assumes_dead(task.spec) && cluster.seen.has_control_ca) {
      if (auto first = record_restore_of(cluster, task)) return *first;
    }
    const std::optional<Verdict> verdict = judge(cluster, task);
    if (!verdict) continue;
    api::TaskStatus status = task.status;
    status.state = verdict->state;
    status.message = shorten(verdict->message, kLongestTaskMessage);
    status.revision = verdict->revision;
    status.took = verdict->took;
    status.reason = name_of(verdict->code);
    status.keys = verdict->keys;
    if (status == task.status) continue;
    if (status.finished()) status.finished_at = cluster.now;
    if (status.state == TaskState::Running && !status.started_at) status.started_at = cluster.now;
    return Step{Operation::Maintain, "updating the task " + name, {UpdateTask{name, status}}, {}, Notice::Quiet};
  }
  return Pass{};
}

Decision rotate_on_request(const PlanContext& cluster) {
  const EtcdTask* task = cluster.running_task(&api::TaskSpec::rotate_ca);
  if (task == nullptr) return Pass{};
  Batch batch;
  for (const api::Side side : kSides) {
    const bool recover = !cluster.tls(side).usable();
    if (!rotates(cluster, *task->spec.rotate_ca, side) || was_rotated_for(cluster, *task, side)) continue;
    if (recover && cluster.first_member([](const Member& it) { return it.report && !is_blank(it); }) == nullptr)
      continue;
    batch.add(api::side_name(side), AddAuthority{side, recover, task->metadata.uid});
  }
  return batch.step(Operation::Update, format("for the task {}, making a new CA:", task->metadata.name), Notice::Event);
}

Decision move_leader_on_request(const PlanContext& cluster) {
  const EtcdTask* task = cluster.running_task(&api::TaskSpec::move_leader);
  const Member* next = task != nullptr ? cluster.named(task->spec.move_leader->to) : nullptr;
  const Member* leader = cluster.leader();
  if (next == nullptr || leader == nullptr || next == leader || !leader->report) return Pass{};
  // Raft drops writes for an election timeout while it waits for a successor that is not there.
  if (!cluster.is_voter(*next) || !cluster.is_steady(*next) || is_slow(cluster, *next)) return Pass{};
  return Step{Operation::Maintain,
              format("moving leadership from {} to {} for the task {}", leader->name, next->name, task->metadata.name),
              {Run{leader->name, api::MoveLeader{cluster.peer_of(*next)->id}}},
              {},
              Notice::Event};
}

// Clients cannot have moved before every member served the new way.
Decision finish_client_tls(const PlanContext& cluster) {
  if (cluster.running_task(&api::TaskSpec::finish_client_tls) == nullptr) return Pass{};
  if (!clients_have_two_ways(cluster) || !all_run_as_wanted(cluster)) return Pass{};
  if (auto wait = cluster.policy.wait_for_clients(cluster)) return *wait;
  api::Ledger ledger = cluster.ledger;
  ledger.clients_use_tls = cluster.client_tls.wanted();
  ledger.client_authority = cluster.client_tls.newest().id;
  return Step{Operation::Update, "ending the old scheme and CA for clients", {}, ledger, Notice::Event};
}

}  // namespace quorate::plan
