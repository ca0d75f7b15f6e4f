#include "api/backup_spec_fields.h"
#include "api/codec.h"
#include "api/condition_fields.h"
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

namespace {

constexpr const char* kAssumeDead =
    "Members that do not answer, and that you have made sure will never serve again. If they do, clients that reach "
    "them directly see a second cluster.";
constexpr const char* kMemberList = R"({"maxItems":50,"items":{"type":"string","maxLength":63}})";
// To kstatus, an object with no status is healthy.
constexpr const char* kNotTakenUp =
    R"({"default":{"conditions":[{"type":"Reconciling","status":"True","reason":"Pending",)"
    R"("message":"the operator has not taken it up yet"}]}})";

}  // namespace

void fields(Of<RestoreTask>, auto& field) {
  fields(Of<RestorePoint>{}, field);
  field("prefix", &RestoreTask::prefix,
        "Makes only the keys under this prefix what they were, by writing to the live cluster, which goes on serving.",
        Rules{.schema = R"({"minLength":1,"maxLength":4096})"});
  field("from", &RestoreTask::from, "The backup to restore; if omitted, the cluster's own.");
  field("assumeDead", &RestoreTask::assume_dead, kAssumeDead, Rules{.schema = kMemberList});
}

void fields(Of<RestoreKeysTask>, auto& field) {
  fields(Of<Moment>{}, field);
  fields(Of<KeySelection>{}, field);
  field("from", &RestoreKeysTask::from, "The backup to take them from; if omitted, the cluster's own.");
}

void fields(Of<RecoverTask>, auto& field) {
  field("assumeDead", &RecoverTask::assume_dead, kAssumeDead, Rules{.schema = kMemberList});
  field("dryRun", &RecoverTask::dry_run, "Only says what would be done.");
}

void fields(Of<CopyTask>, auto& field) {
  field("to", &CopyTask::to, "The other store. Objects stay encrypted as they are.",
        Rules{.required = true, .checks = {{"!has(self.encryption)", "a copy keeps its objects' encryption"}}});
  field("waitForHandover", &CopyTask::wait_for_handover,
        "Waits up to this long for the backup to have the cluster's last write, and then copies either way.");
}

void fields(Of<PromoteTask>, auto& field) {
  field("force", &PromoteTask::force,
        "Does not ask the source, which must be silent. Writes that the standby lacks are lost.");
}

void fields(Of<MoveOutTask>, auto& field) {
  field("to", &MoveOutTask::to, "The EtcdCluster that joins, as NAMESPACE/NAME at its own site.",
        Rules{.required = true, .schema = R"({"maxLength":130,"pattern":"^[-a-z0-9]+/[-a-z0-9]+$"})"});
}

void fields(Of<RotateUserTask>, auto& field) {
  field("user", &RotateUserTask::user, "The name of the EtcdUser.",
        Rules{.required = true, .schema = R"({"minLength":1,"maxLength":63})"});
}

void fields(Of<MoveLeaderTask>, auto& field) {
  field("to", &MoveLeaderTask::to, "The name of the EtcdMember that is to lead.",
        Rules{.required = true, .schema = R"({"minLength":1,"maxLength":63})"});
}

void fields(Of<TaskSpec>, auto& field) {
  field("cluster", &TaskSpec::cluster, "The EtcdCluster, in this namespace.",
        Rules{.required = true, .schema = R"({"maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"})"});
  field("epoch", &TaskSpec::epoch,
        "The cluster's status.epoch that the task is meant for, so that it does nothing when it is applied again.",
        Rules{.schema = R"({"minimum":1})"});
  field("replaceMember", &TaskSpec::replace_member,
        "Replaces a member by a new one on a new volume. If the old one is healthy, the new one votes first.");
  field("restart", &TaskSpec::restart, "Restarts etcd, without a new Pod.");
  field("defragment", &TaskSpec::defragment, "Defragments now, whatever the waste and the maintenance windows.");
  field("moveLeader", &TaskSpec::move_leader, "Makes another member etcd's leader, with no election timeout.");
  field("rotateCA", &TaskSpec::rotate_ca,
        "Replaces a CA that Quorate made, with overlap. The old client CA stays in use until finishClientTLS.");
  field("finishClientTLS", &TaskSpec::finish_client_tls,
        "Says that all clients have moved to the new scheme and CA, so that the old ones stop working.");
  field(
      "finishBootstrap", &TaskSpec::finish_bootstrap,
      "Says that nothing needs the first member's temporary machine any more. It leaves once the nodes' members vote.");
  field(
      "retireSource", &TaskSpec::retire_source,
      "Ends a migration: takes over the Services that clientService.aliases names, and removes the source's members.");
  field("snapshot", &TaskSpec::snapshot, "Takes a full snapshot now.");
  field(
      "restore", &TaskSpec::restore,
      "Takes a snapshot, and then replaces the cluster's data by a backup's, in a new epoch.",
      Rules{.checks = {one_moment(),
                       {"!has(self.prefix) || !(has(self.assumeDead) || (has(self.keepRevision) && self.keepRevision))",
                        "a restore of a prefix takes neither assumeDead nor keepRevision"}}});
  field("restoreKeys", &TaskSpec::restore_keys,
        "Makes some keys what they were, by writing to the live cluster, which goes on serving.",
        Rules{.checks = {one_moment(),
                         {"(has(self.prefixes) && size(self.prefixes) > 0) || (has(self.keys) && size(self.keys) > 0)",
                          "give prefixes or keys"}}});
  field("recoverQuorum", &TaskSpec::recover_quorum,
        "Fences the members of a cluster without quorum, and begins a new epoch from the freshest survivor or backup.");
  field("verifyBackup", &TaskSpec::verify_backup, "Starts a real etcd from the backup, in a Pod of its own.");
  field("compactBackups", &TaskSpec::compact_backups,
        "Merges the newest chain into a full snapshot, in a Pod of its own and with no load on etcd.");
  field("copyBackups", &TaskSpec::copy_backups, "Copies to another store what that one lacks.");
  field("rotateUser", &TaskSpec::rotate_user,
        "Gives a user a new password and certificate. The old ones stop working at once.");
  field("promote", &TaskSpec::promote, "Makes a standby the primary, once its source has handed over.");
  field("handOver", &TaskSpec::hand_over,
        "Stops writes for good, stores a last snapshot, and fences the members. Any one standby may then be promoted.");
  field("moveOut", &TaskSpec::move_out,
        "Lets the members of another EtcdCluster join, and take the place of this one's. `quorate migrate` makes it.");
  field("expireAfter", &TaskSpec::expire_after,
        "How long the task is kept once it has finished. If omitted, it stays; with metadata.generateName, for 1h.");
}

void fields(Of<TaskStatus>, auto& field) {
  field("state", &TaskStatus::state, "How the task stands.");
  field("message", &TaskStatus::message, "What came of it, or what it waits for.");
  field("startedAt", &TaskStatus::started_at, "When it began to run.");
  field("finishedAt", &TaskStatus::finished_at, "When it ended.");
  field("revision", &TaskStatus::revision, "The revision that was stored, restored or verified.");
  field("took", &TaskStatus::took, "How long the work on the backup took.");
  field("reason", &TaskStatus::reason, "Why work on the backup failed, in one word such as OutsideWindow.");
  field("keys", &TaskStatus::keys, "What a restore of keys did, or would do. Only restoreKeys names them.");
}

// As it is written. The condition follows from the state, so it is never read back.
struct ShownTaskStatus : TaskStatus {
  std::vector<Condition> conditions;
};

void fields(Of<ShownTaskStatus>, auto& field) {
  fields(Of<TaskStatus>{}, field);
  field("conditions", &ShownTaskStatus::conditions,
        "One condition, which is true: Reconciling, then Ready if it succeeds and else Stalled.",
        Rules{.schema = kConditionList});
}

EtcdTask read_task(const json::value& object) {
  EtcdTask task;
  std::vector<std::string> invalid;
  task.metadata = read_metadata(object);
  task.has_generated_name = !json::text(object, "/metadata/generateName").empty();
  read_into(json::at(object, "/metadata/creationTimestamp"), task.created, "", invalid);
  read_into(json::at(object, "/spec"), task.spec, "spec", invalid);
  read_into(json::at(object, "/status"), task.status, "status", invalid);
  if (const auto keys = std::exchange(task.spec.restore_keys, std::nullopt)) {
    const Moment& moment = *keys;
    const KeySelection& selection = *keys;
    task.spec.restore = RestoreTask{{moment}, "", keys->from, {}, selection};
  }
  return task;
}

std::string RestoreTask::identity() const {
  return json::canonical(write_value(*this)) + (selection ? json::canonical(write_value(*selection)) : "");
}

json::value to_json(const TaskStatus& status) {
  const char* ending = status.state == TaskState::Succeeded ? "Ready" : kStalled;
  const Condition condition{.type = status.finished() ? ending : kReconciling,
                            .status = Truth::True,
                            .reason = json::text(write_value(status.state), ""),
                            .message = status.message,
                            .last_transition_time = status.finished_at.value_or(status.started_at.value_or(Time{}))};
  return write_value(ShownTaskStatus{status, {condition}});
}

json::object task_definition() {
  const Rules rules{
      .checks = {
          {"self == oldSelf", "a task cannot be changed: make a new one"},
          {"[has(self.replaceMember), has(self.restart), has(self.defragment), has(self.rotateCA), "
           "has(self.finishClientTLS), has(self.snapshot), has(self.restore), has(self.restoreKeys), "
           "has(self.recoverQuorum), "
           "has(self.verifyBackup), has(self.compactBackups), has(self.copyBackups), "
           "has(self.finishBootstrap), has(self.retireSource), has(self.rotateUser), has(self.promote), "
           "has(self.handOver), has(self.moveOut), has(self.moveLeader)].exists_one(given, given)",
           "give exactly one of replaceMember, restart, defragment, rotateCA, finishClientTLS, snapshot, restore, "
           "restoreKeys, recoverQuorum, verifyBackup, compactBackups, copyBackups, finishBootstrap, retireSource, "
           "rotateUser, promote, handOver, moveOut and moveLeader"},
          {"has(self.epoch) || !(has(self.promote) || has(self.handOver) || has(self.moveOut))",
           "promote, handOver and moveOut need epoch: give the cluster's status.epoch"},
          {"has(self.epoch) || !(has(self.restore) || has(self.restoreKeys) || has(self.recoverQuorum))",
           "restoreKeys, restore and recoverQuorum need epoch: give the cluster's status.epoch"}}};
  return render_definition(
      {.kind = "EtcdTask",
       .short_name = "et",
       .description = "One request for work on an EtcdCluster.",
       .spec = plain::annotate(schema_of<TaskSpec>(true), "The request, which cannot be changed.", {}, rules),
       .status = plain::annotate(schema_of<ShownTaskStatus>(false), "How it went.", {}, {.schema = kNotTakenUp}),
       .columns = {{"Cluster", "string", ".spec.cluster"},
                   {"State", "string", ".status.state"},
                   {"Message", "string", ".status.message"}}});
}

}  // namespace quorate::api
