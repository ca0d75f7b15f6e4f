#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/member.h"

// What the operator asks of an installer on a node, and what comes back.
namespace quorate::api {

inline constexpr const char* kNodeHome = "/var/lib/quorate";
inline constexpr const char* kNodePki = "/etc/kubernetes/pki";
inline constexpr const char* kKubeadmPki = "/etc/kubernetes/pki/etcd";
// Stands for a manifest's digest, and for a restart request, while kubeadm's own static pod runs the member.
inline constexpr const char* kInherited = "inherited";
// The annotation by which Quorate knows its own objects and manifests.
inline constexpr const char* kClusterAnnotation = "quorate.dev/cluster";

// The files that an installer is handed, by their names there.
inline constexpr const char* kTokenFile = "control/token";
inline constexpr const char* kControlCaFile = "control/ca.crt";
inline constexpr const char* kRescueFile = "rescue.json";
inline constexpr const char* kObjectsFile = "objects.json";
inline constexpr const char* kClientFile = "client.pem";
inline constexpr const char* kClientCaFile = "ca.crt";

inline std::string node_home(const std::string& cluster) { return std::string(kNodeHome) + "/" + cluster; }

struct NodeOrder {
  enum class Kind {
    Survey,   // changes nothing
    Provide,  // writes the files, and a manifest only if the member has none
    Replace,  // writes a new revision, and takes it back if it does not come up
    Remove,
  };

  Kind kind = Kind::Survey;
  std::string cluster;
  std::string namespace_name;
  std::string data_directory;
  std::string manifest_directory;
  int client_port = 0;
  Duration patience{};

  std::string member;
  MemberSpec spec;
  std::string manifest;
  std::string digest;
  std::string observer;  // the manifest of an agent that watches kubeadm's etcd until the first Replace
  int64_t generation = 0;
  bool set_aside = false;

  bool operator==(const NodeOrder&) const = default;
};

// A member of etcd that a node holds, and that may be this cluster's.
struct Resident {
  std::string member;  // empty for kubeadm's
  int ordinal = -1;
  int64_t epoch = 0;
  std::string cluster_id;
  std::string etcd_name;
  std::string address;
  bool peer_tls = false;
  std::string data_directory;  // relative to the volume
  std::string volume_id;
  Version version;
  std::string image;
  bool kubeadm = false;

  // Only of kubeadm's.
  std::string authority;                     // the ID of its CA
  std::map<std::string, std::string> flags;  // without those for identity, URLs and TLS

  bool operator==(const Resident&) const = default;
};

// A revision that did not come up.
struct Refusal {
  std::string digest;
  int64_t generation = 0;
  Time at;
  std::string last_error;

  bool operator==(const Refusal&) const = default;
};

// It must fit a Pod's termination message.
struct NodeReport {
  std::optional<Resident> resident;
  std::string problem;    // why the order was not carried out, or why no member can go here
  std::string installed;  // the digest of the member's manifest
  std::string stamp;      // the SHA-256 of the files that were written
  std::optional<Refusal> refusal;

  bool operator==(const NodeReport&) const = default;
};

std::string encode_order(const NodeOrder& order);
Result<NodeOrder> decode_order(std::string_view text);
std::string encode_report(const NodeReport& report);
Result<NodeReport> decode_report(std::string_view text);

}  // namespace quorate::api
