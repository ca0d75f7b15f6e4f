#include "agent/protocol/connection.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/alarm.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "agent/protocol/agent.grpc.pb.h"
#include "agent/protocol/convert.h"
#include "agent/protocol/protocol.h"
#include "agent/protocol/report_publisher.h"
#include "api/names.h"
#include "lib/pki/digest.h"

namespace quorate::protocol {
namespace {

using Stub = wire::Agent::Stub;
using SteadyClock = std::chrono::steady_clock;

constexpr Duration kEnrolmentLimit = 3s;
constexpr Duration kCallLimit = 15s;
constexpr Duration kClockTolerance = 2s;

// With many lines, each is pinged more rarely, and its counters are told more rarely. A call finds a dead one at once.
constexpr Duration kPaceForEachLine = 100ms;
constexpr Duration kLongestBetweenPings = 60s;

std::atomic<int>& lines_open() {
  static std::atomic<int> count = 0;
  return count;
}

Duration pace() { return kPaceForEachLine * lines_open().load(); }

std::chrono::system_clock::time_point after(Duration delay) { return std::chrono::system_clock::now() + delay; }

// Brisk while a Pod is likely to be starting.
Duration retry_delay(SteadyClock::duration outage) {
  return std::clamp<Duration>(std::chrono::duration_cast<Duration>(outage) / 30, 100ms, 1s);
}

// Each attempt has a channel of its own, so that gRPC's back-off never adds to ours.
std::shared_ptr<grpc::Channel> dial(const Target& target,
                                    const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(kAgentName);
  const Duration between_pings = std::clamp(pace(), Duration(kKeepaliveMilliseconds), kLongestBetweenPings);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(between_pings.count()));
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // Despite its name, this limits one attempt to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, static_cast<int>(kEnrolmentLimit.count()));
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  return grpc::CreateCustomChannel(grpc_target(target.ip, target.port), credentials, arguments);
}

// Only a nonce is ever sent under these.
std::shared_ptr<grpc::ChannelCredentials> trusting_anyone(const Target& target) {
  namespace tls = grpc::experimental;
  tls::TlsChannelCredentialsOptions options;
  // The roots are not consulted, but without any gRPC loads the system's.
  options.set_certificate_provider(std::make_shared<tls::StaticDataCertificateProvider>(
      target.caller_certificate_pem,
      std::vector<tls::IdentityKeyCertPair>{{target.caller_key_pem, target.caller_certificate_pem}}));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
  options.set_verify_server_certs(false);
  options.set_certificate_verifier(std::make_shared<tls::NoOpCertificateVerifier>());
  options.set_check_call_host(false);
  return tls::TlsCredentials(options);
}

std::shared_ptr<grpc::ChannelCredentials> trusting_only(const std::string& certificate_pem, const Target& target) {
  return grpc::SslCredentials({certificate_pem, target.caller_key_pem, target.caller_certificate_pem});
}

}  // namespace

// One operation is outstanding at any time, and starts the next when it ends: enrol, follow, pause, enrol again.
// The last channel to be destroyed joins gRPC's callback threads, which must not happen on one of them. So a channel
// is dropped only once its successor is in use, and the final one by ~Link.
struct AgentConnection::State {
  struct Enrolment {
    explicit Enrolment(const std::shared_ptr<grpc::Channel>& channel) : stub(channel) {}

    Stub stub;
    grpc::ClientContext context;
    wire::Challenge challenge;
    wire::Proof proof;
  };

  // The connection to one proven agent process.
  struct Session : grpc::ClientReadReactor<wire::Report> {
    Session(State& owner, const std::shared_ptr<grpc::Channel>& channel) : state(owner), stub(channel) {}

    void OnReadDone(bool ok) override {
      if (!ok) return;
      if (has_more_silent_peers(state.accept(*this, take_incoming())) && state.on_silent_peer) state.on_silent_peer();
      if (is_time_to_tell()) state.on_change();
      StartRead(&incoming);
    }
    void OnDone(const grpc::Status& status) override { state.fail(state.describe("follow", status)); }

    // gRPC orders one read after another, but TSan can see that only through the lock.
    wire::Report take_incoming() {
      const std::lock_guard lock(state.mutex);
      return std::exchange(incoming, wire::Report());  // Clear() would keep its memory
    }

    bool has_more_silent_peers(const api::Report& report) {
      const auto count = std::ranges::count_if(report.latencies.peers, &api::PeerContact::is_silent);
      const std::lock_guard lock(state.mutex);
      return count > std::exchange(silent_peers, count);
    }

    bool is_time_to_tell() {
      const std::lock_guard lock(state.mutex);
      if (!std::exchange(has_news, false) && SteadyClock::now() - told_at < pace()) return false;
      told_at = SteadyClock::now();
      return true;
    }

    State& state;
    Stub stub;
    grpc::ClientContext context;
    wire::Empty request;
    wire::Report incoming;
    uint64_t sequence = 0;
    SteadyClock::time_point told_at;
    bool has_news = false;
    std::ptrdiff_t silent_peers = 0;
    bool broken = false;
  };

  State(Target where, std::function<void()> notify, std::function<void()> warn)
      : target(std::move(where)),
        on_change(std::move(notify)),
        on_silent_peer(std::move(warn)),
        latest(Error{Code::AgentUnreachable, operation("reach"), "no answer yet"}) {}

  [[nodiscard]] std::string operation(const std::string& verb) const {
    return verb + " the agent at " + api::host_and_port(target.ip, target.port);
  }

  [[nodiscard]] Error describe(const std::string& verb, const grpc::Status& status) const {
    const grpc::StatusCode code = status.error_code();
    const bool refused = code == grpc::UNIMPLEMENTED || code == grpc::FAILED_PRECONDITION;
    return {refused ? Code::AgentRefused : Code::AgentUnreachable, operation(verb),
            status.ok() ? "the agent is stopping" : status.error_message()};
  }

  void enrol() {
    const std::lock_guard lock(mutex);
    if (end_if_closed()) return;
    auto next = std::make_unique<Enrolment>(dial(target, trusting_anyone(target)));
    next->challenge.set_nonce(pki::random_hex(kNonceBytes));
    next->context.set_deadline(after(kEnrolmentLimit));
    next->stub.async()->Enrol(&next->context, &next->challenge, &next->proof,
                              [this](const grpc::Status& status) { judge_proof(status); });
    enrolment = std::move(next);
    session.reset();
  }

  void judge_proof(const grpc::Status& status) {
    if (!status.ok()) return fail(describe("reach", status));
    std::unique_lock lock(mutex);
    if (end_if_closed()) return;
    const std::string& certificate = enrolment->proof.certificate_pem();
    const std::string expected = prove(target.token, enrolment->challenge.nonce(), certificate);
    if (target.token.empty() || !pki::equal_in_constant_time(expected, enrolment->proof.mac())) {
      lock.unlock();
      return fail({Code::AgentUnproven, operation("enrol"), "it does not hold this member's token"});
    }
    session = std::make_shared<Session>(*this, dial(target, trusting_only(certificate, target)));
    session->stub.async()->Follow(&session->context, &session->request, session.get());
    session->StartRead(&session->incoming);
    session->StartCall();
    enrolment.reset();
  }

  void fail(Error error) {
    std::unique_lock lock(mutex);
    if (session) session->broken = true;
    if (latest.ok()) outage_began = SteadyClock::now();
    const bool changed = !closed && (latest.ok() || latest.error() != error);
    latest = std::move(error);
    lock.unlock();
    if (changed) on_change();
    lock.lock();
    if (end_if_closed()) return;
    pause = std::make_unique<grpc::Alarm>();
    pause->Set(after(retry_delay(SteadyClock::now() - outage_began)), [this](bool) { enrol(); });
  }

  // A reply may overtake the stream, or the stream a reply.
  api::Report accept(Session& from, const wire::Report& message) {
    const std::lock_guard lock(mutex);
    // A steady offset keeps the time of one event the same from report to report.
    const Duration measured = wall_clock() - Time(Duration(message.sent()));
    if (std::chrono::abs(measured - clock_offset) > kClockTolerance) clock_offset = measured;
    api::Report report = from_wire(message, clock_offset);
    if (!from.broken && message.sequence() >= from.sequence) {
      from.sequence = message.sequence();
      if (!latest || is_news(report, *latest)) from.has_news = true;
      latest = report;
    }
    return report;
  }

  struct Answer {
    api::Report report;
    wire::Reply reply;
  };

  template <typename Request>
  Result<Answer> call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, wire::Reply*),
                      const Request& request, Duration limit = kCallLimit) {
    std::unique_lock lock(mutex);
    QUORATE_TRY(latest);
    const std::shared_ptr<Session> line = session;
    lock.unlock();

    grpc::ClientContext context;
    if (const uint64_t known = fencing_token; known != 0)
      context.AddMetadata(kFencingTokenHeader, std::to_string(known));
    context.set_deadline(after(limit));
    wire::Reply reply;
    const grpc::Status status = (line->stub.*method)(&context, request, &reply);
    if (!status.ok()) return describe("call", status);
    api::Report report = accept(*line, reply.report());
    if (reply.has_failure())
      return Error{parse_code(reply.failure().code()), reply.failure().operation(), reply.failure().cause()};
    return Answer{std::move(report), std::move(reply)};
  }

  bool end_if_closed() {
    ended = closed;
    if (ended) has_ended.notify_all();
    return ended;
  }

  void close() {
    std::unique_lock lock(mutex);
    closed = true;
    if (enrolment) enrolment->context.TryCancel();
    if (session) session->context.TryCancel();
    if (pause) pause->Cancel();
    has_ended.wait(lock, [this] { return ended; });
  }

  const Target target;
  const std::function<void()> on_change;
  const std::function<void()> on_silent_peer;
  std::atomic<uint64_t> fencing_token = 0;

  std::mutex mutex;
  std::condition_variable has_ended;
  bool closed = false;
  bool ended = false;
  Result<api::Report> latest;
  Duration clock_offset{};
  SteadyClock::time_point outage_began = SteadyClock::now();
  std::unique_ptr<Enrolment> enrolment;
  std::shared_ptr<Session> session;
  std::unique_ptr<grpc::Alarm> pause;
};

AgentConnection::AgentConnection(Target target, std::function<void()> on_change, std::function<void()> on_silent_peer)
    : state_(std::make_shared<State>(std::move(target), std::move(on_change), std::move(on_silent_peer))) {
  // Debian builds Abseil with this aid for debugging, which takes a tenth of gRPC's time.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  ++lines_open();
  state_->enrol();
}

AgentConnection::~AgentConnection() {
  state_->close();
  --lines_open();
}

const Target& AgentConnection::target() const { return state_->target; }

Result<api::Report> AgentConnection::latest() const {
  const std::lock_guard lock(state_->mutex);
  return state_->latest;
}

Result<api::Report> AgentConnection::refresh() {
  auto answer = state_->call(&Stub::Refresh, wire::Empty());
  QUORATE_TRY(answer);
  state_->fencing_token = answer->reply.look();
  return std::move(answer->report);
}

Status AgentConnection::assign(const api::Assignment& assignment, bool restart,
                               const std::optional<api::EtcdConfig>& replaces) {
  wire::AssignRequest request;
  if (replaces) *request.mutable_replaces() = to_wire(*replaces);
  *request.mutable_assignment() = to_wire(assignment);
  request.set_restart(restart);
  return state_->call(&Stub::Assign, request);
}

Result<std::string> AgentConnection::signing_request(api::Side side) {
  wire::SigningRequest request;
  request.set_side(to_wire(side));
  auto answer = state_->call(&Stub::RequestSigning, request);
  QUORATE_TRY(answer);
  return answer->reply.signing_request_pem();
}

Status AgentConnection::install(const api::Certificates& certificates) {
  return state_->call(&Stub::Install, to_wire(certificates));
}

Status AgentConnection::instruct(const api::Instruction& instruction) {
  return state_->call(&Stub::Instruct, to_wire(instruction));
}

Status AgentConnection::set_accounts(const api::Accounts& accounts) {
  // etcd hashes each password slowly, on purpose.
  return state_->call(&Stub::SetAccounts, to_wire(accounts), 30s + 1s * std::ssize(accounts.users));
}

Result<api::SourceReport> AgentConnection::call_source(const api::SourceAccess& access,
                                                       const std::optional<api::Command>& command) {
  wire::SourceCall request = to_wire(access);
  if (command) *request.mutable_command() = to_wire(*command);
  const auto answer = state_->call(&Stub::CallSource, request, 30s);
  QUORATE_TRY(answer);
  return from_wire(answer->reply.source());
}

Status AgentConnection::run(const api::Command& command) {
  return state_->call(&Stub::Run, to_wire(command), time_allowed(command) + kCallLimit);
}

}  // namespace quorate::protocol
