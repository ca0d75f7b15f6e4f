#pragma once

#include <string>
#include <string_view>

#include "api/assignment.h"

// The names of what Quorate makes for a cluster.
namespace quorate::api {

inline constexpr std::string_view kGroup = "quorate.dev";
inline constexpr std::string_view kApiVersion = "quorate.dev/v1";
inline constexpr std::string_view kFinalizer = "quorate.dev/cluster";

inline constexpr std::string_view kManagedByLabel = "app.kubernetes.io/managed-by";
inline constexpr std::string_view kInstanceLabel = "app.kubernetes.io/instance";
inline constexpr std::string_view kManagedSelector = "app.kubernetes.io/managed-by=quorate";
// Names the cluster of a Pod that works on its backup, to which rules for the members' placement must not apply.
inline constexpr std::string_view kWorksForLabel = "quorate.dev/works-for";
inline constexpr std::string_view kEpochLabel = "quorate.dev/epoch";
// On a member's Pod. The client Service selects one value of it, and the others say why a Pod is left out.
inline constexpr std::string_view kClientServiceLabel = "quorate.dev/client-service";
inline constexpr std::string_view kIncluded = "included";
// On an EtcdCluster: which installation of the operator serves it.
inline constexpr std::string_view kShardLabel = "quorate.dev/shard";
inline constexpr std::string_view kSetAsideLabel = "quorate.dev/set-aside";
inline constexpr std::string_view kUnprotectedAnnotation = "quorate.dev/unprotected";

// Where a Pod mounts the claim of a pvc:// store, under the claim's name.
inline constexpr std::string_view kStoreMounts = "/mnt/stores/";

inline constexpr int kClientPort = 2379;
inline constexpr int kPeerPort = 2380;
inline constexpr int kMetricsPort = 2381;
inline constexpr int kControlPort = 2382;
inline constexpr int kProbePort = 2383;

// Ends each warning in status which says that such a task is awaited.
inline constexpr std::string_view kUntilClientTlsIsFinished = "until an EtcdTask finishClientTLS";

// The common name in all peer certificates. No user can have it.
inline constexpr const char* kPeerName = "quorate peer";

// One of the above, for a member that serves clients on another port.
inline int port_beside(int client_port, int usual_port) { return client_port + usual_port - kClientPort; }
inline std::string host_and_port(const std::string& host, int port) {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

inline std::string side_name(Side side) { return side == Side::Client ? "client" : "peer"; }

inline std::string client_service_name(const std::string& cluster) { return cluster + "-client"; }
inline std::string peer_service_name(const std::string& cluster) { return cluster + "-peer"; }
inline std::string client_secret_name(const std::string& cluster) { return cluster + "-client-tls"; }
inline std::string keyring_name(const std::string& cluster, Side side) {
  return cluster + "-" + side_name(side) + "-ca";
}
// Of cert-manager's Certificates and their Secrets: the members' for each side, and that for applications.
inline std::string issued_secret_name(const std::string& cluster, Side side) {
  return cluster + (side == Side::Client ? "-issued-server" : "-issued-peer");
}
inline std::string issued_client_secret_name(const std::string& cluster) { return cluster + "-issued-client"; }
inline std::string control_secret_name(const std::string& cluster) { return cluster + "-control-ca"; }
inline std::string root_secret_name(const std::string& cluster) { return cluster + "-root"; }
inline std::string endpoints_name(const std::string& cluster) { return cluster + "-endpoints"; }
// As Cluster API names them, after its Cluster.
inline std::string kubeadm_ca_secret_name(const std::string& cluster) { return cluster + "-etcd"; }
inline std::string kubeadm_client_secret_name(const std::string& cluster) { return cluster + "-apiserver-etcd-client"; }
inline std::string member_name(const std::string& cluster, int ordinal) {
  return cluster + "-" + std::to_string(ordinal);
}
inline std::string cluster_selector(const std::string& cluster) {
  return std::string(kManagedSelector) + "," + std::string(kInstanceLabel) + "=" + cluster;
}

}  // namespace quorate::api
