#include "agent/local_etcd.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "agent/probe_key.h"
#include "lib/etcd/version.h"

namespace quorate::agent {
namespace {

using api::EtcdState;

constexpr Duration kAnswerLimit = 1500ms;
constexpr Duration kFirstAnswerLimit = 250ms;
// Longer than a member that has quorum takes to win or join an election.
constexpr Duration kElectionPatience = 2s;
constexpr Duration kHandoverLimit = 2s;

Result<std::string> fetch(const Result<net::HttpClient>& http, const char* path, Duration limit) {
  QUORATE_TRY(http);
  auto response = http->send({.target = path}, limit);
  QUORATE_TRY(response);
  return std::move(response->body);
}

// Raft's snapshots are called TERM-INDEX.snap, in hex.
uint64_t index_of_last_snapshot(const std::string& folder) {
  uint64_t last = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    if (file->path().extension() != ".snap") continue;
    const std::string name = file->path().stem();
    uint64_t index = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), index, 16);
    last = std::max(last, index);
  }
  return last;
}

}  // namespace

std::vector<api::Peer> as_peers(const std::vector<etcd::Member>& members) {
  std::vector<api::Peer> peers;
  for (const etcd::Member& member : members) {
    const std::string url = member.peer_urls.empty() ? "" : member.peer_urls.front();
    peers.push_back({api::MemberId{member.id}, member.name, url, member.learner});
  }
  std::ranges::sort(peers, {}, &api::Peer::id);
  return peers;
}

LocalEtcd::LocalEtcd(const std::string& socket, const std::string& metrics_url, std::string shared_port,
                     const std::string& jwt_key, std::string snapshot_folder, std::optional<etcd::Endpoint> client_port)
    : client_({.target = "unix:" + socket, .jwt_key = jwt_key}),
      socket_http_(net::HttpClient::create({.url = "unix://" + socket, .max_idle_connections = 1})),
      metrics_http_(net::HttpClient::create({.url = metrics_url, .max_idle_connections = 0})),
      shared_port_(std::move(shared_port)),
      snapshot_folder_(std::move(snapshot_folder)),
      client_port_(std::move(client_port)) {}

LocalEtcd::LocalEtcd(int client_port, const std::string& metrics_url, const net::ClientTls& tls)
    : client_({"ipv4:127.0.0.1:" + std::to_string(client_port), tls.ca, tls.certificate, tls.key}),
      socket_http_(net::HttpClient::create(
          {.url = "https://127.0.0.1:" + std::to_string(client_port), .tls = tls, .max_idle_connections = 1})),
      metrics_http_(net::HttpClient::create({.url = metrics_url, .max_idle_connections = 0})) {}

Findings LocalEtcd::probe() {
  if (!has_answered_) {
    const auto status = client_.status(kFirstAnswerLimit);
    if (!status) return probe_before_first_answer();
    if (!snapshot_folder_.empty()) return {.has_made_snapshot = has_made_snapshot(status->applied_index)};
    if (turns_away_plain_clients()) return {.turns_away_plain_clients = true};
    has_answered_ = true;
  }
  const net::Deadline patience(kAnswerLimit);
  Findings findings = probe_once();
  // A read fails at once when the leader changes under it, or when it overlaps this member's promotion.
  const bool interrupted = findings.state == EtcdState::WaitingForQuorum && findings.status->leader != 0;
  if (interrupted && patience.check()) findings = probe_once();
  if (findings.state == EtcdState::Serving) findings.client_port_problem = try_client_port();
  return findings;
}

// A flag can break the listener for clients and leave the private socket as it is.
std::string LocalEtcd::try_client_port() {
  if (!client_port_ || has_served_a_client_) return "";
  const Status read = etcd::Client(*client_port_).get(kProbeKey, kAnswerLimit);
  if (!read && !read.failed_with(Code::Unauthorized) && !read.failed_with(Code::Corrupt)) {
    return "a connection to its client port fails, so check the flags for TLS and for listeners";
  }
  has_served_a_client_ = true;
  return "";
}

// Until it has had quorum, etcd answers no call. But it opens its metrics port as soon as raft runs.
Findings LocalEtcd::probe_before_first_answer() {
  const auto now = net::Clock::now();
  if (listening_since_.load() == net::Clock::time_point::max()) {
    if (fetch(metrics_http_, "/", kFirstAnswerLimit)) listening_since_ = now;
    return {};
  }
  return {.state =
              now - listening_since_.load() < kElectionPatience ? EtcdState::Starting : EtcdState::WaitingForQuorum};
}

// etcd answers once it has applied an entry of its own. A snapshot follows every second entry, so it may lag by one.
bool LocalEtcd::has_made_snapshot(uint64_t applied_index) {
  if (first_applied_index_ == 0) first_applied_index_ = applied_index;
  return index_of_last_snapshot(snapshot_folder_) + 1 >= first_applied_index_;
}

// On a shared port, 3.4.23 and its like race as they start, and about every third time demand TLS of all gRPC clients.
bool LocalEtcd::turns_away_plain_clients() const {
  if (shared_port_.empty()) return false;
  return etcd::Client({.target = shared_port_}).status(kAnswerLimit).failed_with(Code::Timeout) &&
         client_.status(kFirstAnswerLimit);
}

Findings LocalEtcd::probe_once() const {
  // The read comes first, so that the alarms and members that follow are current.
  const auto began = net::Clock::now();
  const Status read = catch_up(kAnswerLimit);
  const auto took = net::Clock::now() - began;
  auto status = client_.status(kAnswerLimit);
  if (!status) return {.state = EtcdState::Unresponsive, .read_took = took};

  Findings findings{.state = EtcdState::WaitingForQuorum, .status = *status, .cluster_version = cluster_version()};
  findings.read_took = took;
  if (status->learner) {
    if (status->leader != 0) findings.state = EtcdState::Learning;
  } else if (read) {
    const auto members = client_.members(kAnswerLimit);
    findings.state = members ? EtcdState::Serving : EtcdState::Unresponsive;
    if (members) findings.membership = as_peers(*members);
    findings.auth_enabled = client_.has_met_auth(kAnswerLimit);
  }
  return findings;
}

Status LocalEtcd::catch_up(Duration limit) const {
  const Status read = client_.get(kProbeKey, limit);
  // etcd gives these refusals only after it has agreed on the read with a quorum.
  return read.failed_with(Code::Unauthorized) || read.failed_with(Code::Corrupt) ? Status() : read;
}

Result<std::string> LocalEtcd::metrics(Duration limit) const { return fetch(socket_http_, "/metrics", limit); }

std::string LocalEtcd::cluster_version() const {
  const auto body = fetch(socket_http_, "/version", kAnswerLimit);
  const auto series = body ? etcd::parse_cluster_version(*body) : std::nullopt;
  return series ? series->text() : "";
}

Status LocalEtcd::hand_over_leadership() const {
  if (!has_answered_) return {};
  const net::Deadline deadline(kHandoverLimit);
  const auto status = client_.status(deadline.remaining());
  QUORATE_TRY(status);
  if (status->leader != status->id) return {};
  auto members = client_.members(deadline.remaining());
  QUORATE_TRY(members);
  std::erase_if(*members, [&](const etcd::Member& member) { return member.learner || member.id == status->id; });
  if (members->empty()) return {};

  // Raft drops writes for a whole election timeout while it waits for a successor that is down.
  const auto page = metrics(deadline.remaining() / 2);
  const std::set<uint64_t> connected = page ? etcd::parse_connected_peers(*page) : std::set<uint64_t>();
  const auto successor =
      std::ranges::max_element(*members, {}, [&](const etcd::Member& member) { return connected.contains(member.id); });
  return client_.move_leader(successor->id, deadline.remaining());
}

}  // namespace quorate::agent
