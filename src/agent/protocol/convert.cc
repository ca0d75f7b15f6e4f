#include "agent/protocol/convert.h"

#include <array>

#include "api/backup_codec.h"
#include "api/etcd_config_fields.h"

namespace quorate::protocol {
namespace {

// The first row of each stands in for a value that this release does not know.
constexpr auto kDataStates = std::to_array<std::pair<api::DataState, wire::Report::Data>>({
    {api::DataState::Foreign, wire::Report::FOREIGN},
    {api::DataState::Blank, wire::Report::BLANK},
    {api::DataState::Present, wire::Report::PRESENT},
    {api::DataState::Lost, wire::Report::LOST},
});
constexpr auto kEtcdStates = std::to_array<std::pair<api::EtcdState, wire::Report::State>>({
    {api::EtcdState::Starting, wire::Report::STARTING},
    {api::EtcdState::Stopped, wire::Report::STOPPED},
    {api::EtcdState::Crashing, wire::Report::CRASHING},
    {api::EtcdState::WaitingForQuorum, wire::Report::WAITING_FOR_QUORUM},
    {api::EtcdState::Learning, wire::Report::LEARNING},
    {api::EtcdState::Serving, wire::Report::SERVING},
    {api::EtcdState::Unresponsive, wire::Report::UNRESPONSIVE},
});

constexpr auto kAuthorizationKinds = std::to_array<std::pair<api::StartAuthorization::Kind, wire::StartPermit::Kind>>({
    {api::StartAuthorization::Kind::Join, wire::StartPermit::JOIN},
    {api::StartAuthorization::Kind::Found, wire::StartPermit::FOUND},
    {api::StartAuthorization::Kind::Prepared, wire::StartPermit::SEED},
});

template <typename To, typename From, typename Table>
To look_up(const Table& table, From value) {
  for (const auto& row : table) {
    if (std::get<From>(row) == value) return std::get<To>(row);
  }
  return std::get<To>(table.front());
}

Error not_understood(const char* what) { return {Code::AgentRefused, what, "this agent is too old to understand it"}; }

int64_t encode(Time time) { return time.time_since_epoch().count(); }
Time decode_time(int64_t milliseconds) { return Time(Duration(milliseconds)); }
uint64_t encode(api::MemberId id) { return static_cast<uint64_t>(id); }

using WireFlags = google::protobuf::RepeatedPtrField<wire::Flag>;
using WireStrings = google::protobuf::RepeatedPtrField<std::string>;

template <typename Same>
void copy_field(const Same& from, Same& to) {
  to = from;
}
void copy_field(const std::set<std::string>& from, WireStrings& to) { to.Add(from.begin(), from.end()); }
void copy_field(const WireStrings& from, std::set<std::string>& to) { to.insert(from.begin(), from.end()); }
void copy_field(const std::map<std::string, std::string>& from, WireFlags& to) {
  for (const auto& [name, value] : from) {
    wire::Flag* flag = to.Add();
    flag->set_name(name);
    flag->set_value(value);
  }
}
void copy_field(const WireFlags& from, std::map<std::string, std::string>& to) {
  for (const wire::Flag& flag : from) to[flag.name()] = flag.value();
}

wire::EtcdConfig encode(const api::EtcdConfig& config) {
  wire::EtcdConfig message;
// protoc gives a number or a truth a setter, and every other field a pointer.
#define QUORATE_ENCODE(member, name)                     \
  [&](auto& to) {                                        \
    if constexpr (requires { to.mutable_##member(); }) { \
      copy_field(config.member, *to.mutable_##member()); \
    } else {                                             \
      to.set_##member(config.member);                    \
    }                                                    \
  }(message);
  QUORATE_ETCD_CONFIG_FIELDS(QUORATE_ENCODE)
#undef QUORATE_ENCODE
  return message;
}

api::EtcdConfig decode(const wire::EtcdConfig& message) {
  api::EtcdConfig config;
#define QUORATE_DECODE(member, name) copy_field(message.member(), config.member);
  QUORATE_ETCD_CONFIG_FIELDS(QUORATE_DECODE)
#undef QUORATE_DECODE
  return config;
}

wire::StartPermit encode(const api::StartAuthorization& authorization) {
  wire::StartPermit message;
  message.set_kind(look_up<wire::StartPermit::Kind>(kAuthorizationKinds, authorization.kind));
  message.set_volume_id(authorization.volume_id);
  message.set_initial_cluster(authorization.initial_cluster);
  message.set_cluster_token(authorization.cluster_token);
  return message;
}

api::StartAuthorization decode(const wire::StartPermit& message) {
  return {look_up<api::StartAuthorization::Kind>(kAuthorizationKinds, message.kind()), message.volume_id(),
          message.initial_cluster(), message.cluster_token()};
}

wire::Leaf encode(const api::Leaf& leaf) {
  wire::Leaf message;
  message.set_authority(leaf.authority);
  message.set_profile(leaf.profile);
  message.set_not_before(encode(leaf.not_before));
  message.set_not_after(encode(leaf.not_after));
  return message;
}

api::Leaf decode(const wire::Leaf& message) {
  return {message.authority(), message.profile(), decode_time(message.not_before()), decode_time(message.not_after())};
}

wire::Peer encode(const api::Peer& peer) {
  wire::Peer message;
  message.set_id(encode(peer.id));
  message.set_name(peer.name);
  message.set_peer_url(peer.peer_url);
  message.set_learner(peer.learner);
  return message;
}

api::Peer decode(const wire::Peer& message) {
  return {api::MemberId{message.id()}, message.name(), message.peer_url(), message.learner()};
}

wire::Alarm encode(const api::Alarm& alarm) {
  wire::Alarm message;
  message.set_member(encode(alarm.member));
  message.set_kind(alarm.kind == api::Alarm::Kind::Corrupt ? wire::Alarm::CORRUPT : wire::Alarm::NO_SPACE);
  return message;
}

api::Alarm decode(const wire::Alarm& message) {
  return {api::MemberId{message.member()},
          message.kind() == wire::Alarm::CORRUPT ? api::Alarm::Kind::Corrupt : api::Alarm::Kind::NoSpace};
}

wire::Defragmentation encode(const api::Defragmentation& defragmentation) {
  wire::Defragmentation message;
  message.set_finished(encode(defragmentation.finished));
  message.set_revision(defragmentation.revision);
  message.set_request(defragmentation.request);
  return message;
}

api::Defragmentation decode(const wire::Defragmentation& message, Duration clock_offset) {
  return {decode_time(message.finished()) + clock_offset, message.revision(), message.request()};
}

wire::KeyspaceHash encode(const api::KeyspaceHash& hash) {
  wire::KeyspaceHash message;
  message.set_taken(encode(hash.taken));
  message.set_revision(hash.revision);
  message.set_compact_revision(hash.compact_revision);
  if (hash.value) message.set_value(*hash.value);
  return message;
}

api::KeyspaceHash decode(const wire::KeyspaceHash& message, Duration clock_offset) {
  return {decode_time(message.taken()) + clock_offset, message.revision(), message.compact_revision(),
          message.has_value() ? std::optional(message.value()) : std::nullopt};
}

struct CommandEncoder {
  wire::Command& message;

  void operator()(const api::AddLearner& command) const { message.set_add_learner(command.peer_url); }
  void operator()(const api::PromoteLearner& command) const { message.set_promote_learner(encode(command.id)); }
  void operator()(const api::RemoveMember& command) const { message.set_remove_member(encode(command.id)); }
  void operator()(const api::UpdatePeerUrl& command) const {
    *message.mutable_update_peer_url() = encode(api::Peer{.id = command.id, .peer_url = command.peer_url});
  }
  void operator()(const api::MoveLeader& command) const { message.set_move_leader(encode(command.to)); }
  void operator()(const api::Compact& command) const { message.set_compact(command.revision); }
  void operator()(const api::Defragment& command) const { message.set_defragment(command.request); }
  void operator()(const api::Disarm& command) const { *message.mutable_disarm() = encode(command.alarm); }
  void operator()(const api::HashKeyspace& command) const { message.set_hash_keyspace(command.revision); }
  void operator()(const api::EnableDowngrade& command) const { message.set_enable_downgrade(command.version); }
  void operator()(const api::CancelDowngrade&) const { message.mutable_cancel_downgrade(); }
  void operator()(const api::RaiseAlarm& command) const { *message.mutable_raise_alarm() = encode(command.alarm); }
  void operator()(const api::Reach& command) const {
    message.mutable_reach()->set_url(command.url);
    message.mutable_reach()->set_longest_round_trip_ms(command.longest_round_trip.count());
  }
};

}  // namespace

wire::EtcdConfig to_wire(const api::EtcdConfig& config) { return encode(config); }
api::EtcdConfig from_wire(const wire::EtcdConfig& message) { return decode(message); }

wire::Peer to_wire(const api::Peer& peer) { return encode(peer); }
api::Peer from_wire(const wire::Peer& message) { return decode(message); }

wire::Assignment to_wire(const api::Assignment& assignment) {
  wire::Assignment message;
  message.set_epoch(assignment.epoch);
  message.set_etcd_name(assignment.etcd_name);
  message.set_address(assignment.address);
  message.set_client_port(assignment.client_port);
  message.set_peer_port(assignment.peer_port);
  message.set_data_directory(assignment.data_directory);
  *message.mutable_config() = encode(assignment.config);
  if (assignment.authorization) *message.mutable_permit() = encode(*assignment.authorization);
  message.set_client_trust_pem(assignment.client_trust_pem);
  message.set_peer_trust_pem(assignment.peer_trust_pem);
  message.set_jwt_key_pem(assignment.jwt_key_pem);
  return message;
}

api::Assignment from_wire(const wire::Assignment& message) {
  api::Assignment assignment;
  assignment.epoch = message.epoch();
  assignment.etcd_name = message.etcd_name();
  assignment.address = message.address();
  assignment.client_port = message.client_port();
  assignment.peer_port = message.peer_port();
  assignment.data_directory = message.data_directory();
  assignment.config = decode(message.config());
  if (message.has_permit()) assignment.authorization = decode(message.permit());
  assignment.client_trust_pem = message.client_trust_pem();
  assignment.peer_trust_pem = message.peer_trust_pem();
  assignment.jwt_key_pem = message.jwt_key_pem();
  return assignment;
}

wire::Side to_wire(api::Side side) { return side == api::Side::Peer ? wire::PEER : wire::CLIENT; }

Result<api::Side> from_wire(wire::Side side) {
  if (!wire::Side_IsValid(side)) return not_understood("read a certificate's side");
  return side == wire::PEER ? api::Side::Peer : api::Side::Client;
}

wire::Certificates to_wire(const api::Certificates& certificates) {
  wire::Certificates message;
  message.set_side(to_wire(certificates.side));
  message.set_authority(certificates.authority);
  message.set_profile(certificates.profile);
  message.set_serving_pem(certificates.serving_pem);
  message.set_calling_pem(certificates.calling_pem);
  message.set_key_pem(certificates.key_pem);
  return message;
}

Result<api::Certificates> from_wire(const wire::Certificates& message) {
  const auto side = from_wire(message.side());
  QUORATE_TRY(side);
  return api::Certificates{.side = *side,
                           .authority = message.authority(),
                           .profile = message.profile(),
                           .serving_pem = message.serving_pem(),
                           .calling_pem = message.calling_pem(),
                           .key_pem = message.key_pem()};
}

wire::Command to_wire(const api::Command& command) {
  wire::Command message;
  std::visit(CommandEncoder{message}, command);
  return message;
}

Result<api::Command> from_wire(const wire::Command& message) {
  using api::Command;
  using api::MemberId;
  switch (message.kind_case()) {
    case wire::Command::kAddLearner: return Command(api::AddLearner{message.add_learner()});
    case wire::Command::kPromoteLearner: return Command(api::PromoteLearner{MemberId{message.promote_learner()}});
    case wire::Command::kRemoveMember: return Command(api::RemoveMember{MemberId{message.remove_member()}});
    case wire::Command::kUpdatePeerUrl: {
      const api::Peer peer = decode(message.update_peer_url());
      return Command(api::UpdatePeerUrl{peer.id, peer.peer_url});
    }
    case wire::Command::kMoveLeader: return Command(api::MoveLeader{MemberId{message.move_leader()}});
    case wire::Command::kCompact: return Command(api::Compact{message.compact()});
    case wire::Command::kDefragment: return Command(api::Defragment{message.defragment()});
    case wire::Command::kDisarm: return Command(api::Disarm{decode(message.disarm())});
    case wire::Command::kHashKeyspace: return Command(api::HashKeyspace{message.hash_keyspace()});
    case wire::Command::kEnableDowngrade: return Command(api::EnableDowngrade{message.enable_downgrade()});
    case wire::Command::kCancelDowngrade: return Command(api::CancelDowngrade{});
    case wire::Command::kRaiseAlarm: return Command(api::RaiseAlarm{decode(message.raise_alarm())});
    case wire::Command::kReach:
      return Command(api::Reach{message.reach().url(), Duration(message.reach().longest_round_trip_ms())});
    case wire::Command::KIND_NOT_SET: break;
  }
  return not_understood("read a command");
}

wire::Report to_wire(const api::Report& report) {
  wire::Report message;
  message.set_volume_id(report.volume_id);
  message.set_data(look_up<wire::Report::Data>(kDataStates, report.data));
  message.set_disk_free(report.disk_free);

  message.set_epoch(report.epoch);
  if (report.assigned) *message.mutable_assigned() = encode(*report.assigned);
  if (report.running) *message.mutable_running() = encode(*report.running);
  if (report.authorization) *message.mutable_permit() = encode(*report.authorization);
  if (report.client_leaf) *message.mutable_client_leaf() = encode(*report.client_leaf);
  if (report.peer_leaf) *message.mutable_peer_leaf() = encode(*report.peer_leaf);
  message.set_client_trust_pem(report.client_trust_pem);
  message.set_peer_trust_pem(report.peer_trust_pem);

  message.set_state(look_up<wire::Report::State>(kEtcdStates, report.state));
  message.set_state_since(encode(report.state_since));
  message.set_starts(report.starts);
  message.set_crashes(report.crashes);
  message.set_complaint(report.last_error);
  message.set_version(report.version);

  message.set_id(encode(report.id));
  message.set_cluster_id(report.cluster_id);
  message.set_leader(encode(report.leader));
  message.set_term(report.term);
  message.set_applied_index(report.applied_index);
  message.set_revision(report.revision);
  message.set_db_size(report.db_size);
  message.set_db_size_in_use(report.db_size_in_use);
  message.set_cluster_version(report.cluster_version);
  message.set_storage_version(report.storage_version);
  for (const api::Peer& peer : report.membership) *message.add_membership() = encode(peer);
  for (const api::Alarm& alarm : report.alarms) *message.add_alarms() = encode(alarm);

  message.set_compacted_revision(report.compacted_revision);
  if (report.last_defragmentation) *message.mutable_last_defragmentation() = encode(*report.last_defragmentation);
  if (report.hash) *message.mutable_hash() = encode(*report.hash);
  message.set_data_directory(report.data_directory);
  message.set_fence(report.fence);
  message.set_capture_order(report.capture_order);
  if (report.capture) message.set_capture(api::encode(*report.capture));
  if (report.job) message.set_errand(api::encode(*report.job));
  message.set_prepared_directory(report.prepared_directory);
  message.set_manifest(report.manifest);
  message.set_fallback(report.fallback);
  message.set_protocol(report.protocol);
  message.set_client_port_problem(report.client_port_problem);
  message.mutable_client_hosts()->Add(report.client_hosts.begin(), report.client_hosts.end());
  message.set_growth(report.growth);
  message.set_sync_latency_ms(report.sync_latency.count());
  message.set_answer_latency_ms(report.latencies.answer.count());
  message.set_disk_latency_ms(report.latencies.disk.count());
  for (const api::PeerContact& peer : report.latencies.peers) {
    wire::PeerContact& contact = *message.add_peer_contacts();
    contact.set_peer_url(peer.peer_url);
    contact.set_round_trip_ms(peer.round_trip.count());
    contact.set_is_silent(peer.is_silent);
  }
  message.set_auth_enabled(report.auth_enabled);
  if (report.downgrade_enabled) message.set_downgrade_enabled(*report.downgrade_enabled);
  return message;
}

api::Report from_wire(const wire::Report& message, Duration clock_offset) {
  api::Report report;
  report.volume_id = message.volume_id();
  report.data = look_up<api::DataState>(kDataStates, message.data());
  report.disk_free = message.disk_free();

  report.epoch = message.epoch();
  if (message.has_assigned()) report.assigned = decode(message.assigned());
  if (message.has_running()) report.running = decode(message.running());
  if (message.has_permit()) report.authorization = decode(message.permit());
  if (message.has_client_leaf()) report.client_leaf = decode(message.client_leaf());
  if (message.has_peer_leaf()) report.peer_leaf = decode(message.peer_leaf());
  report.client_trust_pem = message.client_trust_pem();
  report.peer_trust_pem = message.peer_trust_pem();

  report.state = look_up<api::EtcdState>(kEtcdStates, message.state());
  report.state_since = decode_time(message.state_since()) + clock_offset;
  report.starts = message.starts();
  report.crashes = message.crashes();
  report.last_error = message.complaint();
  report.version = message.version();

  report.id = api::MemberId{message.id()};
  report.cluster_id = message.cluster_id();
  report.leader = api::MemberId{message.leader()};
  report.term = message.term();
  report.applied_index = message.applied_index();
  report.revision = message.revision();
  report.db_size = message.db_size();
  report.db_size_in_use = message.db_size_in_use();
  report.cluster_version = message.cluster_version();
  report.storage_version = message.storage_version();
  for (const wire::Peer& peer : message.membership()) report.membership.push_back(decode(peer));
  for (const wire::Alarm& alarm : message.alarms()) report.alarms.push_back(decode(alarm));

  report.compacted_revision = message.compacted_revision();
  if (message.has_last_defragmentation()) {
    report.last_defragmentation = decode(message.last_defragmentation(), clock_offset);
  }
  if (message.has_hash()) report.hash = decode(message.hash(), clock_offset);
  report.data_directory = message.data_directory();
  report.fence = message.fence();
  report.capture_order = message.capture_order();
  if (auto capture = api::decode<api::CaptureReport>(message.capture())) report.capture = *std::move(capture);
  if (auto job = api::decode<api::JobReport>(message.errand())) report.job = *std::move(job);
  report.prepared_directory = message.prepared_directory();
  report.manifest = message.manifest();
  report.fallback = message.fallback();
  report.protocol = message.protocol();
  report.client_port_problem = message.client_port_problem();
  report.client_hosts.assign(message.client_hosts().begin(), message.client_hosts().end());
  report.growth = message.growth();
  report.sync_latency = Duration(message.sync_latency_ms());
  report.latencies = {Duration(message.answer_latency_ms()), Duration(message.disk_latency_ms())};
  for (const wire::PeerContact& peer : message.peer_contacts())
    report.latencies.peers.push_back({peer.peer_url(), Duration(peer.round_trip_ms()), peer.is_silent()});
  report.auth_enabled = message.auth_enabled();
  if (message.has_downgrade_enabled()) report.downgrade_enabled = message.downgrade_enabled();
  return report;
}

}  // namespace quorate::protocol
