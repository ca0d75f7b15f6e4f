#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

// What the operator tells an agent.
namespace quorate::api {

// The two sides of etcd's TLS. Each has its own CA.
enum class Side { Client, Peer };

// All that etcd reads only when it starts: a change here costs one restart of etcd. A new field also goes into
// etcd_config_fields.h and agent.proto.
struct EtcdConfig {
  // Without dashes, as the user spelled them. The agent translates them for the etcd that it finds.
  std::map<std::string, std::string> flags;
  // Changed only to ask for a restart.
  std::string restart_request;

  bool peer_tls = false;  // listens for peers, and advertises, with https
  // The IDs of the trusted authorities. With any, etcd can call https peers even while it listens with http.
  std::set<std::string> peer_trust;
  bool peer_skips_san_check = false;

  bool client_plain = false;  // both may be set: they then share the port
  bool client_tls = false;
  bool advertises_client_tls = false;
  bool requires_client_certificate = false;
  std::set<std::string> client_trust;
  std::string external_address;  // host:port, advertised to clients beside its own

  bool operator==(const EtcdConfig&) const = default;
};

// Leave to begin a member's data on one blank volume, once.
struct StartAuthorization {
  enum class Kind { Found, Join, Prepared };  // Prepared: from the data that a job has prepared, on any volume

  Kind kind = Kind::Join;
  std::string volume_id;
  std::string initial_cluster;  // in etcd's syntax: name=url,name=url
  std::string cluster_token;

  bool operator==(const StartAuthorization&) const = default;
};

struct Assignment {
  int64_t epoch = 0;
  std::string etcd_name;
  std::string address;  // the host in the advertised URLs
  int client_port = 0;
  int peer_port = 0;
  std::string data_directory;  // relative to the volume
  EtcdConfig config;
  std::optional<StartAuthorization> authorization;
  std::string client_trust_pem;
  std::string peer_trust_pem;
  std::string jwt_key_pem;  // a P-256 key that all members share
};

// One side's certificates. etcd reads them at each handshake, so they change with no restart.
struct Certificates {
  Side side = Side::Client;
  std::string authority;    // the ID of the issuer
  std::string profile;      // opaque; differs when the names, lifetime or provided content do
  std::string serving_pem;  // the leaf, then its chain
  std::string calling_pem;  // the peer side's client certificate, for the same key
  std::string key_pem;      // empty: the key of the agent's last signing request for this side
};

}  // namespace quorate::api
