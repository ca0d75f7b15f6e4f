#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "api/report.h"
#include "lib/etcd/client.h"
#include "lib/net/deadline.h"
#include "lib/net/http_client.h"

namespace quorate::agent {

// What one probe learned.
struct Findings {
  api::EtcdState state = api::EtcdState::Starting;
  std::optional<etcd::MemberStatus> status;  // absent when etcd did not answer
  std::vector<api::Peer> membership;
  std::string cluster_version;
  bool turns_away_plain_clients = false;  // repaired only by a restart
  bool has_made_snapshot = false;         // which is all that this process was started for
  bool auth_enabled = false;
  std::string client_port_problem;
  std::optional<std::chrono::duration<double>> read_took = {};  // whether or not it succeeded
};

// Sorted by ID.
std::vector<api::Peer> as_peers(const std::vector<etcd::Member>& members);

// The line to one process of etcd, over its private socket. Safe to use from any thread.
class LocalEtcd {
 public:
  // `metrics_url` is where the same process serves its metrics. `shared_port` is the gRPC target at which it is to
  // serve both plain and TLS clients, if it is. `jwt_key` is the one that it was started with. If it runs only to make
  // a raft snapshot, `snapshot_folder` is where that will appear, and it is never found to be more than Starting.
  // `client_port` is how a client would reach it, which is tried until it has worked once.
  LocalEtcd(const std::string& socket, const std::string& metrics_url, std::string shared_port,
            const std::string& jwt_key, std::string snapshot_folder, std::optional<etcd::Endpoint> client_port);
  // For an etcd that has no private socket.
  LocalEtcd(int client_port, const std::string& metrics_url, const net::ClientTls& tls);

  Findings probe();
  [[nodiscard]] bool has_answered() const { return has_answered_; }
  // Has a leader pass leadership to a voter that it can reach. On any other member, does nothing.
  Status hand_over_leadership() const;

  // Succeeds once this member has applied all that was committed when the call began.
  Status catch_up(Duration limit) const;
  [[nodiscard]] Result<std::string> metrics(Duration limit) const;
  [[nodiscard]] const etcd::Client& client() const { return client_; }

 private:
  Findings probe_before_first_answer();
  bool has_made_snapshot(uint64_t applied_index);
  [[nodiscard]] bool turns_away_plain_clients() const;
  [[nodiscard]] Findings probe_once() const;
  std::string try_client_port();
  [[nodiscard]] std::string cluster_version() const;

  const etcd::Client client_;
  const Result<net::HttpClient> socket_http_;
  const Result<net::HttpClient> metrics_http_;
  const std::string shared_port_;
  const std::string snapshot_folder_;
  const std::optional<etcd::Endpoint> client_port_;
  std::atomic<bool> has_served_a_client_ = false;
  std::atomic<uint64_t> first_applied_index_ = 0;
  std::atomic<bool> has_answered_ = false;
  std::atomic<net::Clock::time_point> listening_since_{net::Clock::time_point::max()};
};

}  // namespace quorate::agent
