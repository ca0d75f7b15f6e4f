#include "plan/rules/rules.h"

// A member serves nothing while it is defragmented, so that is a disruption.
namespace quorate::plan {
namespace {

constexpr int64_t kWastePercent = 45;
constexpr int64_t kWasteWorthFreeing = 100 * api::kMebibyte;
constexpr Duration kBetweenDefragmentations = 10min;

bool is_wasteful(const PlanContext& cluster, const Member& member) {
  if (!is_serving(member) || !has_room_to_defragment(member)) return false;
  const api::Report& report = *member.report;
  if (report.last_defragmentation && cluster.now - report.last_defragmentation->finished < kBetweenDefragmentations) {
    return false;
  }
  const int64_t waste = report.db_size - report.db_size_in_use;
  return report.db_size_in_use > 0 && waste * 100 >= report.db_size * kWastePercent &&
         waste >= std::min(kWasteWorthFreeing, quota_in(cluster.target.settings.flags) / 10);
}

}  // namespace

bool was_defragmented_for(const Member& member, const std::string& request) {
  return member.report && member.report->last_defragmentation &&
         member.report->last_defragmentation->request == request;
}

std::string advice_on_room(const Cluster& cluster) {
  return cluster.policy.volume_size(cluster.spec) ? "raise spec.hosts.pods.storage.size" : "give it a larger disk";
}

bool has_room_to_defragment(const Member& member) {
  return member.report && member.report->disk_free > member.report->db_size_in_use;
}

Decision defragment(const PlanContext& cluster, const Member& member, const std::string& request,
                    const std::string& why) {
  if (!cluster.is_steady(member)) return Pass{};
  if (cluster.voters() == 2) {
    return Wait{Operation::Maintain, "QuorumAtRisk",
                format("not defragmenting {}, one of only two voters", member.name)};
  }
  if (auto first = prepare_to_disrupt(cluster, member, Operation::Maintain)) return *first;
  return Step{Operation::Maintain,
              format("defragmenting {} {}", member.name, why),
              {Run{member.name, api::Defragment{request}}},
              {},
              Notice::Event};
}

Decision defragment_on_request(const PlanContext& cluster) {
  const api::EtcdTask* task = cluster.running_task(&api::TaskSpec::defragment);
  if (task == nullptr) return Pass{};
  const Member* member = cluster.next_voter([&](const Member& voter) {
    return task->spec.defragment->covers(voter.name) && !was_defragmented_for(voter, task->metadata.uid) &&
           has_room_to_defragment(voter);
  });
  if (member == nullptr) return Pass{};
  return defragment(cluster, *member, task->metadata.uid, "for the task " + task->metadata.name);
}

Decision defragment_waste(const PlanContext& cluster) {
  const api::Maintenance& maintenance = cluster.spec.maintenance;
  // A lone member's pause is an outage, so it needs a window that the user chose.
  if (!maintenance.is_open(cluster.now) || (cluster.voters() == 1 && maintenance.windows.empty())) return Pass{};
  const Member* member = cluster.next_voter([&](const Member& voter) { return is_wasteful(cluster, voter); });
  if (member == nullptr) return Pass{};
  const api::Report& report = *member->report;
  // The same for each try, so that one which arrives late finds its work done.
  const std::string earlier = report.last_defragmentation ? report.last_defragmentation->request : "";
  return defragment(cluster, *member, "waste-" + fingerprint(earlier),
                    format("to free {}", api::approximate_size(report.db_size - report.db_size_in_use)));
}

}  // namespace quorate::plan
