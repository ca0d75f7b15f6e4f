#include "agent/launch.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "api/flags.h"
#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::agent {
namespace {

constexpr etcd::Series kSeries35{3, 5};

constexpr const char* kClientLeaf = "client.pem";
constexpr const char* kClientTrust = "client-ca.pem";
constexpr const char* kPeerLeaf = "peer.pem";
constexpr const char* kPeerCallingLeaf = "peer-calling.pem";
constexpr const char* kPeerTrust = "peer-ca.pem";

constexpr auto kReservedFlags = std::to_array<std::string_view>({
    "advertise-client-urls",
    "cert-file",
    "client-cert-auth",
    "config-file",
    "data-dir",
    "force-new-cluster",
    "initial-advertise-peer-urls",
    "initial-cluster",
    "initial-cluster-state",
    "initial-cluster-token",
    "key-file",
    "listen-client-urls",
    "listen-metrics-urls",
    "listen-peer-urls",
    "name",
    "peer-cert-file",
    "peer-client-cert-auth",
    "peer-client-cert-file",
    "peer-client-key-file",
    "peer-key-file",
    "peer-trusted-ca-file",
    "trusted-ca-file",
    "wal-dir",
});

std::string url(bool tls, const std::string& host, int port) {
  return (tls ? "https://" : "http://") + api::host_and_port(host, port);
}

void add_identity(api::Flags& flags, const Record& record, const Site& site) {
  const api::Assignment& assignment = *record.assignment;
  const std::string peer_url = url(assignment.config.peer_tls, assignment.address, assignment.peer_port);
  flags["name"] = assignment.etcd_name;
  flags["data-dir"] = site.volume + "/" + assignment.data_directory;
  flags["initial-advertise-peer-urls"] = peer_url;
  // etcd ignores these when it has a log. Should the log vanish just now, they make it fail rather than begin anew.
  flags["initial-cluster"] = assignment.etcd_name + "=" + peer_url;
  flags["initial-cluster-state"] = "existing";
  if (const auto& authorization = assignment.authorization) {
    flags["initial-cluster"] = authorization->initial_cluster;
    if (authorization->kind == api::StartAuthorization::Kind::Found) flags["initial-cluster-state"] = "new";
    if (!authorization->cluster_token.empty()) flags["initial-cluster-token"] = authorization->cluster_token;
  }
}

void add_listeners(api::Flags& flags, const api::Assignment& assignment, const Site& site) {
  const api::EtcdConfig& config = assignment.config;
  // Go takes this wildcard to mean IPv6 as well.
  const std::string host = site.listen_address.empty() ? "0.0.0.0" : site.listen_address;
  std::vector<std::string> client_urls{std::string("unix://") + kSocketName};
  if (config.client_plain) client_urls.push_back(url(false, host, assignment.client_port));
  if (config.client_tls) client_urls.push_back(url(true, host, assignment.client_port));
  flags["listen-client-urls"] = join(client_urls, ",");
  flags["advertise-client-urls"] = url(config.advertises_client_tls, assignment.address, assignment.client_port);
  if (!config.external_address.empty()) {
    flags["advertise-client-urls"] +=
        (config.advertises_client_tls ? ",https://" : ",http://") + config.external_address;
  }
  flags["listen-peer-urls"] = url(config.peer_tls, host, assignment.peer_port);
  flags["listen-metrics-urls"] = url(false, host, site.metrics_port);
}

void add_client_tls(api::Flags& flags, const api::EtcdConfig& config) {
  if (config.client_tls) flags["cert-file"] = flags["key-file"] = kClientLeaf;
  // The CA alone would make etcd demand certificates.
  if (checks_client_certificates(config)) {
    flags["trusted-ca-file"] = kClientTrust;
    flags["client-cert-auth"] = "true";
  }
}

void add_peer_tls(api::Flags& flags, const api::EtcdConfig& config, etcd::Series series) {
  if (!has_peer_tls_files(config)) return;
  flags["peer-cert-file"] = flags["peer-key-file"] = kPeerLeaf;
  flags["peer-trusted-ca-file"] = kPeerTrust;
  flags["peer-client-cert-auth"] = "true";
  // A listener checks a caller's address against its SANs through DNS, which lags a new Pod.
  if (series >= kSeries35) flags["peer-client-cert-file"] = flags["peer-client-key-file"] = kPeerCallingLeaf;
  if (series < kSeries35 || config.peer_skips_san_check) flags["peer-skip-client-san-verification"] = "true";
}

api::Flags overridable_defaults(const api::Assignment& assignment, etcd::Series series) {
  api::Flags flags;
  if (!assignment.jwt_key_pem.empty()) {
    flags["auth-token"] = format("jwt,priv-key={},sign-method=ES256", kJwtKey);
    // etcd itself applies this flag only to simple tokens, for which 0 means the default.
    const auto ttl = assignment.config.flags.find("auth-token-ttl");
    if (ttl != assignment.config.flags.end() && ttl->second != "0")
      flags["auth-token"] += format(",ttl={}s", ttl->second);
  }
  // As in later releases. Without pre-vote, a member that returns deposes the leader.
  if (series < kSeries35) flags.insert({{"logger", "zap"}, {"pre-vote", "true"}});
  return flags;
}

}  // namespace

std::vector<std::string> etcd_arguments(const Record& record, const Site& site) {
  const api::Assignment& assignment = *record.assignment;
  api::Flags own;
  add_identity(own, record, site);
  add_listeners(own, assignment, site);
  add_client_tls(own, assignment.config);
  add_peer_tls(own, assignment.config, site.series);
  if (record.owes_snapshot) own["snapshot-count"] = "1";

  // What is merged first wins.
  api::Flags flags = api::translate_flags(own, site.series.minor);
  flags.merge(api::translate_flags(assignment.config.flags, site.series.minor));
  flags.merge(overridable_defaults(assignment, site.series));

  std::vector<std::string> arguments;
  for (const auto& [name, value] : flags) arguments.push_back(format("--{}={}", name, value));
  return arguments;
}

Files files_read_at_start(const Record& record) {
  const api::Assignment& assignment = *record.assignment;
  return {{kClientTrust, assignment.client_trust_pem},
          {kPeerTrust, assignment.peer_trust_pem},
          {kJwtKey, assignment.jwt_key_pem}};
}

Files leaf_files(const Record& record) {
  Files files;
  if (const auto& client = record.client) files[kClientLeaf] = client->serving_pem + '\n' + client->key_pem;
  if (const auto& peer = record.peer) {
    const std::string& calling = peer->calling_pem.empty() ? peer->serving_pem : peer->calling_pem;
    files[kPeerLeaf] = peer->serving_pem + '\n' + peer->key_pem;
    files[kPeerCallingLeaf] = calling + '\n' + peer->key_pem;
  }
  return files;
}

bool founds_after_another(const api::Assignment& assignment) {
  const auto& authorization = assignment.authorization;
  if (!authorization || authorization->kind != api::StartAuthorization::Kind::Found) return false;
  const std::string own = url(assignment.config.peer_tls, assignment.address, assignment.peer_port);
  const std::vector<std::string> peers = absl::StrSplit(authorization->initial_cluster, ',');
  return std::ranges::any_of(peers, [&](const std::string& peer) { return peer.substr(peer.find('=') + 1) < own; });
}

bool has_peer_tls_files(const api::EtcdConfig& config) { return config.peer_tls || !config.peer_trust.empty(); }

bool checks_client_certificates(const api::EtcdConfig& config) {
  return config.client_tls && config.requires_client_certificate;
}

bool is_reserved_flag(std::string_view name) {
  // etcd reads a name only up to an equals sign, and nothing at all after an empty one.
  name = name.substr(0, name.find('='));
  return name.empty() || std::ranges::find(kReservedFlags, name) != kReservedFlags.end();
}

}  // namespace quorate::agent
