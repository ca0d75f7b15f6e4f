#include "etcd/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <array>

#include "etcd/rpc.grpc.pb.h"

namespace quorate::etcd {
namespace {

namespace pb = etcdserverpb;

// etcd's own clients tell its errors apart by their text too; the status codes differ between releases.
constexpr auto kCodesByText = std::to_array<std::pair<std::string_view, const char*>>({
    {"rpc not supported for learner", "IsLearner"},
    {"in sync with leader", "NotReady"},
    {"not enough started members", "NotReady"},
    {"unhealthy cluster", "NotReady"},
    {"not leader", "NotReady"},
    {"too many requests", "NotReady"},
    {"timed out", "Timeout"},
    {"deadline exceeded", "Timeout"},
    {"can only promote a learner member", "NotLearner"},
    {"member not found", "MemberNotFound"},
    {"Peer URLs already exists", "PeerUrlExists"},
    {"has been compacted", "Compacted"},
    {"is a future revision", "FutureRevision"},
    {"database space exceeded", "NoSpace"},
    {"corrupt cluster", "Corrupt"},
    {"user name is empty", "Unauthorized"},
    {"permission denied", "Unauthorized"},
    {"downgrade job in progress", "DowngradeInProgress"},
    {"no inflight downgrade job", "NoDowngrade"},
});

const char* code_of(const grpc::Status& status) {
  for (const auto& [text, code] : kCodesByText) {
    if (status.error_message().find(text) != std::string::npos) return code;
  }
  switch (status.error_code()) {
    case grpc::DEADLINE_EXCEEDED: return "Timeout";
    case grpc::UNAVAILABLE: return "NotReady";
    case grpc::UNIMPLEMENTED: return "Unimplemented";
    default: return "EtcdError";
  }
}

struct Call {
  const char* operation;
  Duration limit;
  bool needs_leader = false;
  bool waits_for_connection = false;
};

template <typename Stub, typename Request, typename Response>
Result<Response> invoke(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                        const Request& request, const Call& call) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + call.limit);
  context.set_wait_for_ready(call.waits_for_connection);
  if (call.needs_leader) context.AddMetadata("hasleader", "true");
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) return Error{code_of(status), call.operation, status.error_message()};
  return response;
}

std::shared_ptr<grpc::Channel> connect(const Endpoint& endpoint) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // etcd hangs up on a client that pings more often than it likes.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const auto credentials = endpoint.trusted.empty()
                               ? grpc::InsecureChannelCredentials()
                               : grpc::SslCredentials({endpoint.trusted, endpoint.key, endpoint.certificate});
  return grpc::CreateCustomChannel(endpoint.target, credentials, arguments);
}

pb::MemberRequest naming(uint64_t id) {
  pb::MemberRequest request;
  request.set_id(id);
  return request;
}

pb::AlarmRequest alarm_request(pb::AlarmRequest::Action action, const Alarm& alarm) {
  pb::AlarmRequest request;
  request.set_action(action);
  request.set_member_id(alarm.member);
  request.set_alarm(alarm.kind == Alarm::Kind::NoSpace ? pb::AlarmRequest::NOSPACE : pb::AlarmRequest::CORRUPT);
  return request;
}

}  // namespace

struct Client::Stubs {
  explicit Stubs(const std::shared_ptr<grpc::Channel>& channel) : kv(channel), cluster(channel), maintenance(channel) {}

  pb::KV::Stub kv;
  pb::Cluster::Stub cluster;
  pb::Maintenance::Stub maintenance;
};

Client::Client(const Endpoint& endpoint) : stubs_(std::make_unique<Stubs>(connect(endpoint))) {}
Client::~Client() = default;

Result<std::optional<std::string>> Client::get(const std::string& key, Duration limit) const {
  pb::RangeRequest request;
  request.set_key(key);
  const auto response = invoke(stubs_->kv, &pb::KV::Stub::Range, request, {"read", limit, true});
  QUORATE_TRY(response);
  return response->kvs().empty() ? std::nullopt : std::optional(response->kvs(0).value());
}

Status Client::put(const std::string& key, const std::string& value, Duration limit) const {
  pb::PutRequest request;
  request.set_key(key);
  request.set_value(value);
  return invoke(stubs_->kv, &pb::KV::Stub::Put, request, {"write", limit, true});
}

Status Client::compact(int64_t revision, Duration limit) const {
  pb::CompactionRequest request;
  request.set_revision(revision);
  request.set_physical(true);
  return invoke(stubs_->kv, &pb::KV::Stub::Compact, request, {"compact", limit, true});
}

Result<std::vector<Member>> Client::members(Duration limit) const {
  const auto response = invoke(stubs_->cluster, &pb::Cluster::Stub::MemberList, pb::Empty(), {"list members", limit});
  QUORATE_TRY(response);
  std::vector<Member> members;
  for (const pb::Member& member : response->members()) {
    members.push_back(
        {member.id(), member.name(), {member.peer_urls().begin(), member.peer_urls().end()}, member.is_learner()});
  }
  return members;
}

Status Client::add_learner(const std::string& peer_url, Duration limit) const {
  pb::MemberAddRequest request;
  request.add_peer_urls(peer_url);
  request.set_is_learner(true);
  return invoke(stubs_->cluster, &pb::Cluster::Stub::MemberAdd, request, {"add a learner", limit, true});
}

Status Client::promote(uint64_t id, Duration limit) const {
  return invoke(stubs_->cluster, &pb::Cluster::Stub::MemberPromote, naming(id), {"promote a learner", limit, true});
}

Status Client::remove(uint64_t id, Duration limit) const {
  return invoke(stubs_->cluster, &pb::Cluster::Stub::MemberRemove, naming(id), {"remove a member", limit, true});
}

Status Client::update_peer_url(uint64_t id, const std::string& peer_url, Duration limit) const {
  pb::MemberUpdateRequest request;
  request.set_id(id);
  request.add_peer_urls(peer_url);
  return invoke(stubs_->cluster, &pb::Cluster::Stub::MemberUpdate, request, {"update a peer URL", limit, true});
}

Result<MemberStatus> Client::status(Duration limit) const {
  const auto response = invoke(stubs_->maintenance, &pb::Maintenance::Stub::Status, pb::Empty(),
                               {.operation = "read status", .limit = limit, .waits_for_connection = true});
  QUORATE_TRY(response);
  MemberStatus status{.id = response->header().member_id(),
                      .cluster_id = response->header().cluster_id(),
                      .leader = response->leader(),
                      .term = response->raft_term(),
                      .applied_index = response->raft_applied_index(),
                      .revision = response->header().revision(),
                      .db_size = response->db_size(),
                      .db_size_in_use = response->db_size_in_use(),
                      .learner = response->is_learner(),
                      .storage_version = response->storage_version()};
  for (const std::string& error : response->errors()) {
    if (const auto alarm = parse_alarm(error)) status.alarms.insert(*alarm);
  }
  return status;
}

Status Client::move_leader(uint64_t to, Duration limit) const {
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::MoveLeader, naming(to), {"move leadership", limit, true});
}

Status Client::defragment(Duration limit) const {
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::Defragment, pb::Empty(), {"defragment", limit});
}

Result<Hash> Client::hash(int64_t revision, Duration limit) const {
  pb::HashKVRequest request;
  request.set_revision(revision);
  const auto response = invoke(stubs_->maintenance, &pb::Maintenance::Stub::HashKV, request, {"hash keys", limit});
  QUORATE_TRY(response);
  return Hash{response->hash(), response->compact_revision()};
}

Status Client::raise(const Alarm& alarm, Duration limit) const {
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::Alarm, alarm_request(pb::AlarmRequest::ACTIVATE, alarm),
                {"raise an alarm", limit, true});
}

Status Client::disarm(const Alarm& alarm, Duration limit) const {
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::Alarm, alarm_request(pb::AlarmRequest::DEACTIVATE, alarm),
                {"disarm an alarm", limit, true});
}

Status Client::enable_downgrade(const std::string& version, Duration limit) const {
  pb::DowngradeRequest request;
  request.set_action(pb::DowngradeRequest::ENABLE);
  request.set_version(version);
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::Downgrade, request, {"enable a downgrade", limit, true});
}

Status Client::cancel_downgrade(Duration limit) const {
  pb::DowngradeRequest request;
  request.set_action(pb::DowngradeRequest::CANCEL);
  return invoke(stubs_->maintenance, &pb::Maintenance::Stub::Downgrade, request, {"cancel a downgrade", limit, true});
}

}  // namespace quorate::etcd
