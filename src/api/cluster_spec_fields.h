#pragma once

#include "api/backup_spec_fields.h"
#include "api/cluster_spec.h"
#include "api/fields.h"
#include "api/machines_spec_fields.h"

namespace quorate::api {

// One check for each flag that Quorate owns, so that the refusal names it. They stand on spec.etcd, since CEL has no
// type for a map whose values may be of any type.
std::vector<Check> flag_checks();
std::vector<Check> tls_checks();
// For the whole spec, since they join the kind of host with other fields or with its earlier self.
std::vector<Check> host_checks();

constexpr auto names(Of<LabelOperator>) { return std::array{"In", "NotIn", "Exists", "DoesNotExist"}; }
constexpr auto names(Of<TlsMode>) { return std::array{"Managed", "Provided", "Disabled"}; }
constexpr auto names(Of<ClientAuth>) { return std::array{"Required", "None"}; }
constexpr auto names(Of<ServiceType>) { return std::array{"ClusterIP", "NodePort", "LoadBalancer"}; }
constexpr auto names(Of<RecoveryPolicy>) { return std::array{"Automatic", "Manual"}; }
constexpr auto names(Of<DeletionPolicy>) { return std::array{"Retain", "Delete"}; }
constexpr auto names(Of<Weekday>) { return std::array{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}; }

void fields(Of<Storage>, auto& field) {
  field("size", &Storage::size,
        "The size of each member's volume; three times the quota leaves room for logs and defragmentation. A larger "
        "size expands the volumes where their class allows it. Otherwise members are replaced, one at a time.");
  field("className", &Storage::class_name,
        "The storage class; if omitted, the default class. A new class replaces the members, one at a time.");
}

void fields(Of<PodsHost>, auto& field) {
  field("storage", &PodsHost::storage, "Each member's PersistentVolumeClaim.");
  field("resources", &PodsHost::resources,
        "The requests and limits of the etcd container; if omitted, it requests 100m and 128Mi. A change is made in "
        "place where Kubernetes allows it.");
  field("template", &PodsHost::pod_template,
        "A Pod's metadata and spec, merged over each member's Pod. Lists of named things, such as containers, env and "
        "volumes, merge by name, and other lists replace. Quorate's own labels, names and command stay.");
  field(
      "domain", &PodsHost::domain,
      "Members advertise MEMBER.DOMAIN, which your DNS must lead to their Pods, also from another Kubernetes "
      "cluster. A change replaces each member.",
      Rules{.checks = {{"!self.endsWith('.svc')", "give the whole domain, or leave it out for the usual names"}},
            .schema =
                R"({"maxLength":180,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)+$"})"});
}

void fields(Of<LabelRequirement>, auto& field) {
  field("key", &LabelRequirement::key, "The label.", Rules{.required = true});
  field("operator", &LabelRequirement::relation, "How it is compared.", Rules{.required = true});
  field("values", &LabelRequirement::values, "For In and NotIn.");
}

void fields(Of<Selector>, auto& field) {
  field("matchLabels", &Selector::match_labels, "Labels that a node must have.");
  field("matchExpressions", &Selector::match_expressions, "Further requirements, as in any label selector.");
}

void fields(Of<NodesHost>, auto& field) {
  const Rules directory{.schema_default = true,
                        .checks = {{"self.matches('^(/[A-Za-z0-9_][-A-Za-z0-9_.]*){2,}$')",
                                    "must be an absolute path, two or more folders deep, such as /var/lib/etcd"},
                                   {"self == oldSelf", "cannot be changed"}},
                        .schema = R"({"maxLength":200})"};
  field("selector", &NodesHost::selector, "The nodes that may have a member; if omitted, the control plane's.");
  field("dataDirectory", &NodesHost::data_directory, "Where each node keeps its member's data.", directory);
  field("manifestDirectory", &NodesHost::manifest_directory, "The kubelets' staticPodPath.", directory);
  field("clientPort", &NodesHost::client_port, "The port for clients. A member also takes the next four.",
        Rules{.schema_default = true,
              .checks = {{"self == oldSelf", "cannot be changed"}},
              .schema = R"({"minimum":1024,"maximum":65531})"});
  field("resources", &NodesHost::resources, "The requests and limits of the etcd container.");
  field("template", &NodesHost::pod_template,
        "Merged over each static pod, as for Pods. A static pod can refer to no Secret, ConfigMap or service account.");
}

void fields(Of<Hosts>, auto& field) {
  field("pods", &Hosts::pods, "Each member is a Pod with a volume claim.");
  field("nodes", &Hosts::nodes, "Each member is a static pod on a node, so that the API server can run on it.");
  field(
      "machines", &Hosts::machines,
      "Each member is a Cluster API Machine that never becomes a Node. A change of what a Machine is made from "
      "replaces the members, one at a time.",
      Rules{.checks = {{"!has(self.format) || self.format != 'bottlerocket' || "
                        "!((has(self.files) && self.files.size() > 0) || (has(self.users) && self.users.size() > 0) || "
                        "(has(self.commandsBefore) && self.commandsBefore.size() > 0) || "
                        "(has(self.commandsAfter) && self.commandsAfter.size() > 0))",
                        "the format bottlerocket cannot carry files, users, commandsBefore or commandsAfter"}}});
}

void fields(Of<IssuerRef>, auto& field) {
  const char* name = R"({"minLength":1,"maxLength":253})";
  field("name", &IssuerRef::name, "The issuer's name.", Rules{.required = true, .schema = name});
  field("kind", &IssuerRef::kind, "Such as Issuer or ClusterIssuer.", Rules{.schema_default = true, .schema = name});
  field("group", &IssuerRef::group, "Its API group.", Rules{.schema_default = true, .schema = name});
}

void fields(Of<SideTls>, auto& field) {
  field("mode", &SideTls::mode,
        "Managed: Quorate issues and renews the certificates. Provided: they come from secretRef. Disabled: no TLS.");
  field("caSecretRef", &SideTls::ca_secret_ref,
        "For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If omitted, Quorate makes one.");
  field("secretRef", &SideTls::secret_ref,
        "For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The certificate must cover "
        "*.NAME-peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc.");
  field("issuerRef", &SideTls::issuer_ref,
        "For Managed: an issuer of cert-manager's, which then signs and renews the certificates. Applications find "
        "theirs in the Secret NAME-issued-client.");
}

void fields(Of<ClientTls>, auto& field) {
  fields(Of<SideTls>{}, field);
  field("clientAuth", &ClientTls::client_auth, "Whether a client must show a certificate from the client CA.");
  field("extraSANs", &ClientTls::extra_sans, "Further DNS names and IP addresses for Managed server certificates.",
        Rules{.schema = R"({"maxItems":100,"items":{"type":"string","maxLength":253,)"
                        R"("pattern":"^(\\*\\.)?[A-Za-z0-9:][-A-Za-z0-9.:]*$"}})"});
}

void fields(Of<Tls>, auto& field) {
  field("client", &Tls::client,
        "TLS between clients and etcd. After a change of scheme or CA, both the old and the new work until an "
        "EtcdTask finishClientTLS.",
        Rules{.checks = tls_checks()});
  field("peer", &Tls::peer, "TLS between members.", Rules{.checks = tls_checks()});
  field("leafLifetime", &Tls::leaf_lifetime,
        "How long a Managed certificate lasts. It is renewed, with no restart, after a third of that.",
        Rules{.checks = {{"!self.matches('^([0-9]+ms|[12]?[0-9]s)$')", "must be at least 30s"}}});
}

void fields(Of<ClientService>, auto& field) {
  field("type", &ClientService::type, "The Service's type.");
  field("annotations", &ClientService::annotations, "Annotations for the Service.");
  field("labels", &ClientService::labels, "Labels for the Service, beside Quorate's own.");
  field("trafficDistribution", &ClientService::traffic_distribution,
        "The trafficDistribution of the Service and its aliases, such as PreferClose.");
  field("extraPorts", &ClientService::extra_ports,
        "Further ports of the Service and its aliases that lead to the client port, as 2379 does.",
        Rules{.schema = R"({"maxItems":10,"x-kubernetes-list-type":"set",)"
                        R"("items":{"type":"integer","minimum":1,"maximum":65535,"not":{"enum":[2379,2380]}}})"});
  field("includePeerPort", &ClientService::includes_peer_port,
        "The Service also has port 2380, for tools that derive NetworkPolicies from its ports.");
  field("aliases", &ClientService::aliases,
        "The names of further Services that lead to the members. Managed certificates cover them. One that exists is "
        "taken over by an EtcdTask retireSource, and not before.",
        Rules{.schema = R"({"maxItems":10,"x-kubernetes-list-type":"set",)"
                        R"("items":{"type":"string","maxLength":63,"pattern":"^[a-z]([-a-z0-9]*[a-z0-9])?$"}})"});
  field("externalHost", &ClientService::external_host,
        "The DNS name or IP address at which the Service is reached from outside. Members advertise it beside their "
        "own, and Managed certificates cover it. A change restarts the members, one at a time.",
        Rules{.schema = R"({"maxLength":253,)"
                        R"("pattern":"^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:]*)$"})"});
  field("externalPort", &ClientService::external_port, "The port at externalHost.",
        Rules{.schema = R"({"minimum":1,"maximum":65535})"});
}

void fields(Of<Auth>, auto& field) {
  field("enabled", &Auth::enabled,
        "Turns etcd's auth on, after which each client needs an EtcdUser. Auth that was turned on by hand stays on.");
  field("rootPasswordSecretRef", &Auth::root_password_secret_ref,
        "The password of root, as the entry `password`. If omitted, Quorate makes one, in the Secret NAME-root.");
}

void fields(Of<NetworkPolicy>, auto& field) {
  field("clients", &NetworkPolicy::clients,
        "Who may reach the client port, as the `from` of a NetworkPolicy; if omitted, the Pods of this namespace.",
        Rules{.schema = R"({"maxItems":50})"});
}

void fields(Of<EtcdOptions>, auto& field) {
  field("image", &EtcdOptions::image, "Overrides the image's repository and tag. It must hold the etcd of `version`.");
  field("quota", &EtcdOptions::quota,
        "The size of the database at which etcd refuses writes. If omitted, 8Gi, or a third of the volume if that is "
        "less.");
  field("autoCompaction", &EtcdOptions::auto_compaction,
        "How much history etcd keeps: a duration, a number of revisions, or off. Unless it is off, history that the "
        "backup has also goes to clear NOSPACE.",
        Rules{.schema = R"({"pattern":"^(off|[1-9][0-9]{0,17}|([0-9]{1,6}(s|m|h|d|w))+)$","minimum":1,)"
                        R"("maxProperties":0,"maxItems":0,"not":{"enum":[true]}})"});
  field(
      "flags", &EtcdOptions::flags,
      "Further flags for etcd, without dashes. A value is text, a number or a boolean. Names are translated between "
      "etcd's versions.",
      Rules{.schema = R"({"maxProperties":100,"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true}})"});
}

void fields(Of<Recovery>, auto& field) {
  field("policy", &Recovery::policy,
        "Automatic: a broken member is replaced, and a quorum that can never return is recovered. Manual: each is "
        "reported, and an EtcdTask replaceMember or recoverQuorum repairs it.");
  field("replaceAfter", &Recovery::replace_after,
        "How long a member may be without a node, or fail to serve while the others do, before it is replaced. "
        "Also how long a recovery waits for a member that may hold newer data.");
  field("startTimeout", &Recovery::start_timeout,
        "How long a new or changed member may take to start before it is removed, or the change taken back.");
}

void fields(Of<Window>, auto& field) {
  field("days", &Window::days, "The days on which the window opens; if omitted, every day.");
  field("start", &Window::start, "When it opens, as HH:MM in UTC.",
        Rules{.required = true, .schema = R"({"pattern":"^([01][0-9]|2[0-3]):[0-5][0-9]$"})"});
  field("duration", &Window::duration, "How long it stays open.", Rules{.required = true});
}

void fields(Of<Maintenance>, auto& field) {
  field(
      "windows", &Maintenance::windows,
      "When defragmentation, moves to other nodes, agent upgrades and etcd's patches may begin; if empty, at any time.",
      Rules{.schema = R"({"maxItems":50})"});
  field("hashCheckInterval", &Maintenance::hash_check_interval, "How often the members' data is compared.");
}

void fields(Of<ClusterSpec>, auto& field) {
  field("replicas", &ClusterSpec::replicas,
        "The number of voting members: 1, 3, 5 or 7, and at least 3 in production. 0 stops them and keeps their data.",
        Rules{.schema_default = true,
              .checks = {{"self in [0, 1, 3, 5, 7]",
                          "must be 0, 1, 3, 5 or 7: an even count survives no more failures than the odd one below"}}});
  field("version", &ClusterSpec::version,
        "The release of etcd, such as 3.6.18; or a minor version in quotes, such as \"3.6\", to follow the chart's "
        "newest patch of it. If omitted, the release at creation is kept in status and never moves.",
        Rules{.checks = {{"self.matches('^v?3[.][4-7]([.][0-9]{1,3})?$')",
                          "unknown version: must be etcd 3.4, 3.5, 3.6 or 3.7, or a release of one, such as 3.6.18"}}});
  field("paused", &ClusterSpec::paused,
        "While true, Quorate only brings back members' Pods and renews their certificates, and status stays live.");
  field("hosts", &ClusterSpec::hosts, "Where the members run: one kind of host.",
        Rules{.schema = R"({"maxProperties":1})"});
  field(
      "tls", &ClusterSpec::tls, "TLS for clients and for peers, each with its own CA.",
      Rules{.checks = {{"!has(self.client) || !has(self.client.issuerRef) || !has(self.peer) || "
                        "!has(self.peer.issuerRef) || self.client.issuerRef.name != self.peer.issuerRef.name || "
                        "self.client.issuerRef.kind != self.peer.issuerRef.kind",
                        "with one issuer for both, any client could pose as a peer: give tls.peer another, or none"}}});
  field("clientService", &ClusterSpec::client_service, "The Service NAME-client.");
  field("auth", &ClusterSpec::auth, "etcd's users and roles.");
  field("networkPolicy", &ClusterSpec::network_policy, "If given, a NetworkPolicy shields the members' Pods.");
  field("etcd", &ClusterSpec::etcd, "etcd's own settings. A change restarts the members, one at a time.",
        Rules{.checks = flag_checks()});
  field("backup", &ClusterSpec::backup, "Continuous backup. Adding or removing it gives each member a new Pod.",
        Rules{.checks = {{"!has(self.mirror) || self.mirror.url != self.url", "the mirror needs a URL of its own"}}});
  field("standby", &ClusterSpec::standby,
        "Another cluster's backup, which this one follows until it is promoted. While this one is the primary, the "
        "field has no effect.",
        Rules{.checks = {in_a_bucket()}});
  field("bootstrap", &ClusterSpec::bootstrap,
        "Where a new cluster's data comes from, if neither a retained volume nor backup.url has it. If omitted, it "
        "starts empty.",
        Rules{.schema = R"({"maxProperties":1})"});
  field("recovery", &ClusterSpec::recovery, "What happens to a broken member, and to a cluster that has lost quorum.");
  field("maintenance", &ClusterSpec::maintenance, "Routine work.");
  field("deletionPolicy", &ClusterSpec::deletion_policy,
        "What happens to the volumes and CAs when this object is deleted. After Retain, applying it again brings the "
        "data back.");
}

}  // namespace quorate::api
