#include "plan/core/backup.h"
#include "plan/rules/rules.h"

// Clearing NOSPACE, and alarms that have outlived their cause.
namespace quorate::plan {
namespace {

constexpr Duration kBetweenAttempts = 30s;
constexpr Duration kPatienceWithCapture = 15s;

int64_t running_quota(const Member& member) {
  return member.report->running ? quota_in(member.report->running->flags) : 0;
}

bool is_too_large(const Member& member) {
  return member.report && !fits(member.report->db_size, running_quota(member));
}

const api::Alarm* no_space_alarm(const PlanContext& cluster) {
  const auto found = std::ranges::find(cluster.alarms(), api::Alarm::Kind::NoSpace, &api::Alarm::kind);
  return found == cluster.alarms().end() ? nullptr : &*found;
}

bool a_raised_quota_will_do(const PlanContext& cluster) {
  const int64_t quota = quota_in(cluster.target.settings.flags);
  return cluster.first_voter([&](const Member& it) { return it.report && !fits(it.report->db_size, quota); }) ==
         nullptr;
}

std::string request_for(const api::Reclaim& attempt) { return format("nospace-{}", format_time(attempt.at)); }

const Member* next_to_defragment(const PlanContext& cluster, const api::Reclaim& attempt) {
  return cluster.next_voter([&](const Member& member) {
    return is_too_large(member) && !was_defragmented_for(member, request_for(attempt)) &&
           has_room_to_defragment(member);
  });
}

bool keeps_all_history(const PlanContext& cluster) { return cluster.spec.etcd.auto_compaction.text == "off"; }

// Compacting what capture has yet to store would leave a gap in the backup.
int64_t last_to_compact(const PlanContext& cluster) {
  if (keeps_all_history(cluster)) return 0;
  const int64_t revision = cluster.reference_member()->report->revision;
  const api::CaptureReport* capture = cluster.spec.backup ? capture_of(cluster) : nullptr;
  if (capture != nullptr && capture->newest) return std::min(revision, capture->newest->revision);
  const std::optional<api::BackupStatus>& shown = cluster.seen.status.backup;
  return shown && shown->restorable && shown->epoch == cluster.ledger.epoch
             ? std::min(revision, shown->restorable->to.revision)
             : revision;
}

bool is_capture_about_to_catch_up(const PlanContext& cluster) {
  const api::CaptureReport* capture = capture_of(cluster);
  const api::Condition* writable = cluster.seen.status.condition("Writable");
  return !keeps_all_history(cluster) && last_to_compact(cluster) < cluster.reference_member()->report->revision &&
         (capture == nullptr || !capture->delta_problem) && writable != nullptr &&
         (writable->status == api::Truth::True || cluster.now - writable->last_transition_time < kPatienceWithCapture);
}

Step disarm(const PlanContext& cluster, const api::Alarm& alarm, const std::string& description) {
  return {
      Operation::Repair, description, {Run{cluster.reference_member()->name, api::Disarm{alarm}}}, {}, Notice::Event};
}

}  // namespace

Decision disarm_stale_alarms(const PlanContext& cluster) {
  // A restore stops writes with such an alarm.
  if (cluster.is_restoring()) return Pass{};
  for (const api::Alarm& alarm : cluster.alarms()) {
    if (cluster.is_orphaned(alarm) && alarm.member != api::MemberId{api::kHandoverAlarm})
      return disarm(cluster, alarm, "disarming an alarm whose member is not in the cluster");
  }
  return Pass{};
}

Decision reclaim_space(const PlanContext& cluster) {
  const api::Alarm* alarm = no_space_alarm(cluster);
  // A source's history and databases are not Quorate's to shrink.
  if (alarm == nullptr || cluster.ledger.migration) return Pass{};
  // The roll, or a replacement, may be what a member that is down needs.
  if (cluster.first_voter([&](const Member& voter) { return !is_serving(voter); }) != nullptr) return Pass{};
  if (cluster.first_voter(is_too_large) == nullptr) {
    return disarm(cluster, *alarm, "disarming NOSPACE, since every database is below its quota");
  }
  if (a_raised_quota_will_do(cluster) || cluster.voters() == 2) return Pass{};

  const std::optional<api::Reclaim>& attempt = cluster.ledger.reclaim;
  if (attempt) {
    Batch batch;
    for (const Member& member : cluster.members) {
      if (cluster.is_voter(member) && member.report->compacted_revision < attempt->compacts_to) {
        batch.add(member.name, Run{member.name, api::Compact{attempt->compacts_to}});
      }
    }
    Decision compaction = batch.step(Operation::Repair, "to clear NOSPACE, compacting the history on", Notice::Event);
    if (std::holds_alternative<Step>(compaction)) return compaction;
    if (const Member* member = next_to_defragment(cluster, *attempt)) {
      return defragment(cluster, *member, request_for(*attempt), "to clear NOSPACE");
    }
  }
  // Another attempt can help only after keys have been deleted, stored or compacted.
  const api::Reclaim next{cluster.reference_member()->report->revision, cluster.now, last_to_compact(cluster)};
  if (attempt) {
    const bool has_moved = next.revision > attempt->revision || next.compacts_to > attempt->compacts_to;
    const auto would_fit = [](const Member& it) {
      return is_too_large(it) && has_room_to_defragment(it) && fits(it.report->db_size_in_use, running_quota(it));
    };
    if (cluster.now - attempt->at < kBetweenAttempts || (!has_moved && cluster.first_voter(would_fit) == nullptr))
      return Pass{};
  } else if (is_capture_about_to_catch_up(cluster)) {
    return Wait{Operation::Repair, "WaitingForBackup",
                "etcd has raised NOSPACE: waiting for the backup to have the history that is to be compacted"};
  }
  api::Ledger ledger = cluster.ledger;
  ledger.reclaim = next;
  return Step{Operation::Repair, "etcd has raised NOSPACE: reclaiming space", {}, ledger, Notice::Warning};
}

std::string measuring_request(const PlanContext& cluster) {
  const auto& attempt = cluster.ledger.reclaim;
  return attempt && no_space_alarm(cluster) != nullptr ? "largest-" + request_for(*attempt) : "";
}

// It reads every value, so it waits until a person has to decide what goes.
Decision measure_full_database(const PlanContext& cluster) {
  const auto has_job = [](const Member& it) { return it.report && it.report->job; };
  if (cluster.is_restoring() || !why_space_is_short(cluster) || cluster.first_member(has_job) != nullptr) return Pass{};
  const Member* member =
      cluster.next_voter([&](const Member& it) { return cluster.is_steady(it) && it.report->protocol >= 1; });
  if (member == nullptr) return Pass{};
  const api::Job job{.kind = api::Job::Kind::Measure, .request = measuring_request(cluster)};
  return Step{Operation::Repair,
              "looking for the largest prefixes on " + member->name,
              {Instruct{member->name, api::StartJob{job}}},
              {},
              Notice::Quiet};
}

std::string about_largest_prefixes(const PlanContext& cluster) {
  for (const Member& member : cluster.members) {
    const api::JobReport* job = job_of(member, measuring_request(cluster));
    if (job != nullptr && job->state == api::JobReport::State::Succeeded)
      return format(". The largest prefixes: {}. `quorate top` shows more", job->message);
  }
  return "";
}

std::optional<std::string> why_space_is_short(const PlanContext& cluster) {
  const std::optional<api::Reclaim>& attempt = cluster.ledger.reclaim;
  if (no_space_alarm(cluster) == nullptr || !attempt || a_raised_quota_will_do(cluster)) return std::nullopt;
  const Member* member = cluster.first_voter(is_too_large);
  if (member == nullptr || next_to_defragment(cluster, *attempt) != nullptr) return std::nullopt;
  const api::Report& report = *member->report;
  if (!was_defragmented_for(*member, request_for(*attempt))) {
    return format("etcd has raised NOSPACE, and the volume of {} has {} free where defragmenting needs {}: {}",
                  member->name, api::approximate_size(report.disk_free), api::approximate_size(report.db_size_in_use),
                  advice_on_room(cluster));
  }
  const std::string state =
      format("{} still holds {} of a quota of {}", member->name, api::approximate_size(report.db_size),
             api::approximate_size(running_quota(*member)));
  if (keeps_all_history(cluster)) {
    return format(
        "etcd has raised NOSPACE, and {}. spec.etcd.autoCompaction is off, so no history is removed: run etcdctl "
        "compact, or raise spec.etcd.quota",
        state);
  }
  if (attempt->compacts_to < attempt->revision) {
    return format(
        "etcd has raised NOSPACE, and {}. The history after revision {} is kept until the backup has it: repair the "
        "backup, or "
        "raise spec.etcd.quota",
        state, attempt->compacts_to);
  }
  return format(
      "etcd has raised NOSPACE, and after compacting and defragmenting {}: delete keys, or raise spec.etcd.quota",
      state);
}

}  // namespace quorate::plan
