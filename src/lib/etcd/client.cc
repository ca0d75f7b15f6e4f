#include "lib/etcd/client.h"

#include "lib/etcd/connection.h"

namespace quorate::etcd {
namespace {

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

Client::Client(const Endpoint& endpoint) : connection_(std::make_unique<Connection>(endpoint)) {}
Client::~Client() = default;

Result<std::optional<std::string>> Client::get(const std::string& key, Duration limit) const {
  pb::RangeRequest request;
  request.set_key(key);
  const auto response = connection_->read(request, "read", limit);
  QUORATE_TRY(response);
  return response->kvs().empty() ? std::nullopt : std::optional(response->kvs(0).value());
}

Status Client::put(const std::string& key, const std::string& value, Duration limit) const {
  pb::PutRequest request;
  request.set_key(key);
  request.set_value(value);
  return connection_->invoke(&pb::KV::Stub::Put, request, {"write", limit, true});
}

Status Client::compact(int64_t revision, Duration limit) const {
  pb::CompactionRequest request;
  request.set_revision(revision);
  request.set_physical(true);
  return connection_->invoke(&pb::KV::Stub::Compact, request, {"compact", limit, true});
}

Result<std::vector<Member>> Client::members(Duration limit) const {
  const auto response = connection_->invoke(&pb::Cluster::Stub::MemberList, pb::Empty(), {"list members", limit});
  QUORATE_TRY(response);
  std::vector<Member> members;
  for (const pb::Member& member : response->members()) {
    members.push_back({member.id(),
                       member.name(),
                       {member.peer_urls().begin(), member.peer_urls().end()},
                       member.is_learner(),
                       {member.client_urls().begin(), member.client_urls().end()}});
  }
  return members;
}

Status Client::add_learner(const std::string& peer_url, Duration limit) const {
  pb::MemberAddRequest request;
  request.add_peer_urls(peer_url);
  request.set_is_learner(true);
  return connection_->invoke(&pb::Cluster::Stub::MemberAdd, request, {"add a learner", limit, true});
}

Status Client::promote(uint64_t id, Duration limit) const {
  return connection_->invoke(&pb::Cluster::Stub::MemberPromote, naming(id), {"promote a learner", limit, true});
}

Status Client::remove(uint64_t id, Duration limit) const {
  return connection_->invoke(&pb::Cluster::Stub::MemberRemove, naming(id), {"remove a member", limit, true});
}

Status Client::update_peer_url(uint64_t id, const std::string& peer_url, Duration limit) const {
  pb::MemberUpdateRequest request;
  request.set_id(id);
  request.add_peer_urls(peer_url);
  return connection_->invoke(&pb::Cluster::Stub::MemberUpdate, request, {"update a peer URL", limit, true});
}

Result<MemberStatus> Client::status(Duration limit) const {
  const auto response = connection_->invoke(&pb::Maintenance::Stub::Status, pb::Empty(),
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
                      .storage_version = response->storage_version(),
                      .version = response->version()};
  if (response->has_downgrade_info()) status.downgrade_enabled = response->downgrade_info().enabled();
  for (const std::string& error : response->errors()) {
    if (const auto alarm = parse_alarm(error)) status.alarms.insert(*alarm);
  }
  return status;
}

Result<std::optional<Series>> Client::cluster_version(Duration limit) const {
  const auto answer = connection_->fetch("/version", "read the cluster's version", limit);
  QUORATE_TRY(answer);
  return parse_cluster_version(*answer);
}

Status Client::move_leader(uint64_t to, Duration limit) const {
  return connection_->invoke(&pb::Maintenance::Stub::MoveLeader, naming(to), {"move leadership", limit, true});
}

Status Client::defragment(Duration limit) const {
  return connection_->invoke(&pb::Maintenance::Stub::Defragment, pb::Empty(), {"defragment", limit});
}

Result<Hash> Client::hash(int64_t revision, Duration limit) const {
  pb::HashKVRequest request;
  request.set_revision(revision);
  const auto response = connection_->invoke(&pb::Maintenance::Stub::HashKV, request, {"hash keys", limit});
  QUORATE_TRY(response);
  return Hash{response->hash(), response->compact_revision()};
}

Status Client::raise(const Alarm& alarm, Duration limit) const {
  return connection_->invoke(&pb::Maintenance::Stub::Alarm, alarm_request(pb::AlarmRequest::ACTIVATE, alarm),
                             {"raise an alarm", limit, true});
}

Status Client::disarm(const Alarm& alarm, Duration limit) const {
  return connection_->invoke(&pb::Maintenance::Stub::Alarm, alarm_request(pb::AlarmRequest::DEACTIVATE, alarm),
                             {"disarm an alarm", limit, true});
}

Status Client::enable_downgrade(const std::string& version, Duration limit) const {
  pb::DowngradeRequest request;
  request.set_action(pb::DowngradeRequest::ENABLE);
  request.set_version(version);
  return connection_->invoke(&pb::Maintenance::Stub::Downgrade, request, {"enable a downgrade", limit, true});
}

Status Client::cancel_downgrade(Duration limit) const {
  pb::DowngradeRequest request;
  request.set_action(pb::DowngradeRequest::CANCEL);
  return connection_->invoke(&pb::Maintenance::Stub::Downgrade, request, {"cancel a downgrade", limit, true});
}

}  // namespace quorate::etcd
