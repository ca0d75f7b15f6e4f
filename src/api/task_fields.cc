#include "api/codec.h"
#include "api/definition.h"

namespace quorate::api {

constexpr auto names(Of<Side>) { return std::array{"Client", "Peer"}; }
constexpr auto names(Of<TaskState>) { return std::array{"Pending", "Running", "Succeeded", "Failed", "Rejected"}; }

void fields(Of<ReplaceMemberTask>, auto& field) {
  field("member", &ReplaceMemberTask::member, "The name of the EtcdMember.",
        Rules{.required = true, .schema = R"({"minLength":1,"maxLength":63})"});
}

void fields(Of<MemberTask>, auto& field) {
  field("member", &MemberTask::member, "The name of one EtcdMember; if omitted, each in turn, the leader last.",
        Rules{.schema = R"({"maxLength":63})"});
}

void fields(Of<RotateCaTask>, auto& field) {
  field("side", &RotateCaTask::side, "Which CA; if omitted, each that Quorate made for this cluster.");
}

void fields(Of<FinishClientTlsTask>, auto& /*field*/) {}

void fields(Of<TaskSpec>, auto& field) {
  field("cluster", &TaskSpec::cluster, "The EtcdCluster, in this namespace.",
        Rules{.required = true, .schema = R"({"maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"})"});
  field("replaceMember", &TaskSpec::replace_member,
        "Replaces a member by a new one on a new volume. If the old one is healthy, the new one votes first.");
  field("restart", &TaskSpec::restart, "Restarts etcd, without a new Pod.");
  field("defragment", &TaskSpec::defragment, "Defragments now, whatever the waste and the maintenance windows.");
  field("rotateCA", &TaskSpec::rotate_ca,
        "Replaces a CA that Quorate made, with overlap. The old client CA stays in use until finishClientTLS.");
  field("finishClientTLS", &TaskSpec::finish_client_tls,
        "Says that all clients have moved to the new scheme and CA, so that the old ones stop working.");
  field("expireAfter", &TaskSpec::expire_after, "How long the task is kept once it has finished.");
}

void fields(Of<TaskStatus>, auto& field) {
  field("state", &TaskStatus::state, "How the task stands.");
  field("message", &TaskStatus::message, "What came of it, or what it waits for.");
  field("startedAt", &TaskStatus::started_at, "When it began to run.");
  field("finishedAt", &TaskStatus::finished_at, "When it ended.");
}

EtcdTask read_task(const json::value& object) {
  EtcdTask task;
  std::vector<std::string> invalid;
  task.metadata = read_metadata(object);
  read_into(json::at(object, "/metadata/creationTimestamp"), task.created, "", invalid);
  read_into(json::at(object, "/spec"), task.spec, "spec", invalid);
  read_into(json::at(object, "/status"), task.status, "status", invalid);
  return task;
}

json::value to_json(const TaskStatus& status) { return write_value(status); }

json::object task_definition() {
  const Rules rules{
      .checks = {{"self == oldSelf", "a task cannot be changed: make a new one"},
                 {"[has(self.replaceMember), has(self.restart), has(self.defragment), has(self.rotateCA), "
                  "has(self.finishClientTLS)].exists_one(given, given)",
                  "give exactly one of replaceMember, restart, defragment, rotateCA and finishClientTLS"}}};
  return render_definition(
      {.kind = "EtcdTask",
       .short_name = "et",
       .description = "One request for work on an EtcdCluster.",
       .spec = plain::annotate(schema_of<TaskSpec>(true), "The request, which cannot be changed.", {}, rules),
       .status = plain::annotate(schema_of<TaskStatus>(false), "How it went.", {}, {}),
       .columns = {{"Cluster", "string", ".spec.cluster"},
                   {"State", "string", ".status.state"},
                   {"Message", "string", ".status.message"}}});
}

}  // namespace quorate::api
