#include "api/cluster_spec_fields.h"
#include "api/codec.h"
#include "api/condition_fields.h"
#include "api/definition.h"
#include "lib/base/format.h"

namespace quorate::api {

constexpr auto names(Of<MigrationState>) { return std::array{"Joined", "Retiring", "Left"}; }
constexpr auto names(Of<OperationState>) { return std::array{"Processing", "Succeeded", "Error"}; }
constexpr auto names(Of<OperationType>) {
  return std::array{"Create",   "Reconcile", "Scale",  "Update",  "Repair",
                    "Maintain", "Hibernate", "Delete", "Restore", "Recover"};
}

void fields(Of<LastKnownGood>, auto& field) {
  field("generation", &LastKnownGood::generation, "The generation that had this spec.");
  field("spec", &LastKnownGood::spec, "The spec, with its defaults.", Rules{.schemaless = true});
  field("agentImage", &LastKnownGood::agent_image, "The agent that ran it.");
}

void fields(Of<Rejection>, auto& field) {
  field("change", &Rejection::change, "Identifies what was tried.");
  field("member", &Rejection::member, "The member that it broke.");
  field("complaint", &Rejection::last_error, "What etcd or Kubernetes said.");
  field("retryAt", &Rejection::retry_at, "When it is tried again, if the cause may pass.");
}

void fields(Of<FailedJoin>, auto& field) {
  field("count", &FailedJoin::count, "How many new members have failed in a row.");
  field("generation", &FailedJoin::generation, "The generation at the time; a newer one is tried at once.");
  field("member", &FailedJoin::member, "The last of them.");
  field("cause", &FailedJoin::cause, "Why it failed.");
  field("at", &FailedJoin::at, "When it was given up.");
}

void fields(Of<Reclaim>, auto& field) {
  field("revision", &Reclaim::revision, "etcd's revision when the attempt began.");
  field("compactsTo", &Reclaim::compacts_to, "The revision up to which history is compacted.");
  field("at", &Reclaim::at, "When the attempt began.");
}

void fields(Of<Rebalance>, auto& field) {
  field("attempts", &Rebalance::attempts, "How many there have been with no gain.");
  field("crowding", &Rebalance::crowding,
        "At the last attempt: 1000 for each pair of members on one node, and 1 for each in one zone.");
  field("at", &Rebalance::at, "When the last began.");
}

void fields(Of<SlowMember>, auto& field) {
  field("name", &SlowMember::name, "The name of the EtcdMember.");
  field("cause", &SlowMember::cause, "What was measured when it was first found slow.");
  field("since", &SlowMember::since, "When that was.");
  field("recoveredAt", &SlowMember::recovered_at, "Since when it has kept up again.");
}

void fields(Of<Migration>, auto& field) {
  field("state", &Migration::state,
        "Joined: it can be reversed. Retiring: the source's members are being removed. Left: it has been reversed.");
  field("since", &Migration::since, "When that began.");
}

void fields(Of<MemberRef>, auto& field) { field("name", &MemberRef::name, "The name of an EtcdMember."); }

void fields(Of<LastOperation>, auto& field) {
  field("type", &LastOperation::type, "The kind of work.");
  field("state", &LastOperation::state, "How it stands.");
  field("description", &LastOperation::description, "The step or the wait.");
  field("runID", &LastOperation::run_id, "Marks the operator's log lines for this work.");
  field("lastUpdateTime", &LastOperation::last_update_time, "When any of this last changed.");
}

void fields(Of<LastError>, auto& field) {
  field("code", &LastError::code, "A stable name for the kind of error.");
  field("description", &LastError::description, "What was tried, and the cause.");
  field("observedAt", &LastError::observed_at, "When it was first seen.");
}

void fields(Of<ClusterStatus>, auto& field) {
  field("observedGeneration", &ClusterStatus::observed_generation, "The generation that this status describes.");
  field("conditions", &ClusterStatus::conditions,
        "Ready, QuorumReached, Writable, AllMembersAlive, FaultTolerant, DataVolumesReady, CertificatesValid, "
        "Progressing and "
        "Degraded; with a backup, also FullSnapshotBackupReady and DeltaSnapshotBackupReady; with a mirror, also "
        "MirrorBackupReady; as a standby, also StandbyReady; with a "
        "KubeadmControlPlane, also ControlPlaneUpToDate. While it is not Ready, also Reconciling or Stalled.",
        Rules{.schema = kConditionList});
  field("memberRefs", &ClusterStatus::member_refs, "The cluster's EtcdMembers.");
  field("voters", &ClusterStatus::voters, "The number of voting members, as etcd last told it; 0 while hibernated.",
        Rules{.required = true});
  field("leader", &ClusterStatus::leader, "The member that leads.");
  field("endpoints", &ClusterStatus::endpoints, "The voters' client URLs.");
  field("serviceURL", &ClusterStatus::service_url, "The client Service's URL.");
  field("selector", &ClusterStatus::selector, "Selects the members' Pods.");
  field("backup", &ClusterStatus::backup, "What the backup holds.");
  field("standby", &ClusterStatus::standby, "Present while the cluster is a standby: how far it has followed.");
  field("warnings", &ClusterStatus::warnings, "What is worth knowing and stops nothing.");
  field("lastOperation", &ClusterStatus::last_operation, "What Quorate is doing, or did last.");
  field("lastErrors", &ClusterStatus::last_errors, "Up to ten errors since the cluster was last in order.");
  field("epoch", &Ledger::epoch,
        "Counts the cluster's histories; a bootstrap, a restore and a recovery each begin one.");
  field("bootstrapped", &Ledger::bootstrapped, "The first members have been chosen, and never will be again.");
  field("clusterID", &Ledger::cluster_id, "etcd's ID for the cluster.");
  field("appliedGeneration", &Ledger::applied_generation, "The last generation that was fully applied.");
  field("version", &Ledger::version, "The release of etcd that the cluster runs; during a change, the one it leaves.");
  field("agentImage", &Ledger::agent_image, "The image of the members' agent, which follows the operator's.");
  field("clientsUseTLS", &Ledger::clients_use_tls, "The scheme that stays served until a task finishClientTLS.");
  field("restoration", &Ledger::restoration, "The last restore, recovery, promotion or bootstrap from a backup.");
  field("migration", &Ledger::migration, "Present while the members share etcd's membership with a source.");
}

// The same status, with the table of the fields that are nested under `internal`.
struct InternalStatus : ClusterStatus {};

void fields(Of<InternalStatus>, auto& field) {
  field("nextOrdinal", &Ledger::next_ordinal, "The number in the next member's name. Names are not used twice.");
  field("image", &Ledger::image, "The image that spec.etcd.image gave for that release.");
  field("downgradeTo", &Ledger::downgrade_to, "The minor version for which Quorate enables a downgrade in etcd.");
  field("patchTo", &Ledger::patch_to, "The newest patch of the minor version in spec.version, while it is rolled out.");
  field("lastKnownGood", &Ledger::last_known_good, "The last spec that ran healthy on every member.");
  field("rejectedChange", &Ledger::rejected_change, "A change of the spec that broke a member, and was taken back.");
  field("rejectedAgent", &Ledger::rejected_agent, "An agent image that broke a member, and was taken back.");
  field("rejectedPatch", &Ledger::rejected_patch, "A patch of etcd that broke a member, and was taken back.");
  field("clientAuthority", &Ledger::client_authority, "The ID of the CA that clients are known to trust.");
  field("peerAuthority", &Ledger::peer_authority, "The ID of the peers' CA.");
  field("disrupting", &Ledger::disrupting, "Quorate is disrupting members, so the budget allows no eviction.");
  field("failedJoin", &Ledger::failed_join, "The last new member that did not become a voter.");
  field("reclaim", &Ledger::reclaim, "The last attempt to clear the current NOSPACE alarm.");
  field("previousClusterID", &Ledger::previous_cluster_id, "etcd's ID for the last earlier epoch that served.");
  field("firstRevision", &Ledger::first_revision, "The revision at which this epoch began, or a much later one.");
  field("savedBefore", &Ledger::saved_before, "The release of etcd for whose rollout a snapshot has been taken.");
  field("savedGeneration", &Ledger::saved_generation, "The generation of the spec at that snapshot.");
  field("savingSince", &Ledger::saving_since, "When a hibernation began to wait for its snapshot.");
  field("verificationSlot", &Ledger::verification_slot, "The time up to which verifications have been scheduled.");
  field("heldEndpoints", &Ledger::held_endpoints,
        "On machines: each list of endpoints with which a running API server may have been started.");
  field("dismantled", &Ledger::dismantled, "On machines: the Cluster was deleted, and the members with it.");
  field("accounts", &Ledger::accounts, "Identifies the users and permissions that etcd was last given.");
  field("authEnabled", &Ledger::auth_enabled, "Quorate has turned etcd's auth on, and so may turn it off.");
  field("rebalance", &Ledger::rebalance, "The attempts to move a member to a node or zone of its own.");
  field("lastCorruptMember", &Ledger::last_corrupt_member, "The last member that was removed for its data.");
  field("checksPeerNames", &Ledger::checks_peer_names,
        "Clients and peers share a CA, so peers must have their own common name.");
  field("diskSize", &Ledger::disk_size,
        "On nodes and machines: the room on the smallest disk, when it was first seen.");
  field("userAuthorities", &Ledger::user_authorities, "The IDs of the client CAs that may have signed for a user.");
  field("standbySince", &Ledger::standby_since, "When the cluster last began to follow spec.standby.");
  field("handover", &Ledger::handover, "The cluster has given up its place as the primary, or lost it.");
  field("promotion", &Ledger::promotion, "The last time that it took over from another.");
  field("movingTo", &Ledger::moving_to, "The EtcdCluster whose members are taking the place of this one's.");
  field("lastMovedTo", &Ledger::last_moved_to, "The last such cluster, which may have written to the backup.");
  field("reached", &Ledger::reached, "The URLs of peers and new members that an agent has been able to connect to.");
  field("slowMember", &Ledger::slow_member, "The member that is much slower than the others.");
  field("slowMemberReplacedAt", &Ledger::slow_member_replaced_at, "When a member was last replaced for being slow.");
  field("shard", &Ledger::shard, "The shard of the operator that serves the cluster.");
  field("shardChangedAt", &Ledger::shard_changed_at, "When that operator found the cluster, while it waits to begin.");
  field("lastVoters", &ClusterStatus::last_voters,
        "The voters when there last was quorum; peer URLs for those with no EtcdMember.");
}

namespace {

// NAME-client and NAME-ORDINAL must each fit a DNS label.
constexpr int kLongestName = 52;

json::array cluster_checks() {
  json::array checks;
  const auto check = [&](const std::string& rule, const std::string& message, const char* path = nullptr) {
    json::object entry{{"rule", rule}, {"message", message}};
    if (path != nullptr) entry["fieldPath"] = path;
    checks.push_back(std::move(entry));
  };
  check(format("self.metadata.name.size() <= {}", kLongestName),
        format("metadata.name is too long: at most {} characters, since Services and Pods are named after it",
               kLongestName));
  check("self.metadata.name.matches('^[a-z][-a-z0-9]*$')",
        "metadata.name must begin with a letter and have no dots, since Services are named after it");
  for (const char* side : {"client", "peer"}) {
    for (const char* reference : {"caSecretRef", "secretRef"}) {
      const std::string path = format(".spec.tls.{}.{}", side, reference);
      check(format("!has(self.spec.tls) || !has(self.spec.tls.{0}) || !has(self{1}) || "
                   "!(self{1}.name in ['-client-ca', '-peer-ca', '-control-ca'].map(end, self.metadata.name + end))",
                   side, path),
            "Quorate keeps its own Secrets under NAME-client-ca, NAME-peer-ca and NAME-control-ca: give yours another "
            "name",
            path.c_str());
    }
  }
  // Only an edit of the version is judged, so that no other write can be refused for it.
  const std::string unchanged =
      "!has(self.spec.version) || !has(oldSelf.status) || !has(oldSelf.status.version) || "
      "!has(oldSelf.status.bootstrapped) || !self.spec.version.matches('^v?3[.][4-7]([.][0-9]+)?$') || "
      "(has(oldSelf.spec.version) && oldSelf.spec.version == self.spec.version)";
  const std::string from = "int(oldSelf.status.version.split('.')[1])";
  const std::string to = "int(self.spec.version.split('.')[1])";
  check(format("{} || {} >= {} - 1", unchanged, to, from),
        "etcd goes down one minor version at a time: go to the one below status.version first, and wait for Ready",
        ".spec.version");
  check(
      "!has(self.spec.version) || !self.spec.version.matches('^v?3[.][4-7]$') || !has(self.spec.etcd) || "
      "!has(self.spec.etcd.image) || self.spec.etcd.image == ''",
      "etcd.image holds one release, so it cannot follow the newest patch: give version in full, such as 3.6.18",
      ".spec.version");
  return checks;
}

json::object status_schema() {
  json::object schema = schema_of<ClusterStatus>(false);
  schema["properties"].as_object()["internal"] =
      plain::annotate(schema_of<InternalStatus>(false),
                      "Quorate's own notes. Any release may change them, so no program should read them.", {}, {});
  // The API server drops a field that the CRD lacks even when it reads, so an earlier release's notes would be lost.
  schema["x-kubernetes-preserve-unknown-fields"] = true;
  // To kstatus, an object with no status is healthy.
  return plain::annotate(std::move(schema), "What Quorate has seen and decided.", {},
                         {.schema = R"({"default":{"observedGeneration":-1,"voters":0}})"});
}

std::string condition_path(const char* type, const char* part) {
  return format(".status.conditions[?(@.type==\"{}\")].{}", type, part);
}

}  // namespace

std::string name_of(OperationType type) { return names(Of<OperationType>{}).at(static_cast<size_t>(type)); }

EtcdCluster read_cluster(const json::value& object, std::vector<std::string>& invalid) {
  EtcdCluster cluster;
  cluster.metadata = read_metadata(object);
  read_into(json::at(object, "/spec"), cluster.spec, "spec", invalid);
  // The chart's admission policy refuses these, but the CRD alone cannot.
  for (const auto& [name, value] : cluster.spec.etcd.flags) {
    if (name.starts_with('-') || name.find('=') != std::string::npos) invalid.push_back("spec.etcd.flags." + name);
  }
  const json::value& stored = json::at(object, "/status");
  InternalStatus status;
  read_into(stored, static_cast<ClusterStatus&>(status), "status", invalid);
  // A status that an earlier release wrote, and a node's rescue.json, have these beside the others.
  const json::value& internal = json::at(stored, "/internal");
  read_into(internal.is_null() ? stored : internal, status, internal.is_null() ? "status" : "status.internal", invalid);
  cluster.status = std::move(static_cast<ClusterStatus&>(status));
  return cluster;
}

json::value to_json(const ClusterSpec& spec) { return write_value(spec); }

json::value to_json(const ClusterStatus& status) {
  json::value written = write_value(status);
  written.as_object()["internal"] = write_value(InternalStatus{status});
  return written;
}

json::value to_flat_json(const ClusterStatus& status) {
  json::value written = write_value(status);
  const json::value internal = write_value(InternalStatus{status});
  written.as_object().insert(internal.as_object().begin(), internal.as_object().end());
  return written;
}

json::object cluster_definition() {
  return render_definition(
      {.kind = "EtcdCluster",
       .short_name = "ec",
       .description = "An etcd cluster that Quorate creates, changes and heals.",
       .spec = plain::annotate(schema_of<ClusterSpec>(true), "What you ask for. Quorate never writes to it.", {},
                               {.checks = host_checks(), .schema = R"({"default":{}})"}),
       .status = status_schema(),
       .spec_required = false,
       .checks = cluster_checks(),
       .columns = {{"Ready", "string", condition_path("Ready", "status")},
                   {"Quorum", "string", condition_path("QuorumReached", "status")},
                   {"Replicas", "integer", ".spec.replicas"},
                   {"Voters", "integer", ".status.voters"},
                   {"Version", "string", ".status.version"},
                   {"Leader", "string", ".status.leader"},
                   {"State", "string", condition_path("Ready", "reason")},
                   {"Operation", "string", ".status.lastOperation.description", true}},
       .scale = {{"specReplicasPath", ".spec.replicas"},
                 {"statusReplicasPath", ".status.voters"},
                 {"labelSelectorPath", ".status.selector"}}});
}

}  // namespace quorate::api
