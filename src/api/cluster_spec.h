#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/assignment.h"
#include "api/backup_spec.h"
#include "api/machines_spec.h"
#include "api/values.h"
#include "api/version.h"
#include "lib/base/time.h"

// What a user asks for. The initialisers here are the only defaults; cluster_spec_fields.h describes each field.
namespace quorate::api {

struct Storage {
  Quantity size{24 * kGibibyte};
  std::optional<std::string> class_name;

  bool operator==(const Storage&) const = default;
};

struct PodsHost {
  Storage storage;
  Opaque resources;
  Opaque pod_template;
  std::string domain;

  bool operator==(const PodsHost&) const = default;
};

enum class LabelOperator { In, NotIn, Exists, DoesNotExist };

struct LabelRequirement {
  std::string key;
  LabelOperator relation = LabelOperator::In;
  std::vector<std::string> values;

  bool operator==(const LabelRequirement&) const = default;
};

struct Selector {
  std::map<std::string, std::string> match_labels;
  std::vector<LabelRequirement> match_expressions;

  bool operator==(const Selector&) const = default;
};

struct NodesHost {
  std::optional<Selector> selector;
  std::string data_directory = "/var/lib/etcd";
  std::string manifest_directory = "/etc/kubernetes/manifests";
  int client_port = 2379;
  Opaque resources;
  Opaque pod_template;

  // As kubectl's --selector takes it.
  [[nodiscard]] std::string selector_text() const;
  bool operator==(const NodesHost&) const = default;
};

struct Hosts {
  PodsHost pods;  // counts only if no other is set
  std::optional<NodesHost> nodes;
  std::optional<MachinesHost> machines;

  bool operator==(const Hosts&) const = default;
};

enum class TlsMode { Managed, Provided, Disabled };
enum class ClientAuth { Required, None };

struct IssuerRef {
  std::string name;
  std::string kind = "Issuer";
  std::string group = "cert-manager.io";

  bool operator==(const IssuerRef&) const = default;
};

struct SideTls {
  TlsMode mode = TlsMode::Managed;
  std::optional<SecretRef> ca_secret_ref;
  std::optional<SecretRef> secret_ref;
  std::optional<IssuerRef> issuer_ref;

  bool operator==(const SideTls&) const = default;
};

struct ClientTls : SideTls {
  ClientAuth client_auth = ClientAuth::Required;
  std::vector<std::string> extra_sans;

  bool operator==(const ClientTls&) const = default;
};

struct Tls {
  ClientTls client;
  SideTls peer;
  Duration leaf_lifetime = std::chrono::days(365);

  [[nodiscard]] const SideTls& of(Side side) const { return side == Side::Client ? client : peer; }
  bool operator==(const Tls&) const = default;
};

enum class ServiceType { ClusterIP, NodePort, LoadBalancer };

struct ClientService {
  ServiceType type = ServiceType::ClusterIP;
  std::map<std::string, std::string> annotations;
  std::vector<std::string> aliases;
  std::string external_host;
  int external_port = 2379;
  std::map<std::string, std::string> labels;
  std::string traffic_distribution;
  std::vector<int> extra_ports;
  bool includes_peer_port = false;

  bool operator==(const ClientService&) const = default;
};

struct Auth {
  bool enabled = false;
  std::optional<SecretRef> root_password_secret_ref;

  bool operator==(const Auth&) const = default;
};

struct NetworkPolicy {
  std::vector<Opaque> clients;

  bool operator==(const NetworkPolicy&) const = default;
};

struct EtcdOptions {
  std::string image;
  std::optional<Quantity> quota;
  Scalar auto_compaction{"1h"};
  std::map<std::string, std::string> flags;

  bool operator==(const EtcdOptions&) const = default;
};

enum class RecoveryPolicy { Automatic, Manual };

struct Recovery {
  RecoveryPolicy policy = RecoveryPolicy::Automatic;
  Duration replace_after = 10min;
  Duration start_timeout = 5min;

  bool operator==(const Recovery&) const = default;
};

// In the order of std::chrono::weekday::c_encoding().
enum class Weekday { Sun, Mon, Tue, Wed, Thu, Fri, Sat };

struct Window {
  std::vector<Weekday> days;
  std::string start;  // HH:MM
  Duration duration{};

  bool operator==(const Window&) const = default;
};

struct Maintenance {
  std::vector<Window> windows;
  Duration hash_check_interval = 1h;

  [[nodiscard]] bool is_open(Time now) const;
  bool operator==(const Maintenance&) const = default;
};

enum class DeletionPolicy { Retain, Delete };

struct ClusterSpec {
  int replicas = 3;
  VersionChoice version;
  bool paused = false;
  Hosts hosts;
  Tls tls;
  ClientService client_service;
  Auth auth;
  std::optional<NetworkPolicy> network_policy;
  EtcdOptions etcd;
  std::optional<Backup> backup;
  std::optional<StoreRef> standby;
  Bootstrap bootstrap;
  Recovery recovery;
  Maintenance maintenance;
  DeletionPolicy deletion_policy = DeletionPolicy::Retain;

  // The one that it names, or else one that suits the volumes.
  [[nodiscard]] Quantity quota(
      Quantity disk_size = {}) const;  // on nodes and machines, the disk stands in for the volume
  [[nodiscard]] bool is_in_pods() const { return !hosts.nodes && !hosts.machines; }

  bool operator==(const ClusterSpec&) const = default;
};

// A side with an issuerRef becomes Provided, from the Secret that cert-manager writes. Nothing else knows of issuers.
ClusterSpec with_issued_secrets(ClusterSpec spec, const std::string& cluster);

}  // namespace quorate::api
