#pragma once

#include <mutex>

#include "lib/base/process.h"
#include "lib/etcd/client.h"
#include "support/control.h"

namespace quorate::test {

// Every member has a loopback address of its own, so the ports can be fixed. They lie below the ephemeral range.
inline constexpr int kClientPort = 22379;
inline constexpr int kPeerPort = 22380;
inline constexpr int kMetricsPort = 22381;
inline constexpr int kControlPort = 22382;
inline constexpr int kProbePort = 22383;

struct Authorities {
  pki::KeyPair control = make_ca("control");
  pki::KeyPair client = make_ca("client");
  pki::KeyPair peer = make_ca("peer");
  pki::KeyPair user = make_caller(client);
  std::string jwt_key = must(pki::make_key());
};

// A real agent with a real etcd, and the operator's line to it.
class Member {
 public:
  Member(const std::string& name, const std::string& address, std::string etcd, const Authorities& authorities);

  void start_agent();
  // Returns how it ended.
  std::string stop_agent();
  void kill_agent();
  void signal_agent(int signal) const;
  void signal_etcd(int signal) const;

  [[nodiscard]] protocol::AgentConnection& connection() const { return *connection_; }
  [[nodiscard]] api::Report report() const { return must(connection_->refresh()); }
  api::Report await(api::EtcdState state) const;
  void assign(bool restart = false) const { must(connection_->assign(assignment, restart)); }
  // Holds the start authorization only for this one call.
  void authorization(api::StartAuthorization::Kind kind, const std::string& initial_cluster) const;
  // Signs the agent's own request, as for Managed TLS.
  void certify(api::Side side, const std::string& common_name = "member") const;
  // Repeats the command while etcd asks for patience.
  [[nodiscard]] Status run(const api::Command& command) const;

  [[nodiscard]] std::string peer_url() const;
  [[nodiscard]] std::string volume() const { return folder_.path() + "/volume"; }
  [[nodiscard]] etcd::Endpoint plain() const;
  [[nodiscard]] etcd::Endpoint tls() const;
  // Through the scheme that the assignment advertises.
  void put(const std::string& key, const std::string& value) const;
  [[nodiscard]] std::string get(const std::string& key) const;
  // Over plain HTTP.
  void etcdctl(std::vector<std::string> words) const;
  // The HTTP status of one of the kubelet's probes.
  [[nodiscard]] int probe(const std::string& path) const;

  [[nodiscard]] std::string log() const;
  // The token, and a line of each key that the agent holds.
  [[nodiscard]] std::vector<std::string> secrets() const;

  api::Assignment assignment;
  std::string executable;

 private:
  const Authorities& authorities_;
  Folder folder_;
  std::string token_;
  mutable std::mutex log_mutex_;
  std::string log_;
  std::unique_ptr<Process> agent_;
  std::unique_ptr<protocol::AgentConnection> connection_;
};

}  // namespace quorate::test

// The member's first report `r` for which the condition holds.
#define AWAIT(member, ...)                                         \
  quorate::test::await_report((member).connection(), #__VA_ARGS__, \
                              [&](const quorate::api::Report& r) { return __VA_ARGS__; })
