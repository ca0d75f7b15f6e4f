#include "plan/status/problems.h"

#include "api/advisories.h"
#include "api/names.h"
#include "plan/core/backup.h"
#include "plan/core/fencing.h"
#include "plan/rules/rules.h"
#include "plan/status/backup_status.h"
#include "plan/status/standby_status.h"

namespace quorate::plan {
namespace {

using Problems = std::vector<Problem>;

constexpr Duration kAuthorityWarning = std::chrono::days(30);
constexpr int kCrashesWorthTelling = 2;

void add_quorum_problems(const PlanContext& cluster, Problems& problems) {
  const auto& restoration = cluster.ledger.restoration;
  if (cluster.knows_membership() || cluster.hibernating()) return;
  if (cluster.ledger.migration && cluster.spec.bootstrap.join) return;
  if (!cluster.ledger.bootstrapped) {
    if (!restoration || restoration->code == Code::None) return;
    return problems.push_back(
        {name_of(restoration->code),
         format("the cluster does not start until its backup can be read: {}", restoration->message)});
  }
  if (cluster.is_restoring()) return;
  const bool has_failed = restoration && restoration->state == api::RestorationState::Failed &&
                          restoration->kind == api::RestorationKind::Recovery &&
                          restoration->code != Code::QuorumReturned;
  // Its cause comes before any advice, which may not help until that is removed.
  const std::string failure = has_failed ? format(". The last recovery failed: {}", restoration->message) : "";
  const std::string where = cluster.policy.advice_on_recovery();

  std::vector<std::string> lost;
  bool has_source = cluster.spec.backup.has_value();
  Time since{};
  for (const Member& member : cluster.members) {
    has_source = has_source || may_hold_data(cluster, member);
    if ((member.spec.volume_id.empty() && !member.spec.founder) || cluster.is_superseded(member)) continue;
    if (has_lost_its_data(member)) {
      lost.push_back(member.name);
    } else if (!is_retired(member) || member.spec.retirement->reason != api::RetirementReason::GivenUp) {
      since = std::max({since, member.spec.changed_at, down_since(member, cluster.now)});
    }
  }
  if (const auto unread = quorum_is_gone_for_good(cluster) ? why_a_copy_is_unread(cluster) : std::nullopt) {
    problems.push_back(
        {"QuorumLost", format("too few members are left to form a quorum, and the cluster does not recover by itself, "
                              "since {}{}. Bring that back, or run quorate recover to go on without it{}",
                              *unread, failure, where)});
  } else if (!could_form_quorum(cluster, [](const Member& it) { return !has_lost_its_data(it) && !has_left(it); })) {
    const char* advice = has_source
                             ? "Bring the volumes back, or run quorate recover"
                             : "There is no backup, and Quorate never starts an empty cluster in its place: bring "
                               "the volumes back, run quorate restore --from, or delete the cluster with its "
                               "volumes and create it again";
    problems.push_back(
        {"QuorumLost", format("too few members have their data to form a quorum{}{}{}. {}{}",
                              lost.empty() ? "" : "; it is gone from ", join(lost), failure, advice, where)});
  } else if (cluster.now - since >= cluster.spec.recovery.start_timeout) {
    problems.push_back(
        {"QuorumLost", format("the cluster has no quorum, and the members that Progressing names may only be cut "
                              "off{}. Bring them back, or run quorate recover --assume-dead{}",
                              failure, where)});
  }
}

void add_change_problems(const PlanContext& cluster, Problems& problems) {
  const api::Ledger& ledger = cluster.ledger;
  const auto retry = [](const api::Rejection& rejection) {
    return rejection.retry_at ? ", or wait for the next try at " + format_time(*rejection.retry_at) : "";
  };
  if (cluster.target.refusal) problems.push_back(*cluster.target.refusal);
  const auto cannot_start = [&](const Member& member) {
    return member.host.problem_is_final && member.spec.settings.version.minor != cluster.target.settings.version.minor;
  };
  if (cluster.reference_member() == nullptr && cluster.target.settings.version.minor != ledger.version.minor &&
      cluster.first_member(cannot_start) != nullptr) {
    problems.push_back({"VersionRefused", format("spec.version and spec.etcd.image are not applied, since another "
                                                 "minor version needs quorum: go back to {} until the cluster runs",
                                                 ledger.version.text())});
  }
  if (cluster.target.is_rolled_back()) {
    const api::Rejection& rejection = *ledger.rejected_change;
    problems.push_back(
        {"ChangeRejected", format("the change broke {} and was taken back; correct the spec{}. The error: {}",
                                  rejection.member, retry(rejection), rejection.last_error)});
  }
  if (const auto& rejection = ledger.rejected_agent) {
    problems.push_back(
        {"AgentRejected", format("the agent {} broke {} and was taken back; install another release of "
                                 "Quorate{}. The error: {}",
                                 rejection->change, rejection->member, retry(*rejection), rejection->last_error)});
  }
  if (const auto& rejection = ledger.rejected_patch) {
    problems.push_back(
        {"PatchRejected", format("etcd {} broke {} and was taken back, and no other cluster takes it meanwhile; "
                                 "change the chart's etcd.newestReleases or set spec.version{}. The error: {}",
                                 rejection->change, rejection->member, retry(*rejection), rejection->last_error)});
  }
  if (const auto& failure = ledger.failed_join) {
    problems.push_back({"JoinFailed", format("{} was removed, since it {}. New members are tried until one joins: "
                                             "remove the cause",
                                             failure->member, failure->cause)});
  }
}

void add_member_problems(const PlanContext& cluster, Problems& problems) {
  const bool manual = cluster.spec.recovery.policy == api::RecoveryPolicy::Manual;
  // Otherwise it is healed, or its change taken back.
  const bool is_helpless = cluster.reference_member() == nullptr || !cluster.ledger.last_known_good;
  for (const Member& member : cluster.members) {
    // One that is retired holds up the cluster for as long as it votes.
    const std::string refusal = cluster.ledger.last_known_good ? "" : cluster.refusal_of(member);
    if ((is_retired(member) && (refusal.empty() || !cluster.is_voter(member))) || cluster.hibernating()) continue;

    const bool is_overdue =
        !member.report && !member.host.ready && !cluster.policy.is_booting(member) &&
        cluster.now - std::max(member.spec.changed_at, member.host.since) >= cluster.spec.recovery.start_timeout;
    const auto diagnosis = manual && !is_retired(member) ? diagnose(cluster, member) : std::nullopt;
    // One that stays broken after going back needs more than a correction.
    if (!refusal.empty() && !diagnosis) {
      problems.push_back(
          {"ChangeRejected",
           format("{} has gone back to what it ran before; correct the spec. The error: {}", member.name, refusal)});
    } else if (diagnosis) {
      problems.push_back({"MemberBroken", format("{} {}. spec.recovery.policy is Manual: create a replaceMember "
                                                 "task for it",
                                                 member.name, diagnosis->message)});
    } else if (!is_serving(member) && lacks_what_all_lack(cluster, member)) {
      problems.push_back({"MemberCrashing", format("{} {}. It is not replaced, since a new member would lack the same",
                                                   member.name, condition_of(member))});
    } else if (turns_clients_away(member, cluster.now)) {
      problems.push_back({"ClientPortBroken", format("{} {}", member.name, condition_of(member))});
    } else if (is_helpless && member.report && member.report->crashes >= kCrashesWorthTelling && !is_serving(member)) {
      problems.push_back({"MemberCrashing", format("etcd does not start on {}; correct the spec if that is the cause. "
                                                   "The error: {}",
                                                   member.name, member.report->last_error)});
    } else if (!member.report && (member.host.problem_is_final || (is_helpless && is_overdue))) {
      problems.push_back(
          {"HostUnavailable", format("{} {}; correct the spec or the cause", member.name, condition_of(member))});
    }
  }
  for (const api::Peer& peer : cluster.membership()) {
    if (cluster.member_of(peer) != nullptr || cluster.policy.is_stray(cluster, peer)) continue;
    if ((cluster.ledger.migration && cluster.spec.bootstrap.join) || !cluster.ledger.moving_to.empty()) continue;
    problems.push_back(
        {"ForeignMember",
         format("etcd has a member that Quorate did not add, at {}: {}remove it with "
                "etcdctl member remove {}",
                peer.peer_url, cluster.policy.traits.may_hide_members ? "have the selector match its node, or " : "",
                api::hex_id(static_cast<uint64_t>(peer.id)))});
  }
}

void add_data_problems(const PlanContext& cluster, Problems& problems) {
  if (auto why = why_space_is_short(cluster)) problems.push_back({"NoSpace", *why + about_largest_prefixes(cluster)});
  if (cluster.first_voter([&](const Member& voter) { return is_outvoted(cluster, voter); }) != nullptr) return;
  const auto is_of_corruption = [&](const api::Alarm& it) {
    return it.kind == api::Alarm::Kind::Corrupt && !cluster.is_orphaned(it);
  };
  if (hashes_differ(cluster)) {
    problems.push_back({"DataDiffers",
                        "the members hold different data, and no majority agrees: find the right one, "
                        "and create a replaceMember task for each of the others"});
  } else if (std::ranges::any_of(cluster.alarms(), is_of_corruption)) {
    problems.push_back({"CorruptAlarm",
                        "etcd has raised CORRUPT. Unless a comparison of the members finds the one at "
                        "fault, replace the member that etcdctl alarm list names, or disarm it"});
  }
}

}  // namespace

std::vector<Problem> certificate_problems_of(const PlanContext& cluster) {
  Problems problems;
  for (const api::Side side : kSides) {
    const Tls& tls = cluster.tls(side);
    const bool enabled = cluster.spec.tls.of(side).mode != api::TlsMode::Disabled;
    if (enabled && !tls.keyring().source_problem.empty()) {
      problems.push_back({"SecretUnusable", tls.keyring().source_problem});
    } else if (tls.lost() && (enabled || tls.in_use()) && !tls.has_source()) {
      problems.push_back({"CALost", format("the Secret {} is {}, and a CA is never replaced unasked: restore it, or "
                                           "create a rotateCA task",
                                           api::keyring_name(cluster.seen.metadata.name, side),
                                           tls.keyring().state == Keyring::State::Absent ? "gone" : "altered")});
    } else if (enabled && tls.usable() && tls.has_source() &&
               tls.newest().not_after - cluster.now < kAuthorityWarning) {
      problems.push_back(
          {"AboutToExpire", format("the {} side's own certificates end on {}: put new ones in its Secret",
                                   api::side_name(side), format_time(tls.newest().not_after))});
    }
  }
  return problems;
}

std::vector<Problem> problems_of(const PlanContext& cluster) {
  Problems problems;
  // Only a migration can hold up a deletion.
  if (cluster.seen.metadata.deleting && !cluster.ledger.migration) return problems;
  if (!cluster.seen.obstacle.empty()) return {{"Obstructed", cluster.seen.obstacle}};
  problems = cluster.policy.problems(cluster);
  if (cluster.policy.is_being_dismantled(cluster)) return problems;
  for (Problem& problem : certificate_problems_of(cluster)) problems.push_back(std::move(problem));
  for (Problem& problem : migration_problems(cluster)) problems.push_back(std::move(problem));
  if (const std::string& why = cluster.seen.accounts.root_problem; !why.empty())
    problems.push_back({"SecretUnusable", why});
  if (auto why = why_auth_stays_on(cluster); why && !cluster.hibernating()) problems.push_back({"AuthStaysOn", *why});
  // The passwords in a backup may have gone with the site.
  const auto& restoration = cluster.ledger.restoration;
  if (restoration && restoration->kind == api::RestorationKind::Bootstrap && !restoration->member.empty()) {
    if (auto why = why_auth_is_unknown(cluster)) problems.push_back({"AuthNotInSpec", *why});
  }
  add_change_problems(cluster, problems);
  for (Problem& problem : standby_problems(cluster)) problems.push_back(std::move(problem));
  // Its members are stopped on purpose, or are being removed by the cluster that it moves to.
  const bool is_leaving =
      cluster.ledger.bootstrapped &&
      (cluster.ledger.handover || (!cluster.ledger.moving_to.empty() && !cluster.knows_membership()));
  if (!is_leaving) add_member_problems(cluster, problems);
  if (!is_leaving && !cluster.ledger.standby_since) add_quorum_problems(cluster, problems);
  add_data_problems(cluster, problems);
  for (Problem& problem : backup_problems(cluster)) problems.push_back(std::move(problem));
  return problems;
}

std::vector<std::string> warnings_of(const PlanContext& cluster) {
  std::vector<std::string> warnings = api::advisories_for(cluster.ledger.version);
  if (const api::Version patch = patch_due(cluster); patch.known() && !cluster.ledger.patch_to.known()) {
    warnings.push_back(format("etcd is yet to be patched to {}{}", patch.text(),
                              needs_named_window(cluster) ? ", which here needs spec.maintenance.windows" : ""));
  }
  const Tls& tls = cluster.client_tls;
  if (cluster.ledger.bootstrapped && cluster.ledger.clients_use_tls != tls.wanted()) {
    warnings.push_back(format("clients are served with and without TLS {}", api::kUntilClientTlsIsFinished));
  } else if (tls.in_use() && tls.usable() && tls.held()) {
    warnings.push_back(format("the old client CA stays in use {}", api::kUntilClientTlsIsFinished));
  }
  if (cluster.ledger.bootstrapped && cluster.ledger.agent_image != cluster.seen.defaults.agent_image) {
    std::string when = needs_named_window(cluster) ? ", which here needs spec.maintenance.windows" : "";
    if (!cluster.policy.traits.changes_in_place)
      when += format("{} new {}s", when.empty() ? ", in a maintenance window or with the next" : " or",
                     cluster.policy.traits.host);
    warnings.push_back("the agents are yet to follow the operator to " + cluster.seen.defaults.agent_image + when);
  }
  for (const Member& member : cluster.members) {
    if (member.host.exclusion == Exclusion::Unreachable)
      warnings.push_back(
          format("{} is out of the client Service, since {}", member.name, describe_exclusion(member.host.exclusion)));
    if (!is_slow(cluster, member)) continue;
    const auto stays = why_slow_member_stays(cluster, member);
    warnings.push_back(format("{} is kept from leading{}, since {}. {}", member.name,
                              member.host.exclusion == Exclusion::None ? "" : " and out of the client Service",
                              cluster.ledger.slow_member->cause,
                              stays ? "It is not replaced, since " + *stays : "It is replaced if that lasts"));
  }
  if (auto why = why_auth_is_unknown(cluster)) warnings.push_back(*std::move(why));
  for (std::string& warning : standby_warnings(cluster)) warnings.push_back(std::move(warning));
  for (std::string& warning : cluster.policy.warnings(cluster)) warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace quorate::plan
