#include "plan/core/standby.h"

#include "lib/base/format.h"
#include "plan/core/backup.h"

namespace quorate::plan {

std::string following_request(const PlanContext& cluster) {
  if (!is_standby(cluster) || !cluster.spec.standby || cluster.members.empty() || cluster.is_restoring()) return "";
  const api::StoreRef& store = *cluster.spec.standby;
  return "follow-" +
         fingerprint(format("{} {} {}{}", format_time(*cluster.ledger.standby_since),
                            cluster.members.front().spec.peer_url(), store.url, secret_versions(cluster.seen, store)));
}

std::string announcing_request(const PlanContext& cluster) {
  const auto& promotion = cluster.ledger.promotion;
  if (!promotion || !promotion->unannounced_since || !cluster.spec.standby) return "";
  return "announce-" + format_time(*promotion->unannounced_since);
}

const api::JobReport* following(const PlanContext& cluster) {
  const std::string request = following_request(cluster);
  if (request.empty()) return nullptr;
  const auto& report = cluster.members.front().report;
  return report && report->job && report->job->request == request ? &*report->job : nullptr;
}

api::Job standby_job(const PlanContext& cluster, const Member& member, api::Job::Kind kind,
                     const std::string& request) {
  api::Job job{.kind = kind, .request = request, .owner = owner_name(cluster.seen)};
  job.owner_uid = cluster.seen.metadata.uid;
  job.etcd_name = member.spec.etcd_name;
  job.peer_url = member.spec.peer_url();
  job.cluster_token = request;
  if (cluster.ledger.promotion) job.handover = cluster.ledger.promotion->record;
  return job;
}

std::string describe_handover(const api::Handover& handover) {
  const api::HandoverRecord& record = handover.record;
  const std::string successor = record.successor.empty() ? "a standby" : record.successor;
  if (handover.is_move) return "it has moved to " + successor;
  if (record.kind == api::HandoverRecord::Kind::Request) return "it is handing over to " + successor;
  if (record.revision == 0) return "it has handed over to " + successor;
  if (record.kind == api::HandoverRecord::Kind::Final || handover.last_write == record.revision)
    return format("it has handed over to {} at revision {}, and left no write behind", successor, record.revision);
  if (handover.last_write < record.revision)
    return format("{} was promoted by force, and has no write after revision {}", successor, record.revision);
  return format("{} was promoted by force, and the writes of revisions {} to {} were left behind", successor,
                record.revision + 1, handover.last_write);
}

}  // namespace quorate::plan
