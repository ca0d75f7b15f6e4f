#pragma once

#include <array>

#include "api/backup_fields.h"
#include "api/backup_spec.h"

namespace quorate::api {

constexpr auto names(Of<RestorationKind>) { return std::array{"Bootstrap", "Restore", "Recovery", "Promotion"}; }
constexpr auto names(Of<HandoverState>) { return std::array{"StoringLastWrite", "Fenced"}; }
constexpr auto names(Of<RestorationState>) {
  return std::array{"Saving", "Preparing", "StoppingWrites", "Fencing", "Switching", "Succeeded", "Failed"};
}

inline Check one_moment() {
  return {"!has(self.toRevision) || !has(self.toTime)", "give toRevision or toTime, not both"};
}

inline Check in_a_bucket() { return {"!self.url.startsWith('pvc:')", "url must name a bucket, and not a claim"}; }

void fields(Of<Nothing>, auto& /*field*/) {}

void fields(Of<SecretRef>, auto& field) {
  field("name", &SecretRef::name, "A Secret in the cluster's namespace.",
        Rules{.required = true, .schema = R"({"maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"})"});
}

void fields(Of<Encryption>, auto& field) {
  field("secretRef", &Encryption::secret_ref,
        "Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.",
        Rules{.required = true});
}

void fields(Of<StoreRef>, auto& field) {
  field("url", &StoreRef::url, "Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.",
        Rules{.required = true,
              .checks = {{"self.matches('^(s3|gs|azblob|swift|pvc)://[^/]+(/.*)?$')",
                          "must be s3://, gs://, azblob://, swift:// or pvc://, then a bucket or claim, then a prefix"},
                         {"!self.matches('/[.][.](/|$)')", "must not have .. in its path"}},
              .schema = R"({"maxLength":900})"});
  field("secretRef", &StoreRef::secret_ref, "The store's credentials; if omitted, the Pod's own cloud identity.");
  field("encryption", &StoreRef::encryption, "The keys with which objects are encrypted before they leave the Pod.");
}

void fields(Of<Backup>, auto& field) {
  fields(Of<StoreRef>{}, field);
  field("fullSchedule", &Backup::full_schedule, "When full snapshots are taken, as a cron line in UTC.",
        Rules{.schema = R"({"minLength":1,"maxLength":200})"});
  field("deltaPeriod", &Backup::delta_period, "How long a change may wait for upload.");
  field("retention", &Backup::retention, "How far back a restore can go.");
  field("keep", &Backup::keep, "Full snapshots that stay beyond retention. Only their own moments can be restored.");
  field("verifySchedule", &Backup::verify_schedule,
        "When a real etcd is started from the backup, as a cron line in UTC, or off.");
  field("takeOverFrom", &Backup::take_over_from,
        "The EtcdCluster that the store belongs to, as NAMESPACE/NAME. This one takes its place there once it has "
        "stopped writing, and if it is new, starts from its data.",
        Rules{.schema = R"({"maxLength":130,"pattern":"^[-a-z0-9]+/[-a-z0-9]+$"})"});
  field("abandonHistory", &Backup::abandon_history,
        "The ID of the store's newest history, in quotes, as `quorate backups list` shows it. A new cluster then does "
        "not start from it, and retention removes it in time.",
        Rules{.schema = R"({"pattern":"^[0-9a-f]{1,16}$"})"});
  field("mirror", &Backup::mirror,
        "A second store, which is written to apart from the first. Without its own encryption, it has the backup's.",
        Rules{.checks = {in_a_bucket()}});
}

void fields(Of<RestorePoint>, auto& field) {
  fields(Of<Moment>{}, field);
  field("keepRevision", &RestorePoint::keep_revision,
        "Goes on from the restored revision, rather than far past any that clients have seen. Clients that cache, "
        "such as Kubernetes, then miss changes.");
}

void fields(Of<FromBackup>, auto& field) {
  fields(Of<StoreRef>{}, field);
  fields(Of<RestorePoint>{}, field);
}

void fields(Of<Join>, auto& field) {
  field("endpoints", &Join::endpoints, "Client URLs of the source's members, such as http://etcd-0.etcd.prod.svc:2379.",
        Rules{.required = true,
              .schema = R"({"minItems":1,"maxItems":15,)"
                        R"("items":{"type":"string","maxLength":300,"pattern":"^https?://[^/]+:[0-9]+/?$"}})"});
  field("tlsSecretRef", &Join::tls_secret_ref,
        "For https: ca.crt, and tls.crt and tls.key if the source asks for them.");
  field("authSecretRef", &Join::auth_secret_ref, "For a source with auth on: `password`, and `username` if not root.");
  field("movesCluster", &Join::moves_cluster,
        "The source is an EtcdCluster whose CAs have been copied for this one, as `quorate migrate` does.");
}

void fields(Of<Bootstrap>, auto& field) {
  field("empty", &Bootstrap::empty, "Starts empty, even if backup.url holds a backup of etcd-druid's.");
  field("fromBackup", &Bootstrap::from_backup,
        "Restores Quorate's backups, etcd-druid's, or one file of `etcdctl snapshot save`.",
        Rules{.checks = {one_moment()}});
  field("join", &Bootstrap::join,
        "Joins a running etcd, whose members stay until an EtcdTask retireSource. Until then, deleting this object or "
        "scaling it to 0 takes Quorate's members out again.");
}

void fields(Of<Verification>, auto& field) {
  field("revision", &Verification::revision, "The revision that was restored.");
  field("time", &Verification::time, "When the verification ended.");
  field("took", &Verification::took, "From its start until etcd served.");
}

void fields(Of<RestorableWindow>, auto& field) {
  field("from", &RestorableWindow::from, "The oldest moment.");
  field("to", &RestorableWindow::to, "The last change that is stored.");
}

void fields(Of<MirrorStatus>, auto& field) {
  field("url", &MirrorStatus::url, "The store that this tells of.");
  field("restorable", &MirrorStatus::restorable, "What a restore can reach there.");
  field("lagRevisions", &MirrorStatus::lag_revisions, "How many of the cluster's revisions it lacked.");
}

void fields(Of<StandbyStatus>, auto& field) {
  field("source", &StandbyStatus::source, "The EtcdCluster that is followed, as NAMESPACE/NAME at its own site.");
  field("revision", &StandbyStatus::revision, "The source's last revision that the standby has.");
  field("time", &StandbyStatus::time, "The standby has every write up to then, by the source's clock.");
  field("lagRevisions", &StandbyStatus::lag_revisions, "How many later revisions the source has told of.",
        Rules{.required = true});
  field("lagSeconds", &StandbyStatus::lag_seconds, "How long ago that time was.", Rules{.required = true});
  field("updatedAt", &StandbyStatus::updated_at, "When these were last written: at most twice a minute.");
}

void fields(Of<Handover>, auto& field) {
  field("state", &Handover::state, "How it stands.");
  field("record", &Handover::record, "What the store says, or is to say.");
  field("throughMirror", &Handover::through_mirror, "The standby follows the mirror.");
  field("isMove", &Handover::is_move, "The members have left etcd's membership to those of another EtcdCluster.");
  field("lastWrite", &Handover::last_write, "This cluster's last revision.");
  field("since", &Handover::since, "When it entered this state.");
}

void fields(Of<Promotion>, auto& field) {
  field("epoch", &Promotion::epoch, "The epoch that it began.");
  field("record", &Promotion::record, "What the source's store says of it.");
  field("unannouncedSince", &Promotion::unannounced_since, "While that store has not been told: the last attempt.");
}

void fields(Of<BackupStatus>, auto& field) {
  field("url", &BackupStatus::url, "The store that this tells of.");
  field("epoch", &BackupStatus::epoch, "The epoch that this tells of.");
  field("lastFull", &BackupStatus::last_full, "The last full snapshot.");
  field("lastDelta", &BackupStatus::last_delta, "The end of the last delta.");
  field("restorable", &BackupStatus::restorable, "What a restore can reach.");
  field("earlierEpochs", &BackupStatus::earlier_epochs, "What it can reach of up to ten earlier epochs, oldest first.");
  field("warning", &BackupStatus::warning, "What is worth knowing, such as a gap in the window.");
  field("updatedAt", &BackupStatus::updated_at, "When the fields above were last written: at most every five minutes.");
  field("lastVerified", &BackupStatus::last_verified, "The last time that a real etcd started from the backup.");
  field("verificationFailure", &BackupStatus::verification_failure, "Why the last verification failed, if it did.");
  field("mirror", &BackupStatus::mirror, "What the second store holds.");
}

void fields(Of<Restoration>, auto& field) {
  field("kind", &Restoration::kind, "Why it was begun.");
  field("state", &Restoration::state, "How it stands. Before Switching, it can fail and leave what was there.");
  field("request", &Restoration::request, "Marks its work on the members. For a task, that task's UID.");
  field("task", &Restoration::task, "The EtcdTask that asked for it, if one did.");
  field("generation", &Restoration::generation, "The generation when it began.");
  field("since", &Restoration::since, "When it entered this state.");
  field("member", &Restoration::member, "The new epoch's first member.");
  field("volumeID", &Restoration::volume_id, "The volume on which that member's data was prepared.");
  field("revision", &Restoration::revision, "The revision of the source that was reached.");
  field("savedRevision", &Restoration::saved_revision, "The revision of the snapshot that was taken first.");
  field("lastWrite", &Restoration::last_write, "The last write of the epoch that a restore ends, once that is stored.");
  field("followsBootstrap", &Restoration::follows_bootstrap, "It reads bootstrap.fromBackup, and not backup.url.");
  field("forced", &Restoration::forced, "A promotion that does not ask the source.");
  field("code", &Restoration::code, "Why it failed, as one stable word.");
  field("message", &Restoration::message, "What was taken and what may have been lost, or why it failed.");
}

}  // namespace quorate::api
