#include "agent/protocol/connection.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <random>

#include "agent/protocol/server.h"
#include "lib/base/format.h"
#include "lib/net/http_client.h"
#include "lib/net/socket.h"
#include "lib/pki/digest.h"
#include "support/control.h"

namespace quorate::protocol {
namespace {

using api::MemberId;
using test::await_failure;
using test::await_report;
using test::code_of;
using test::must;

const api::EtcdConfig kConfig{{{"flag", "1"}}, "again", true, {"p"}, true, true, true, true, true, {"c", "d"}, "far:1"};
const api::StartAuthorization kAuthorization{api::StartAuthorization::Kind::Found, "volume", "a=http://a:1", "token"};

struct Arrivals {
  api::Accounts accounts;
  api::SourceAccess access;
  api::Assignment assignment;
  bool restart = false;
  api::Certificates certificates;
  api::Instruction instruction;
  std::vector<api::Command> commands;
};

const api::SourceReport kSource{
    7, api::MemberId{1}, "3.5.30", 9, true, {{api::MemberId{1}, "a", "b", true}}, {api::MemberId{1}}};

// Keeps what arrives, on the server's threads.
class Inbox : public Handler {
 public:
  void refresh() override {}
  Status instruct(const api::Instruction& given) override {
    const std::lock_guard lock(mutex_);
    kept_.instruction = given;
    return {};
  }
  Status assign(const api::Assignment& given, bool with_restart,
                const std::optional<api::EtcdConfig>& /*replaces*/) override {
    const std::lock_guard lock(mutex_);
    kept_.assignment = given;
    kept_.restart = with_restart;
    return {};
  }
  Result<std::string> signing_request(api::Side side) override {
    return std::string(side == api::Side::Peer ? "peer" : "client");
  }
  Status install(const api::Certificates& given) override {
    const std::lock_guard lock(mutex_);
    kept_.certificates = given;
    return {};
  }
  Status run(const api::Command& command) override {
    const std::lock_guard lock(mutex_);
    kept_.commands.push_back(command);
    return outcome_;
  }
  Status set_accounts(const api::Accounts& given) override {
    const std::lock_guard lock(mutex_);
    kept_.accounts = given;
    return {};
  }
  Result<api::SourceReport> call_source(const api::SourceAccess& given,
                                        const std::optional<api::Command>& command) override {
    const std::lock_guard lock(mutex_);
    kept_.access = given;
    if (command) kept_.commands.push_back(*command);
    return kSource;
  }

  Arrivals read() {
    const std::lock_guard lock(mutex_);
    return kept_;
  }
  void fail_commands(const Error& error) {
    const std::lock_guard lock(mutex_);
    outcome_ = error;
  }

 private:
  std::mutex mutex_;
  Arrivals kept_;
  Status outcome_;
};

class Connection : public testing::Test {
 protected:
  Connection() {
    std::random_device random;
    const pki::KeyPair caller = test::make_caller(ca);
    // An address of its own keeps the port free while the server is down.
    target = {format("127.251.{}.{}", random() % 250, 1 + random() % 250), 22382, "token", caller.certificate,
              caller.key};
    write("token", "token\n");
    write("ca.crt", ca.certificate);
    post({.volume_id = "first"});
    listen();
  }

  void write(const std::string& name, const std::string& text) {
    must(write_file_durably(folder.path() + "/" + name, text));
  }
  void post(api::Report report) { publisher.post(std::move(report), std::chrono::steady_clock::now()); }
  void listen() { server = must(serve({target.ip, target.port, folder.path(), folder.path()}, inbox, publisher)); }
  static api::Report await_volume(const AgentConnection& connection, const std::string& id) {
    return await_report(connection, "await volume " + id,
                        [&](const api::Report& report) { return report.volume_id == id; });
  }

  const pki::KeyPair ca = test::make_ca("control");
  test::Folder folder;
  Target target;
  Inbox inbox;
  ReportPublisher publisher;
  std::unique_ptr<Server> server;
};

TEST_F(Connection, AccountsAndCallsToASourceArriveWhole) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  using enum api::Access;
  const api::Accounts accounts{{{"app", "\xff", {{"/a", Read}, {"/b", Write}, {"", ReadWrite}}}}, false, "secret"};
  must(connection.set_accounts(accounts));
  EXPECT_EQ(inbox.read().accounts, accounts);

  const api::SourceAccess access{{"https://a:1"}, "ca", "certificate", "key", "root", "password"};
  EXPECT_EQ(must(connection.call_source(access)), kSource);
  EXPECT_EQ(inbox.read().access, access);
  must(connection.call_source(access, api::AddLearner{"url"}));
  EXPECT_EQ(inbox.read().commands, std::vector<api::Command>{api::AddLearner{"url"}});
}

TEST_F(Connection, EveryFieldOfAReportArrivesUnasked) {
  std::atomic<int> changes = 0;
  const AgentConnection connection(target, [&] { ++changes; });
  await_volume(connection, "first");
  api::Report report{api::kProtocol, "volume", api::DataState::Present, 1, 2};
  report.assigned = kConfig;
  report.running = api::EtcdConfig{};
  report.authorization = kAuthorization;
  report.client_leaf = {"c", "profile", Time(1h), Time(2h)};
  report.peer_leaf = {"p", "profile", Time(3h), Time(4h)};
  report.client_trust_pem = "client";
  report.peer_trust_pem = "peer";
  report.state = api::EtcdState::Learning;
  report.state_since = Time(5h);
  report.starts = 3;
  report.crashes = 4;
  report.last_error = "not UTF-8: \xff";
  report.version = "3.5.16";
  report.id = MemberId{~0ULL};
  report.cluster_id = 5;
  report.leader = MemberId{6};
  report.term = 7;
  report.applied_index = 8;
  report.revision = 9;
  report.db_size = 10;
  report.db_size_in_use = 11;
  report.cluster_version = "3.5";
  report.storage_version = "3.6";
  report.auth_enabled = true;
  report.client_port_problem = "refused";
  report.membership = {{MemberId{6}, "a", "http://a:1", true}};
  report.alarms = {{MemberId{6}, api::Alarm::Kind::Corrupt}};
  report.compacted_revision = 12;
  report.last_defragmentation = {Time(6h), 13, "request"};
  report.hash = {Time(7h), 14, 15, 0};
  report.data_directory = "data-1";
  report.fence = "fence";
  report.capture_order = "order";
  report.capture = api::CaptureReport{.order = "order", .capturing = true};
  report.job = api::JobReport{.request = "errand", .revision = 16};
  report.prepared_directory = "data-2";
  post(report);

  // Times arrive as ages, so all move alike.
  const api::Report received = await_volume(connection, "volume");
  const Duration shift = received.state_since - report.state_since;
  for (Time* time : {&report.state_since, &report.last_defragmentation->finished, &report.hash->taken}) *time += shift;
  EXPECT_EQ(received, report);
  EXPECT_GT(changes, 0);
}

TEST_F(Connection, EveryOrderArrivesWhole) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  const auto fields = [](const api::Assignment& a) {
    return std::tie(a.epoch, a.etcd_name, a.address, a.client_port, a.peer_port, a.data_directory, a.config,
                    a.authorization, a.client_trust_pem, a.peer_trust_pem, a.jwt_key_pem);
  };
  const api::Assignment assignment{1,       "name",         "address", 2,      3,    "data",
                                   kConfig, kAuthorization, "client",  "peer", "jwt"};
  must(connection.assign(assignment, true));
  EXPECT_TRUE(fields(inbox.read().assignment) == fields(assignment));
  EXPECT_TRUE(inbox.read().restart);

  EXPECT_EQ(must(connection.signing_request(api::Side::Peer)), "peer");
  must(connection.install({api::Side::Peer, "a", "b", "c", "d", "e"}));
  const auto [side, authority, profile, serving, calling, key] = inbox.read().certificates;
  EXPECT_EQ(side, api::Side::Peer);
  EXPECT_EQ(authority + profile + serving + calling + key, "abcde");

  const std::vector<api::Command> commands{api::AddLearner{"url"},
                                           api::PromoteLearner{MemberId{1}},
                                           api::RemoveMember{MemberId{2}},
                                           api::UpdatePeerUrl{MemberId{3}, "url"},
                                           api::MoveLeader{MemberId{4}},
                                           api::Compact{0},
                                           api::Defragment{},
                                           api::Disarm{{MemberId{5}, api::Alarm::Kind::Corrupt}},
                                           api::HashKeyspace{6},
                                           api::EnableDowngrade{"3.5"},
                                           api::CancelDowngrade{}};
  for (const api::Command& command : commands) must(connection.run(command));
  EXPECT_TRUE(inbox.read().commands == commands);

  const Error not_ready{Code::EtcdNotReady, "add", "unhealthy cluster"};
  inbox.fail_commands(not_ready);
  EXPECT_EQ(connection.run(api::Compact{1}).error(), not_ready);
  inbox.fail_commands({Code::FileError, "write", "disk full"});
  EXPECT_EQ(code_of(connection.run(api::Compact{1})), "AgentRefused");
}

TEST_F(Connection, EveryInstructionArrivesWhole) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  const auto arrival_of = [&]<typename Kind>(const Kind& instruction) {
    must(connection.instruct(instruction));
    return std::get<Kind>(inbox.read().instruction);
  };
  const api::Fence fence = arrival_of(api::Fence{"request", 7});
  EXPECT_EQ(std::tuple(fence.request, fence.epoch), std::tuple("request", 7));
  EXPECT_EQ(arrival_of(api::Unfence{"request"}).request, "request");
  EXPECT_EQ(arrival_of(api::DropJob{"request"}).request, "request");

  const api::StoreAccess store{"s3://bucket", {{"region", "here"}}, {{"key", std::string("\0\xff raw", 6)}}};
  const api::CaptureOrder order{
      "id",       store,    store, "ns/demo",
      "uid",      "ns/old", "abc", 2,
      "@daily",   5s,       24h,   {7, 4, 12},
      "snapshot", "demo-1", 2,     api::HandoverRecord{.successor = "west/demo", .request = "r1"}};
  EXPECT_EQ(arrival_of(api::SetCapture{order}).order, order);
  EXPECT_EQ(arrival_of(api::SetCapture{}).order, std::nullopt);
  const api::Job job{.kind = api::Job::Kind::PutBack,
                     .request = "request",
                     .store = store,
                     .moment = {.to_time = api::ExactTime{Time(1234ms)}},
                     .prefix = "\xff/",
                     .salvages = true,
                     .needs_every_copy = true,
                     .own_format_only = true,
                     .owner = "ns/demo",
                     .take_over_from = "ns/old",
                     .abandoned_history = "abc",
                     .accounts = api::Accounts{.auth = true, .root_password = "secret"},
                     .highest_revision = int64_t{1} << 60};
  EXPECT_EQ(arrival_of(api::StartJob{job}).job, job);
}

TEST_F(Connection, ACallerWithoutTheControlCasCertificateGetsNothing) {
  const pki::KeyPair stranger = test::make_caller(test::make_ca("control"));
  AgentConnection connection({target.ip, target.port, target.token, stranger.certificate, stranger.key}, [] {});
  await_failure(connection, Code::AgentUnreachable);
  EXPECT_EQ(code_of(connection.run(api::Compact{1})), "AgentUnreachable");
  EXPECT_TRUE(inbox.read().commands.empty());

  AgentConnection anonymous({target.ip, target.port, target.token}, [] {});
  await_failure(anonymous, Code::AgentUnreachable);
  const auto http =
      must(net::HttpClient::create({format("https://{}:{}", target.ip, target.port), {.insecure = true}}));
  EXPECT_FALSE(http.send({}, test::kPatience));
}

TEST_F(Connection, AnAgentWithoutTheTokenIsToldNothingUntilItHasIt) {
  write("token", "another member's");
  AgentConnection connection(target, [] {});
  await_failure(connection, Code::AgentUnproven);
  EXPECT_EQ(code_of(connection.assign({.jwt_key_pem = "secret"}, false)), "AgentUnproven");
  EXPECT_EQ(inbox.read().assignment.jwt_key_pem, "");
  write("token", target.token);
  EXPECT_EQ(await_volume(connection, "first").volume_id, "first");
}

TEST_F(Connection, AnAgentFollowsAControlCaThatComesLateOrChanges) {
  server.reset();
  std::filesystem::remove(folder.path() + "/ca.crt");
  listen();
  const AgentConnection connection(target, [] {});
  await_failure(connection, Code::AgentUnreachable);
  write("ca.crt", ca.certificate);
  await_volume(connection, "first");

  const pki::KeyPair next_ca = test::make_ca("next");
  const pki::KeyPair caller = test::make_caller(next_ca);
  write("ca.crt", next_ca.certificate);
  await_volume(AgentConnection({target.ip, target.port, target.token, caller.certificate, caller.key}, [] {}), "first");
  EXPECT_EQ(await_failure(AgentConnection(target, [] {}), Code::AgentUnreachable).code, Code::AgentUnreachable);
}

TEST_F(Connection, ALinkEnrolsANewAgentProcessByItself) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  server.reset();
  await_failure(connection, Code::AgentUnreachable);
  EXPECT_EQ(code_of(connection.refresh()), "AgentUnreachable");
  post({.volume_id = "second"});
  listen();
  await_volume(connection, "second");
  EXPECT_EQ(must(connection.refresh()).volume_id, "second");
}

TEST_F(Connection, ANewAgentProcessTurnsDownCallsThatRestOnALookAtTheLastOne) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  must(connection.refresh());
  server.reset();
  post({.volume_id = "second"});
  listen();
  await_volume(connection, "second");

  const api::Command command = api::Defragment{"request"};
  EXPECT_EQ(code_of(connection.run(command)), "EtcdNotReady");
  must(connection.refresh());
  must(connection.run(command));
  EXPECT_EQ(inbox.read().commands.size(), 1);
}

TEST_F(Connection, ALaterLookVoidsTheCallsThatRestOnAnEarlierOne) {
  AgentConnection late(target, [] {});
  AgentConnection successor(target, [] {});
  await_volume(late, "first");
  await_volume(successor, "first");
  must(late.refresh());
  must(successor.refresh());

  const api::Command command = api::Defragment{"request"};
  for (const Status& outcome : {late.run(command), late.assign({}, true), late.install({}), late.set_accounts({}),
                                late.instruct(api::DropJob{}), Status(late.call_source({}, command))}) {
    EXPECT_TRUE(outcome.failed_with(Code::EtcdNotReady));
  }
  EXPECT_TRUE(inbox.read().commands.empty());
  EXPECT_FALSE(inbox.read().restart);
  must(late.call_source({}));

  must(successor.run(command));
  must(late.refresh());
  must(late.run(command));
  EXPECT_EQ(inbox.read().commands.size(), 2);
}

TEST_F(Connection, SilentConnectionsGiveWayAtTheLimit) {
  std::vector<net::Socket> silent;
  while (silent.size() < 200) {
    silent.push_back(
        must(net::Socket::connect(*net::ip_address(target.ip, target.port), net::Deadline(test::kPatience))));
  }
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  must(connection.refresh());
  EXPECT_FALSE(silent.front().is_quiet());
  EXPECT_LT(std::ranges::count_if(silent, &net::Socket::is_quiet), 128);
}

TEST_F(Connection, ConnectionsThatEndLeaveNoDescriptors) {
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = descriptors();
  for (int round = 0; round < 30; ++round) {
    must(net::Socket::connect(*net::ip_address(target.ip, target.port), net::Deadline(test::kPatience)));
  }
  await_volume(AgentConnection(target, [] {}), "first");
  test::eventually(
      [&] { return descriptors() < before + 10 ? Status() : Error{Code::Timeout, "", "they are still open"}; });
}

TEST_F(Connection, AnOversizedOrderIsRefusedWithTheLimit) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  must(connection.assign({.client_trust_pem = std::string(15 << 20, 'x')}, false));
  const Status refused = connection.assign({.client_trust_pem = std::string(16 << 20, 'x')}, false);
  EXPECT_NE(refused.error().cause.find("16777216"), std::string::npos) << refused.error().cause;
  must(connection.refresh());
}

TEST_F(Connection, MessagesOfAnySizeArriveWholeBothWays) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  for (const size_t size : {900, 1024, 8192, 16384, 17408, 100000, 2000000}) {
    const std::string text = pki::random_hex(size / 2);
    must(connection.assign({.client_trust_pem = text}, false));
    EXPECT_TRUE(inbox.read().assignment.client_trust_pem == text) << size;
    post({.volume_id = std::to_string(size), .client_trust_pem = text});
    EXPECT_TRUE(await_volume(connection, std::to_string(size)).client_trust_pem == text) << size;
  }
}

// With a small GRPC_ARG_TSI_MAX_FRAME_SIZE, gRPC corrupts the stream when a write exactly fills its last TLS record.
TEST_F(Connection, NoLengthOfAnOrderBreaksTheConnection) {
  AgentConnection connection(target, [] {});
  await_volume(connection, "first");
  for (size_t length = 0; length <= 17'000; ++length) {
    api::Assignment assignment;
    assignment.data_directory.assign(length, 'x');
    const Status outcome = connection.assign(assignment, false, std::nullopt);
    ASSERT_TRUE(outcome) << length << ": " << outcome.error().message();
  }
}

TEST_F(Connection, APortThatIsTakenIsNamed) {
  const auto second = serve({target.ip, target.port, folder.path(), folder.path()}, inbox, publisher);
  EXPECT_EQ(second.error().message(), format("listen on {}:{}: Address already in use", target.ip, target.port));
}

TEST_F(Connection, AConnectionCanEndAtAnyMoment) {
  std::atomic<int> late_calls = 0;
  std::array<std::atomic<bool>, 100> ended{};
  for (size_t round = 0; round < ended.size(); ++round) {
    if (round == ended.size() / 2) server.reset();
    {
      const AgentConnection connection(target, [&, round] { late_calls += ended[round] ? 1 : 0; });
      std::this_thread::sleep_for(round % 25 * 1ms);
    }
    ended[round] = true;
  }
  EXPECT_EQ(late_calls, 0);
}

}  // namespace
}  // namespace quorate::protocol
