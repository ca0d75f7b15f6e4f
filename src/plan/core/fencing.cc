#include "plan/core/fencing.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/core/backup.h"

namespace quorate::plan {
namespace {

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

template <typename Predicate>
std::vector<std::string> names_of(const Cluster& cluster, Predicate matches) {
  std::vector<std::string> names;
  for (const Member& member : cluster.members) {
    if (matches(member)) names.push_back(member.name);
  }
  return names;
}

std::optional<std::string> objection_to_silence(const Cluster& cluster, const std::vector<std::string>& assume_dead,
                                                bool wants_their_data) {
  for (const std::string& name : assume_dead) {
    if (cluster.named(name) != nullptr) continue;
    return format("assumeDead names {}, which is none of {}", name,
                  join(names_of(cluster, [](const Member&) { return true; })));
  }
  const auto is_unaccounted = [&](const Member& it) {
    return !it.report && !cluster.health_of(it).is_gone && !lists(assume_dead, it.name) &&
           it.spec.epoch == cluster.ledger.epoch && !it.spec.volume_id.empty();
  };
  const std::vector<std::string> silent = names_of(cluster, is_unaccounted);
  if (silent.empty() || (!wants_their_data && !could_form_quorum(cluster, is_unaccounted))) return std::nullopt;
  return format(
      "nothing is heard of {0}, which may still serve or hold newer data. Bring that back; or make sure that it "
      "stays down, and make a new task with assumeDead: [{0}]",
      join(silent));
}

}  // namespace

bool is_fenced(const Member& member, const std::string& request) {
  const auto& report = member.report;
  return report && (report->data == api::DataState::Foreign || (report->fence == request && !report->running));
}

bool is_named_dead(const Cluster& cluster, const std::string& member) {
  return std::ranges::any_of(cluster.seen.tasks, [&](const api::EtcdTask& task) {
    const api::TaskSpec& spec = task.spec;
    return !task.status.finished() && ((spec.restore && lists(spec.restore->assume_dead, member)) ||
                                       (spec.recover_quorum && lists(spec.recover_quorum->assume_dead, member)));
  });
}

// Only a retired member is ever removed, and only one with a volume promoted. Each of those is counted where that
// helps a quorum.
bool could_form_quorum(const Cluster& cluster, const std::function<bool(const Member&)>& may_vote) {
  const bool is_unseen_epoch = cluster.ledger.cluster_id.empty() && cluster.ledger.first_revision > 0;
  const std::vector<std::string> none;
  const std::vector<std::string>& known = is_unseen_epoch ? none : cluster.seen.status.last_voters;
  int voters = 0;
  int votes = 0;
  for (const Member& member : cluster.members) {
    if (member.spec.epoch != cluster.ledger.epoch || (member.spec.volume_id.empty() && !member.spec.founder)) continue;
    const bool began_it = member.spec.founder || member.spec.begins_epoch;
    const bool surely_votes = !is_retired(member) && (known.empty() ? began_it : lists(known, member.name));
    const bool can = may_vote(member);
    voters += static_cast<int>(surely_votes || can);
    votes += static_cast<int>(can);
  }
  // A voter with no EtcdMember is judged as one of which nothing is known.
  for (const std::string& name : known) {
    if (cluster.named(name) != nullptr) continue;
    ++voters;
    votes += static_cast<int>(may_vote(Member{.name = name}));
  }
  return votes >= quorum_of(voters);
}

// A member that someone else has removed may have left a cluster that goes on elsewhere, so it still counts.
bool has_left(const Member& member) { return is_retired(member) && was_told_of_removal(member); }

bool quorum_is_gone_for_good(const Cluster& cluster) {
  const auto is_lost = [&](const Member& member) { return cluster.health_of(member).is_gone; };
  return cluster.reference_member() == nullptr && cluster.first_member(is_lost) != nullptr &&
         !could_form_quorum(cluster, [&](const Member& it) { return !is_lost(it) && !has_left(it); });
}

const std::string& history_of(const api::Ledger& ledger) {
  return ledger.cluster_id.empty() ? ledger.previous_cluster_id : ledger.cluster_id;
}

bool may_hold_data(const Cluster& cluster, const Member& member) {
  const auto& retirement = member.spec.retirement;
  if (retirement &&
      (retirement->reason == api::RetirementReason::GivenUp || retirement->reason == api::RetirementReason::Corrupt)) {
    return false;
  }
  if (member.spec.volume_id.empty()) return false;
  // One that has lost what was prepared for it still has what it held before.
  if (!awaits_first_start(member) && (has_lost_its_data(member) || cluster.health_of(member).is_gone)) return false;
  if (!member.report) return true;
  const std::string& history = history_of(cluster.ledger);
  if (member.report->data != api::DataState::Present) return false;
  // A new epoch may have served, and taken writes, before the operator saw it.
  const int64_t newest_begun = member.spec.epoch - (awaits_first_start(member) ? 1 : 0);
  const bool is_current = member.spec.epoch == cluster.ledger.epoch && member.report->epoch == newest_begun;
  return is_current || history.empty() || api::hex_id(member.report->cluster_id) == history;
}

bool has_held_newest_data(const Cluster& cluster, const Member& member) {
  return !member.spec.volume_id.empty() && (!cluster.is_superseded(member) || cluster.ledger.cluster_id.empty());
}

std::optional<std::string> why_a_copy_is_unread(const Cluster& cluster) {
  const auto is_unread = [&](const Member& it) {
    if (!has_held_newest_data(cluster, it)) return false;
    if (is_retired(it) && (it.spec.retirement->reason == api::RetirementReason::Corrupt ||
                           it.spec.retirement->reason == api::RetirementReason::GivenUp))
      return false;
    if (it.report) return it.report->data == api::DataState::Foreign;
    const VolumeState volume = it.host.volume.state;
    return volume != VolumeState::Absent && (volume != VolumeState::Doomed || !it.host.vacated);
  };
  if (const std::vector<std::string> unread = names_of(cluster, is_unread); !unread.empty()) {
    return format("the volume of {} may hold the newest writes, and cannot be read", join(unread));
  }
  const auto problem = cluster.spec.backup ? secret_problem(cluster.seen, *cluster.spec.backup) : std::nullopt;
  if (problem) return "the backup may hold the newest writes, and " + *problem;
  const auto mirror = cluster.spec.backup ? cluster.spec.backup->mirror_with_keys() : std::nullopt;
  const auto its_problem = mirror ? secret_problem(cluster.seen, *mirror) : std::nullopt;
  return its_problem ? std::optional("the mirror may hold the newest writes, and " + *its_problem) : std::nullopt;
}

std::optional<std::string> objection_to_restoration(const Cluster& cluster, const api::TaskSpec& task) {
  const bool has_backup = cluster.spec.backup.has_value();
  if (cluster.ledger.migration && (cluster.spec.bootstrap.join || cluster.reference_member() != nullptr)) {
    return "the source's members cannot be fenced: create a retireSource task first. If they are gone for good, remove "
           "spec.bootstrap.join";
  }
  if (!cluster.ledger.moving_to.empty() && (task.recover_quorum || task.restore->is_whole())) {
    return format(
        "the cluster is being moved to {}, whose members cannot be fenced from here. Finish that, or delete "
        "that cluster and the task moveOut",
        cluster.ledger.moving_to);
  }
  if (const auto& recovery = task.recover_quorum) {
    if (cluster.reference_member() != nullptr)
      return "the cluster has quorum. To go back to a backup, use `quorate restore`";
    if (auto objection = objection_to_silence(cluster, recovery->assume_dead, true)) return objection;
    const auto survives = [&](const Member& it) {
      return may_hold_data(cluster, it) && !lists(recovery->assume_dead, it.name);
    };
    if (has_backup || cluster.first_member(survives) != nullptr) return std::nullopt;
    return "no member that answers has data, and there is no spec.backup. Name a backup with `quorate restore --from`";
  }
  const api::RestoreTask& restore = *task.restore;
  if (!has_backup && !restore.from) return "the cluster has no spec.backup: give the task a `from`";
  const std::string claim = restore.from ? restore.from->claim() : "";
  if (!claim.empty() && (!has_backup || cluster.spec.backup->claim() != claim)) {
    return format("the members do not mount the claim {}: copy the backup to another store", claim);
  }
  if (!restore.is_whole()) return std::nullopt;
  if (!has_backup && cluster.reference_member() != nullptr) {
    return "a restore first takes a snapshot, so that it can be undone: set spec.backup, and make a new task";
  }
  return objection_to_silence(cluster, restore.assume_dead, false);
}

std::string foresee_recovery(const Cluster& cluster, const std::vector<std::string>& assume_dead) {
  const auto survives = [&](const Member& it) { return may_hold_data(cluster, it) && !lists(assume_dead, it.name); };
  std::vector<std::string> sources = names_of(cluster, survives);
  if (cluster.spec.backup) sources.emplace_back("the backup");
  const auto others = names_of(cluster, [&](const Member& it) { return !survives(it) && !it.spec.volume_id.empty(); });
  return format("it would fence the members, begin epoch {} from the freshest of {}, and grow back to {}. {}",
                cluster.ledger.epoch + 1, join(sources), cluster.spec.replicas,
                others.empty() ? "Writes that were still being committed may be lost"
                               : format("Writes that only {} held would be lost", join(others)));
}

}  // namespace quorate::plan
