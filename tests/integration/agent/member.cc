#include "integration/agent/member.h"

#include <csignal>
#include <filesystem>
#include <thread>

#include "agent/protocol/protocol.h"
#include "agent/record.h"
#include "api/names.h"
#include "lib/base/format.h"
#include "lib/net/http_client.h"
#include "lib/pki/digest.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;

// Every PKCS#8 key begins alike, so this takes its second line.
std::string line_of(const std::string& key) { return key.substr(key.find('\n') + 66, 32); }

}  // namespace

Member::Member(const std::string& name, const std::string& address, std::string etcd, const Authorities& authorities)
    : assignment{.epoch = 1,
                 .etcd_name = name,
                 .address = address,
                 .client_port = kClientPort,
                 .peer_port = kPeerPort,
                 .data_directory = "data",
                 .config = {.client_plain = true},
                 .client_trust_pem = authorities.client.certificate,
                 .peer_trust_pem = authorities.peer.certificate,
                 .jwt_key_pem = authorities.jwt_key},
      executable(std::move(etcd)),
      authorities_(authorities),
      token_(pki::random_hex(32)) {
  for (const char* part : {"/volume", "/control", "/scratch"}) fs::create_directory(folder_.path() + part);
  must(write_file_durably(folder_.path() + "/control/token", token_));
  must(write_file_durably(folder_.path() + "/control/ca.crt", authorities.control.certificate));
  const pki::KeyPair caller = make_caller(authorities.control);
  connection_ = std::make_unique<protocol::AgentConnection>(
      protocol::Target{address, kControlPort, token_, caller.certificate, caller.key}, [] {});
  start_agent();
}

void Member::start_agent() {
  agent_ = must(Process::start({fs::read_symlink("/proc/self/exe"), "agent", folder_.path(), assignment.etcd_name,
                                executable, assignment.address},
                               "/", [this](std::string_view line) {
                                 const std::lock_guard lock(log_mutex_);
                                 log_ += line;
                               }));
  eventually([&] {
    if (agent_->ending()) throw std::runtime_error("the agent ended: " + log());
    // As the operator does before it acts: a new process turns down calls that rest on a look at the last one.
    return Status(connection_->refresh());
  });
}

std::string Member::stop_agent() {
  agent_->terminate();
  eventually([&] { return agent_->ending() ? Status() : Error{Code::Timeout, "stop the agent", "it runs"}; });
  await_failure(*connection_, Code::AgentUnreachable);
  return *agent_->ending();
}

void Member::kill_agent() {
  agent_->kill();
  await_failure(*connection_, Code::AgentUnreachable);
}

void Member::signal_agent(int signal) const { kill(agent_->id(), signal); }

void Member::signal_etcd(int signal) const {
  const std::string child = must(read_file(format("/proc/{0}/task/{0}/children", agent_->id())));
  kill(std::stoi(child), signal);
  if (signal != SIGSTOP) return;
  // Its threads run on until one of them has been scheduled to take the signal.
  for (const auto& thread : std::filesystem::directory_iterator(format("/proc/{}/task", std::stoi(child)))) {
    while (must(read_file(thread.path() / "stat")).find(") T ") == std::string::npos) std::this_thread::yield();
  }
}

api::Report Member::await(api::EtcdState state) const {
  return await_report(*connection_, format("await state {} of {}", static_cast<int>(state), assignment.etcd_name),
                      [&](const api::Report& report) { return report.state == state; });
}

void Member::authorization(api::StartAuthorization::Kind kind, const std::string& initial_cluster) const {
  api::Assignment authorized = assignment;
  authorized.authorization = {kind, report().volume_id, initial_cluster, "first-epoch"};
  must(connection_->assign(authorized, false));
}

void Member::certify(api::Side side, const std::string& common_name) const {
  const pki::KeyPair& ca = side == api::Side::Client ? authorities_.client : authorities_.peer;
  const std::string request = must(connection_->signing_request(side));
  pki::Profile profile{common_name, {assignment.address}, true, true, wall_clock() - 1h, wall_clock() + 10h};
  api::Certificates certificates{side, "authority", common_name, must(pki::sign(ca, request, profile))};
  profile.names.clear();
  profile.server = false;
  if (side == api::Side::Peer) certificates.calling_pem = must(pki::sign(ca, request, profile));
  must(connection_->install(certificates));
}

Status Member::run(const api::Command& command) const {
  Status outcome;
  eventually([&] {
    outcome = connection_->run(command);
    return outcome.failed_with(Code::EtcdNotReady) ? outcome : Status();
  });
  return outcome;
}

std::string Member::peer_url() const {
  return (assignment.config.peer_tls ? "https://" : "http://") + api::host_and_port(assignment.address, kPeerPort);
}

etcd::Endpoint Member::plain() const { return {.target = protocol::grpc_target(assignment.address, kClientPort)}; }

etcd::Endpoint Member::tls() const {
  return {plain().target, authorities_.client.certificate, authorities_.user.certificate, authorities_.user.key};
}

void Member::put(const std::string& key, const std::string& value) const {
  const etcd::Client client(assignment.config.advertises_client_tls ? tls() : plain());
  eventually([&] { return client.put(key, value, 2s); });
}

std::string Member::get(const std::string& key) const {
  const etcd::Client client(assignment.config.advertises_client_tls ? tls() : plain());
  std::string value;
  eventually([&] {
    const auto answer = client.get(key, 2s);
    if (answer) value = answer->value_or("");
    return Status(answer);
  });
  return value;
}

void Member::etcdctl(std::vector<std::string> words) const {
  words.insert(words.begin(), {executable + "ctl", format("--endpoints={}:{}", assignment.address, kClientPort),
                               "--command-timeout=60s", "--dial-timeout=60s"});
  std::string output;
  const auto tool = must(Process::start(words, "/", [&](std::string_view line) { output += line; }));
  eventually([&] { return tool->ending() ? Status() : Error{Code::Timeout, "run etcdctl", "it still runs"}; });
  if (tool->ending() != "exited with status 0") throw std::runtime_error(output);
}

int Member::probe(const std::string& path) const {
  const auto client =
      must(net::HttpClient::create({.url = "http://" + api::host_and_port(assignment.address, kProbePort)}));
  return must(client.send({.target = path}, kPatience)).status;
}

std::string Member::log() const {
  const std::lock_guard lock(log_mutex_);
  return log_;
}

std::vector<std::string> Member::secrets() const {
  std::vector<std::string> secrets{token_, "PRIVATE KEY", line_of(authorities_.jwt_key)};
  const auto text = read_file(volume() + "/quorate.json");
  if (const auto record = agent::decode_record(text ? *text : "")) {
    if (record->client) secrets.push_back(line_of(record->client->key_pem));
    if (record->peer) secrets.push_back(line_of(record->peer->key_pem));
  }
  return secrets;
}

}  // namespace quorate::test
