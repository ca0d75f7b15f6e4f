#include "plan/core/quota.h"

#include <algorithm>
#include <charconv>

#include "lib/base/format.h"
#include "plan/core/member.h"
#include "plan/core/settings.h"

namespace quorate::plan {
namespace {

int64_t largest_database(const Observation& seen) {
  int64_t largest = 0;
  for (const Member& member : seen.members) {
    const bool tells = member.report && member.report->db_size > 0;
    if (!is_retired(member)) largest = std::max(largest, tells ? member.report->db_size : member.status.db_size);
  }
  return largest;
}

}  // namespace

// Until the cluster has been healthy, only its members tell.
int64_t earlier_quota(const Observation& seen) {
  if (const auto& good = seen.status.last_known_good) return good->spec.quota().bytes;
  int64_t highest = 0;
  for (const Member& member : seen.members) highest = std::max(highest, quota_in(member.spec.settings.flags));
  return highest;
}

bool would_stop_writes(const Observation& seen, api::Quantity quota) {
  return quota.bytes < earlier_quota(seen) && !fits(largest_database(seen), quota.bytes);
}

int64_t smallest_disk(const Observation& seen) {
  int64_t smallest = 0;
  for (const Member& member : seen.members) {
    if (is_retired(member) || !member.report || member.report->disk_free == 0) continue;
    const int64_t room = member.report->disk_free + std::max(member.report->db_size, member.status.db_size);
    smallest = smallest == 0 ? room : std::min(smallest, room);
  }
  return smallest;
}

api::Quantity quota_of(const Observation& seen) {
  const api::Quantity quota = seen.spec.quota(seen.status.disk_size);
  if (seen.spec.etcd.quota) return quota;
  const auto& good = seen.status.last_known_good;
  // A rendered or kubeadm's lone member is not restarted for a default.
  if (!good && seen.status.bootstrapped && seen.spec.replicas == 1 && policy_for(seen.spec).traits.holds_api_server &&
      earlier_quota(seen) > 0)
    return {earlier_quota(seen)};
  // A larger volume alone is no reason to restart a lone member, until it needs the room.
  if (good && quota.bytes > earlier_quota(seen) && seen.spec.replicas == 1) {
    api::ClusterSpec as_before = seen.spec;
    as_before.etcd.quota = good->spec.quota();
    const bool changes_nothing_else = settings_of(as_before, seen.status) == settings_of(good->spec, seen.status);
    const bool has_moved = std::ranges::any_of(
        seen.members, [&](const Member& it) { return quota_in(it.spec.settings.flags) == quota.bytes; });
    return changes_nothing_else && !has_moved && fits(largest_database(seen), earlier_quota(seen)) ? good->spec.quota()
                                                                                                   : quota;
  }
  const bool is_at_rest =
      good && good->generation == seen.metadata.generation && good->agent_image == seen.status.agent_image;
  return is_at_rest || would_stop_writes(seen, quota) ? api::Quantity{earlier_quota(seen)} : quota;
}

int64_t quota_meanwhile(const Observation& seen) {
  api::ClusterSpec without = seen.spec;
  without.etcd.quota.reset();
  const api::Quantity usual = without.quota(seen.status.disk_size);
  return would_stop_writes(seen, quota_of(seen)) || would_stop_writes(seen, usual) ? earlier_quota(seen) : usual.bytes;
}

int64_t quota_in(const std::map<std::string, std::string>& flags) {
  int64_t quota = 0;
  if (const auto flag = flags.find(kQuotaFlag); flag != flags.end()) {
    std::from_chars(flag->second.data(), flag->second.data() + flag->second.size(), quota);
  }
  return quota;
}

std::optional<Problem> refuse_quota(const Observation& seen) {
  const api::ClusterSpec& spec = seen.spec;
  const std::optional<api::Quantity> size = policy_for(spec).volume_size(spec);
  if (!spec.etcd.quota) return std::nullopt;
  const std::string quota = api::format_quantity(*spec.etcd.quota);
  // The rest is for etcd's log.
  if (size && spec.etcd.quota->bytes > size->bytes / 5 * 4) {
    return Problem{"QuotaRefused", format("spec.etcd.quota is {}, so volumes of {} would be full before etcd raised "
                                          "NOSPACE: lower it or leave it out, or raise spec.hosts.pods.storage.size",
                                          quota, api::format_quantity(*size))};
  }
  // Others write to that disk too, so a quota that is already in use is not judged again.
  if (const int64_t room = smallest_disk(seen);
      !size && room > 0 && spec.etcd.quota->bytes > room / 5 * 4 &&
      (!seen.status.bootstrapped || spec.etcd.quota->bytes > earlier_quota(seen))) {
    return Problem{"QuotaRefused",
                   format("spec.etcd.quota is {}, and a member's disk has room for {}, so it would be full "
                          "before etcd raised NOSPACE: lower it or leave it out, or make room",
                          quota, api::approximate_size(room))};
  }
  if (!would_stop_writes(seen, *spec.etcd.quota)) return std::nullopt;
  return Problem{"QuotaRefused", format("spec.etcd.quota is not lowered to {}, since the database has {} and writes "
                                        "would stop: raise it, or first delete keys, compact and defragment",
                                        quota, api::approximate_size(largest_database(seen)))};
}

}  // namespace quorate::plan
