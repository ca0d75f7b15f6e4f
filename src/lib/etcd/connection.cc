#include "lib/etcd/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <array>

#include "lib/etcd/token.h"
#include "lib/net/http_client.h"

namespace quorate::etcd {
namespace {

// etcd's own clients tell its errors apart by their text too; the status codes differ between releases.
constexpr auto kCodesByText = std::to_array<std::pair<std::string_view, Code>>({
    {"rpc not supported for learner", Code::IsLearner},
    {"in sync with leader", Code::NotReady},
    {"not enough started members", Code::NotReady},
    {"unhealthy cluster", Code::NotReady},
    {"not leader", Code::NotReady},
    {"too many requests", Code::NotReady},
    {"timed out", Code::Timeout},
    {"deadline exceeded", Code::Timeout},
    {"can only promote a learner member", Code::NotLearner},
    {"member not found", Code::MemberNotFound},
    {"Peer URLs already exists", Code::PeerUrlExists},
    {"has been compacted", Code::Compacted},
    {"is a future revision", Code::FutureRevision},
    {"database space exceeded", Code::NoSpace},
    {"corrupt cluster", Code::Corrupt},
    {"user name is empty", Code::Unauthorized},
    {"permission denied", Code::Unauthorized},
    {"invalid auth token", Code::Unauthorized},
    {"revision of auth store is old", Code::Unauthorized},
    {"authentication failed", Code::Unauthorized},
    {"user name not found", Code::NoSuchUser},
    {"role name not found", Code::NoSuchRole},
    {"lease already exists", Code::LeaseExists},
    {"requested lease not found", Code::LeaseNotFound},
    {"request is too large", Code::TooLarge},
    {"too many operations", Code::TooLarge},
    {"larger than max", Code::TooLarge},
    {"downgrade job in progress", Code::DowngradeInProgress},
    {"no inflight downgrade job", Code::NoDowngrade},
});

Code code_of(const grpc::Status& status) {
  for (const auto& [text, code] : kCodesByText) {
    if (status.error_message().find(text) != std::string::npos) return code;
  }
  switch (status.error_code()) {
    case grpc::DEADLINE_EXCEEDED: return Code::Timeout;
    case grpc::UNAVAILABLE: return Code::NotReady;
    case grpc::UNIMPLEMENTED: return Code::Unimplemented;
    default: return Code::EtcdError;
  }
}

std::shared_ptr<grpc::Channel> connect(const Endpoint& endpoint) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // etcd hangs up on a client that pings more often than it likes.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // A message is as large as what etcd once accepted.
  arguments.SetMaxReceiveMessageSize(-1);
  // Without those pings, the window of a stream would stay at 64 KiB.
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1 << 20);
  if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  const auto credentials = endpoint.trusted.empty()
                               ? grpc::InsecureChannelCredentials()
                               : grpc::SslCredentials({endpoint.trusted, endpoint.key, endpoint.certificate});
  return grpc::CreateCustomChannel(endpoint.target, credentials, arguments);
}

}  // namespace

Error error_of(const grpc::Status& status, const char* operation) {
  return {code_of(status), operation, status.error_message()};
}

Connection::Connection(const Endpoint& endpoint)
    : target(endpoint.target),
      channel(connect(endpoint)),
      stubs(channel, channel, channel, channel, channel, channel),
      token(endpoint.jwt_key.empty() ? endpoint.token : sign_root_token(endpoint.jwt_key)),
      jwt_key_(endpoint.jwt_key),
      read_token_(endpoint.token) {}

Status Connection::prepare(grpc::ClientContext& context, const Call& call) const {
  QUORATE_TRY(token);
  const std::string& shown = call.token != nullptr ? *call.token : *token;
  if (!shown.empty()) context.AddMetadata("token", shown);
  if (call.needs_leader) context.AddMetadata("hasleader", "true");
  context.set_wait_for_ready(call.waits_for_connection);
  return {};
}

Result<pb::RangeResponse> Connection::read(const pb::RangeRequest& request, const char* operation, Duration limit) {
  std::unique_lock lock(mutex_);
  const std::string held = read_token_;
  lock.unlock();
  auto response = invoke(&pb::KV::Stub::Range, request, {operation, limit, true, false, &held});
  if (!response.failed_with(Code::Unauthorized) || jwt_key_.empty()) return response;

  const auto revision = auth_revision(limit);
  if (!revision) return response;
  const auto fresh = sign_root_token(jwt_key_, *revision);
  QUORATE_TRY(fresh);
  lock.lock();
  read_token_ = *fresh;
  lock.unlock();
  return invoke(&pb::KV::Stub::Range, request, {operation, limit, true, false, &*fresh});
}

Result<bool> Connection::refuses_strangers(Duration limit) {
  pb::RangeRequest request;
  request.set_key(std::string{'\0'});
  request.set_keys_only(true);
  request.set_serializable(true);
  const std::string anonymous;
  const auto read = invoke(&pb::KV::Stub::Range, request,
                           {.operation = "read the state of auth", .limit = limit, .token = &anonymous});
  if (!read && !read.failed_with(Code::Unauthorized)) return read.error();
  return !read.ok();
}

bool Connection::reads_with_token() {
  const std::scoped_lock lock(mutex_);
  return !read_token_.empty();
}

Result<std::string> Connection::fetch(const char* path, const char* operation, Duration limit) const {
  constexpr std::string_view kScheme = "unix:";
  if (!target.starts_with(kScheme)) return Error{Code::Unimplemented, operation, "the target is not a Unix socket"};
  const auto http = net::HttpClient::create({.url = "unix://" + target.substr(kScheme.size())});
  QUORATE_TRY(http);
  auto response = http->send({.target = path}, limit);
  if (!response) return Error{Code::NotReady, operation, response.error().message()};
  return std::move(response->body);
}

Result<uint64_t> Connection::auth_revision(Duration limit) const {
  constexpr const char* kOperation = "read the state of auth";
  const auto metrics = fetch("/metrics", kOperation, limit);
  QUORATE_TRY(metrics);
  const auto revision = parse_auth_revision(*metrics);
  if (!revision) return Error{Code::Unimplemented, kOperation, "etcd's metrics lack the auth revision"};
  return *revision;
}

}  // namespace quorate::etcd
