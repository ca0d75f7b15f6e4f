#include "agent/protocol/server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <charconv>

#include "agent/protocol/acceptor.h"
#include "agent/protocol/agent.grpc.pb.h"
#include "agent/protocol/convert.h"
#include "agent/protocol/fencing_tokens.h"
#include "agent/protocol/protocol.h"
#include "lib/base/files.h"
#include "lib/net/listener.h"
#include "lib/pki/pki.h"

namespace quorate::protocol {
namespace {

constexpr int kMostThreads = 32;
constexpr int kLargestMessage = 16 << 20;
constexpr Duration kCancellationCheck = 200ms;
constexpr Duration kShutdownGrace = 50ms;
constexpr Duration kTimeToTakeEffect = 1s;
constexpr unsigned kAuthorityRereadSeconds = 1;

wire::Report stamped(const ReportPublisher::Posting& posting) {
  wire::Report message = to_wire(posting.report);
  message.set_sequence(posting.sequence);
  message.set_sent(wall_clock().time_since_epoch().count());
  return message;
}

std::optional<uint64_t> fencing_token_of(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find(kFencingTokenHeader);
  if (header == context.client_metadata().end()) return std::nullopt;
  uint64_t fencing_token = 0;
  std::from_chars(header->second.begin(), header->second.end(), fencing_token);
  return fencing_token;
}

// It lives as long as the process and is trusted only by pinning, so no clock may be able to reject it.
Result<pki::KeyPair> make_identity() {
  using std::chrono::January;
  using std::chrono::sys_days;
  return pki::make_self_signed({.common_name = kAgentName,
                                .names = {kAgentName},
                                .server = true,
                                .not_before = sys_days(1970y / January / 1),
                                .not_after = sys_days(2200y / January / 1)});
}

std::shared_ptr<grpc::ServerCredentials> credentials(const std::string& identity_file, const std::string& ca_file) {
  namespace tls = grpc::experimental;
  tls::TlsServerCredentialsOptions options(std::make_shared<tls::FileWatcherCertificateProvider>(
      identity_file, identity_file, ca_file, kAuthorityRereadSeconds));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return tls::TlsServerCredentials(options);
}

class Service final : public wire::Agent::Service {
 public:
  Service(std::string token_file, std::string certificate, Handler& handler, const ReportPublisher& publisher)
      : token_file_(std::move(token_file)),
        certificate_(std::move(certificate)),
        handler_(handler),
        publisher_(publisher) {}

  grpc::Status Enrol(grpc::ServerContext*, const wire::Challenge* challenge, wire::Proof* proof) override {
    // A fixed length leaves one way to split what the proof covers.
    if (challenge->nonce().size() != 2 * kNonceBytes) return {grpc::INVALID_ARGUMENT, "the nonce has the wrong length"};
    const auto token = read_file(token_file_);
    if (!token) return {grpc::FAILED_PRECONDITION, token.error().message()};
    proof->set_certificate_pem(certificate_);
    proof->set_mac(prove(*token, challenge->nonce(), certificate_));
    return grpc::Status::OK;
  }

  grpc::Status Follow(grpc::ServerContext* context, const wire::Empty*,
                      grpc::ServerWriter<wire::Report>* stream) override {
    uint64_t heard = 0;
    while (!context->IsCancelled()) {
      const auto posting = publisher_.await(heard, kCancellationCheck);
      if (!posting) continue;
      if (!stream->Write(stamped(*posting))) break;
      heard = posting->announcements;
    }
    return grpc::Status::OK;
  }

  grpc::Status Refresh(grpc::ServerContext*, const wire::Empty*, wire::Reply* reply) override {
    reply->set_look(fencing_tokens_.begin(kTimeToTakeEffect));
    handler_.refresh();
    return answer({}, *reply);
  }

  grpc::Status Assign(grpc::ServerContext* context, const wire::AssignRequest* request, wire::Reply* reply) override {
    std::optional<api::EtcdConfig> replaces;
    if (request->has_replaces()) replaces = from_wire(request->replaces());
    return carry_out(*context, *reply,
                     [&] { return handler_.assign(from_wire(request->assignment()), request->restart(), replaces); });
  }

  grpc::Status RequestSigning(grpc::ServerContext*, const wire::SigningRequest* request, wire::Reply* reply) override {
    const auto side = from_wire(request->side());
    if (!side) return answer(side, *reply);
    const auto pem = handler_.signing_request(*side);
    if (pem) reply->set_signing_request_pem(*pem);
    return answer(pem, *reply);
  }

  grpc::Status Install(grpc::ServerContext* context, const wire::Certificates* request, wire::Reply* reply) override {
    const auto certificates = from_wire(*request);
    return carry_out(*context, *reply,
                     [&] { return certificates ? handler_.install(*certificates) : Status(certificates); });
  }

  grpc::Status Run(grpc::ServerContext* context, const wire::Command* request, wire::Reply* reply) override {
    const auto command = from_wire(*request);
    return carry_out(*context, *reply, [&] { return command ? handler_.run(*command) : Status(command); });
  }

  grpc::Status Instruct(grpc::ServerContext* context, const wire::Instruction* request, wire::Reply* reply) override {
    const auto instruction = from_wire(*request);
    return carry_out(*context, *reply,
                     [&] { return instruction ? handler_.instruct(*instruction) : Status(instruction); });
  }

  grpc::Status SetAccounts(grpc::ServerContext* context, const wire::Accounts* request, wire::Reply* reply) override {
    return carry_out(*context, *reply, [&] { return handler_.set_accounts(from_wire(*request)); });
  }

  grpc::Status CallSource(grpc::ServerContext* context, const wire::SourceCall* request, wire::Reply* reply) override {
    std::optional<api::Command> command;
    if (request->has_command()) {
      const auto given = from_wire(request->command());
      if (!given) return answer(given, *reply);
      command = *given;
    }
    const auto call = [&]() -> Status {
      const auto report = handler_.call_source(from_wire(*request), command);
      if (report) *reply->mutable_source() = to_wire(*report);
      return report;
    };
    return command ? carry_out(*context, *reply, call) : answer(call(), *reply);
  }

 private:
  grpc::Status carry_out(const grpc::ServerContext& context, wire::Reply& reply, const std::function<Status()>& work) {
    return answer(fencing_tokens_.admit(fencing_token_of(context), work), reply);
  }

  grpc::Status answer(const Status& outcome, wire::Reply& reply) const {
    *reply.mutable_report() = stamped(publisher_.read());
    if (!outcome) {
      const Error& error = outcome.error();
      // Whatever else kept the agent from it, such as a full disk, is a refusal to the operator.
      const bool from_etcd =
          error.code == Code::EtcdNotReady || error.code == Code::EtcdError || error.code == Code::SourceUnreachable;
      reply.mutable_failure()->set_code(name_of(from_etcd ? error.code : Code::AgentRefused));
      reply.mutable_failure()->set_operation(error.operation);
      reply.mutable_failure()->set_cause(error.cause);
    }
    return grpc::Status::OK;
  }

  const std::string token_file_;
  const std::string certificate_;
  Handler& handler_;
  const ReportPublisher& publisher_;
  FencingTokens fencing_tokens_;
};

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(std::unique_ptr<Service> service) : service_(std::move(service)) {}
  ~GrpcServer() override {
    gate_.reset();
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  Status start(Descriptor listener, const std::shared_ptr<grpc::ServerCredentials>& credentials) {
    grpc::ResourceQuota quota;
    quota.SetMaxThreads(kMostThreads);
    grpc::ServerBuilder builder;
    builder.SetResourceQuota(quota);
    builder.SetMaxReceiveMessageSize(kLargestMessage);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                               static_cast<int>(LimitedAcceptor::kLongestHandshake.count()));
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    // Each follower holds a thread, which an operator that vanished must not keep.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kAgentsKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5 * kKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    auto acceptor = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
    builder.RegisterService(service_.get());
    server_ = builder.BuildAndStart();
    if (!server_) return Error{Code::ListenFailed, "serve the operator", "gRPC did not start"};
    port_ = net::port_of(listener);
    gate_.emplace(std::move(listener), std::move(acceptor));
    return {};
  }

  [[nodiscard]] int port() const override { return port_; }

 private:
  std::unique_ptr<Service> service_;
  std::unique_ptr<grpc::Server> server_;
  std::optional<LimitedAcceptor> gate_;
  int port_ = 0;
};

}  // namespace

Result<std::unique_ptr<Server>> serve(const ServerOptions& options, Handler& handler,
                                      const ReportPublisher& publisher) {
  const auto identity = make_identity();
  QUORATE_TRY(identity);
  // gRPC follows a changing CA only when the server's own certificate is in a file too.
  const std::string identity_file = options.private_directory + "/control.pem";
  QUORATE_TRY(write_file_durably(identity_file, identity->certificate + identity->key));

  auto listener = net::listen_on(options.address, static_cast<uint16_t>(options.port));
  QUORATE_TRY(listener);
  auto server = std::make_unique<GrpcServer>(
      std::make_unique<Service>(options.control_directory + "/token", identity->certificate, handler, publisher));
  QUORATE_TRY(server->start(*std::move(listener), credentials(identity_file, options.control_directory + "/ca.crt")));
  return std::unique_ptr<Server>(std::move(server));
}

}  // namespace quorate::protocol
