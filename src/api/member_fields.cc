#include "api/cluster_spec_fields.h"
#include "api/codec.h"
#include "api/definition.h"
#include "lib/base/format.h"

namespace quorate::api {

constexpr auto names(Of<MemberRole>) { return std::array{"Unknown", "None", "Learner", "Follower", "Leader"}; }
constexpr auto names(Of<MemberState>) {
  return std::array{"Unknown",      "Provisioning", "Starting", "Learning", "Serving",   "WaitingForQuorum",
                    "Unresponsive", "Crashing",     "DataLost", "Leaving",  "Hibernated"};
}
constexpr auto names(Of<RetirementReason>) {
  return std::array{"ScaledDown",  "Requested", "StorageChanged", "DataLost", "Corrupt",  "Failed",
                    "NeverJoined", "Removed",   "Superseded",     "GivenUp",  "NodeLeft", "Outdated"};
}

void fields(Of<HostSettings>, auto& field) {
  field("version", &HostSettings::version, "The release of etcd.");
  field("image", &HostSettings::image, "etcd's image, where the cluster overrides it.");
  field("agentImage", &HostSettings::agent_image, "The image that the agent is copied from.");
  field("resources", &HostSettings::resources, "The etcd container's requests and limits.");
  field("template", &HostSettings::pod_template, "What is merged over the Pod.");
  field("captures", &HostSettings::captures, "Whether it has the backup container.");
  field("storeClaims", &HostSettings::store_claims, "The claims of pvc:// stores that it mounts.");
  field("machine", &HostSettings::machine, "What its Machine is made from.", Rules{.schemaless = true});
}

void fields(Of<Settings>, auto& field) {
  fields(Of<HostSettings>{}, field);
  field("flags", &Settings::flags, "etcd's flags, other than those for identity and TLS.");
}

void fields(Of<Retirement>, auto& field) {
  field("reason", &Retirement::reason, "Why, as one stable word.");
  field("message", &Retirement::message, "Why, for people.");
}

void fields(Of<Placement>, auto& field) {
  field("name", &Placement::name, "The node; absent for a first member on a temporary machine.");
  field("machine", &Placement::machine, "The node's Cluster API Machine, as namespace/name.");
  field("kubeadm", &Placement::kubeadm,
        "Whether its static pod has the name, labels and annotation that kubeadm reads.");
}

void fields(Of<MachinePlacement>, auto& field) {
  field("failureDomain", &MachinePlacement::failure_domain, "Where the Machine is.");
}

void fields(Of<Avoidance>, auto& field) {
  field("nodes", &Avoidance::nodes, "Nodes that have other members.");
  field("zones", &Avoidance::zones, "Zones that have other members.");
  field("required", &Avoidance::required, "It is made only to be elsewhere, so it waits rather than goes there.");
}

void fields(Of<MemberSpec>, auto& field) {
  field("cluster", &MemberSpec::cluster, "The EtcdCluster that it belongs to.", Rules{.required = true});
  field("ordinal", &MemberSpec::ordinal, "The number in its name.", Rules{.required = true});
  field("epoch", &MemberSpec::epoch, "The history of the cluster that it belongs to.");
  field("etcdName", &MemberSpec::etcd_name, "Its name in etcd.");
  field("address", &MemberSpec::address, "The host name in its URLs.");
  field("formerAddress", &MemberSpec::former_address, "What etcd may still know it by, after its node has moved.");
  field("clientPort", &MemberSpec::client_port, "The port for clients.");
  field("peerPort", &MemberSpec::peer_port, "The port for peers.");
  field("peerTLS", &MemberSpec::peer_tls, "Whether its peer URL is to be https.");
  field("claim", &MemberSpec::claim, "Its PersistentVolumeClaim.");
  field("dataDirectory", &MemberSpec::data_directory, "Where etcd's data is on the volume.");
  field("storage", &MemberSpec::storage, "What its claim was first made with.");
  field("node", &MemberSpec::node, "Where its static pod is, if it is one.");
  field("machine", &MemberSpec::machine, "Set if it is a Cluster API Machine, which has its name.");
  field("avoid", &MemberSpec::avoid, "Where its first Pod should not go.");
  field("founder", &MemberSpec::founder, "Whether it starts with the cluster, rather than joins as a learner.");
  field("seeded", &MemberSpec::begins_epoch, "Whether it began its epoch alone, from restored or recovered data.");
  field("clusterToken", &MemberSpec::cluster_token, "Makes the cluster's ID unique. It is not a secret.");
  field("initialCluster", &MemberSpec::initial_cluster, "For a founder: all the founders and their peer URLs.");
  field("volumeID", &MemberSpec::volume_id, "The one volume on which it may begin its data. Set once in an epoch.");
  field("settings", &MemberSpec::settings, "What it is to run with.");
  field("restartRequest", &MemberSpec::restart_request, "The UID of the last task that restarted it.");
  field("changedAt", &MemberSpec::changed_at, "When it was last given something to start with.");
  field("changedWhileDown", &MemberSpec::changed_while_down, "It was broken before that, so the change is not blamed.");
  field("retirement", &MemberSpec::retirement, "Set once it is to leave the cluster.");
}

void fields(Of<Transition>, auto& field) {
  field("state", &Transition::state, "The state that it entered.");
  field("message", &Transition::message, "Why.");
  field("at", &Transition::at, "When.");
}

void fields(Of<MemberStatus>, auto& field) {
  field("id", &MemberStatus::id, "etcd's ID for the member.");
  field("clusterID", &MemberStatus::cluster_id, "etcd's ID for its cluster.");
  field("role", &MemberStatus::role, "Its place in etcd's membership; Unknown while there is no quorum to ask.");
  field("state", &MemberStatus::state, "What it is doing.");
  field("message", &MemberStatus::message, "Why it is not serving.");
  field("transitions", &MemberStatus::transitions, "Its last ten states, oldest first.");
  field("host", &MemberStatus::host, "The node or Machine that it runs on, or last ran on.");
  field("version", &MemberStatus::version, "The release of etcd that it runs.");
  field("dbSize", &MemberStatus::db_size, "Its database's size in bytes, to within a tenth or 1Mi.");
  field("dbSizeInUse", &MemberStatus::db_size_in_use, "The part of that which defragmentation would keep.");
  field("growth", &MemberStatus::growth, "Roughly by how many bytes an hour that part has grown, over the last hour.");
  field("syncLatency", &MemberStatus::sync_latency, "Roughly within how long 99 in 100 syncs of its log have ended.");
  field("lag", &MemberStatus::lag,
        "How many entries of the log it has yet to apply, rounded down to a power of ten; absent under 1,000.");
  field("etcdStarts", &MemberStatus::etcd_starts, "How often its container has started etcd.");
  field("lastDefragmentation", &MemberStatus::last_defragmentation, "When it was last defragmented.");
  field("lastRestore", &MemberStatus::last_restore, "The revision that was restored onto it, and when.");
  field("silentSince", &MemberStatus::silent_since, "On a Machine: since when its agent has not answered.");
}

namespace {

template <typename T>
Result<T> read_whole(const json::value& from, const char* name) {
  T value;
  std::vector<std::string> invalid;
  if (!from.is_object()) invalid.emplace_back(name);
  read_into(from, value, name, invalid);
  if (!invalid.empty()) return Error{Code::InvalidRecord, "", format("cannot read {}", join(invalid))};
  return value;
}

}  // namespace

EtcdMember read_member(const json::value& object) {
  EtcdMember member;
  std::vector<std::string> invalid;
  member.metadata = read_metadata(object);
  read_into(json::at(object, "/spec"), member.spec, "spec", invalid);
  read_into(json::at(object, "/status"), member.status, "status", invalid);
  return member;
}

Result<MemberSpec> read_member_spec(const json::value& spec) { return read_whole<MemberSpec>(spec, "spec"); }
Result<HostSettings> read_host_settings(const json::value& settings) {
  return read_whole<HostSettings>(settings, "settings");
}

json::value to_json(const MemberSpec& spec) { return write_value(spec); }
json::value to_json(const MemberStatus& status) { return write_value(status); }
json::value to_json(const HostSettings& settings) { return write_value(settings); }

json::object member_definition() {
  return render_definition(
      {.kind = "EtcdMember",
       .short_name = "em",
       .description = "One member of an EtcdCluster. Quorate alone writes it.",
       .spec = plain::annotate(schema_of<MemberSpec>(false), "What Quorate intends for the member.", {}, {}),
       .status = plain::annotate(schema_of<MemberStatus>(false), "What Quorate has seen of it.", {}, {}),
       .columns = {{"Cluster", "string", ".spec.cluster"},
                   {"Role", "string", ".status.role"},
                   {"State", "string", ".status.state"},
                   {"Version", "string", ".status.version"},
                   {"Host", "string", ".status.host"},
                   {"ID", "string", ".status.id", true},
                   {"Size", "integer", ".status.dbSize", true},
                   {"Message", "string", ".status.message", true}}});
}

}  // namespace quorate::api
