#include "agent/record.h"

#include <array>
#include <charconv>

#include "api/backup_codec.h"
#include "api/etcd_config_fields.h"
#include "api/fields.h"
#include "lib/base/format.h"
#include "lib/base/json.h"

namespace quorate::agent {
namespace {

constexpr auto kDataNames = std::to_array<std::pair<api::DataState, std::string_view>>({
    {api::DataState::Blank, "blank"},
    {api::DataState::Present, "present"},
    {api::DataState::Lost, "lost"},
});

int64_t milliseconds(Time time) { return time.time_since_epoch().count(); }
Time time_at(const json::value& document, std::string_view path) {
  return Time(Duration(json::integer(document, path)));
}

uint64_t hex_at(const json::value& document, std::string_view path) {
  const std::string text = json::text(document, path);
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

std::set<std::string> set_at(const json::value& document, std::string_view path) {
  std::set<std::string> entries;
  for (const json::value& entry : json::items(document, path)) entries.insert(json::text(entry, ""));
  return entries;
}

json::object encode(const api::EtcdConfig& config) {
  json::object written;
#define QUORATE_WRITE(member, name) written[name] = api::plain::write(config.member);
  QUORATE_ETCD_CONFIG_FIELDS(QUORATE_WRITE)
#undef QUORATE_WRITE
  if (config.external_address.empty()) written.erase("externalAddress");
  return written;
}

api::EtcdConfig decode_config(const json::value& written) {
  api::EtcdConfig config;
#define QUORATE_READ(member, name) api::plain::read(json::at(written, "/" name), config.member);
  QUORATE_ETCD_CONFIG_FIELDS(QUORATE_READ)
#undef QUORATE_READ
  return config;
}

json::object encode(const api::StartAuthorization& authorization) {
  return {{"founds", authorization.kind == api::StartAuthorization::Kind::Found},
          {"volumeID", authorization.volume_id},
          {"initialCluster", authorization.initial_cluster},
          {"clusterToken", authorization.cluster_token}};
}

std::optional<api::StartAuthorization> decode_authorization(const json::value& authorization) {
  if (!authorization.is_object()) return std::nullopt;
  return api::StartAuthorization{.kind = json::flag(authorization, "/founds") ? api::StartAuthorization::Kind::Found
                                                                              : api::StartAuthorization::Kind::Join,
                                 .volume_id = json::text(authorization, "/volumeID"),
                                 .initial_cluster = json::text(authorization, "/initialCluster"),
                                 .cluster_token = json::text(authorization, "/clusterToken")};
}

json::object encode(const api::Assignment& assignment) {
  json::object document{{"epoch", assignment.epoch},
                        {"etcdName", assignment.etcd_name},
                        {"address", assignment.address},
                        {"clientPort", assignment.client_port},
                        {"peerPort", assignment.peer_port},
                        {"dataDirectory", assignment.data_directory},
                        {"config", encode(assignment.config)},
                        {"clientTrustPEM", assignment.client_trust_pem},
                        {"peerTrustPEM", assignment.peer_trust_pem},
                        {"jwtKeyPEM", assignment.jwt_key_pem}};
  if (assignment.authorization) document["permit"] = encode(*assignment.authorization);
  return document;
}

std::optional<api::Assignment> decode_assignment(const json::value& assignment) {
  if (!assignment.is_object()) return std::nullopt;
  api::Assignment decoded;
  decoded.epoch = json::integer(assignment, "/epoch");
  decoded.etcd_name = json::text(assignment, "/etcdName");
  decoded.address = json::text(assignment, "/address");
  decoded.client_port = static_cast<int>(json::integer(assignment, "/clientPort"));
  decoded.peer_port = static_cast<int>(json::integer(assignment, "/peerPort"));
  decoded.data_directory = json::text(assignment, "/dataDirectory");
  decoded.config = decode_config(json::at(assignment, "/config"));
  decoded.authorization = decode_authorization(json::at(assignment, "/permit"));
  decoded.client_trust_pem = json::text(assignment, "/clientTrustPEM");
  decoded.peer_trust_pem = json::text(assignment, "/peerTrustPEM");
  decoded.jwt_key_pem = json::text(assignment, "/jwtKeyPEM");
  return decoded;
}

json::object encode(const Credential& credential) {
  return {{"authority", credential.leaf.authority},
          {"profile", credential.leaf.profile},
          {"notBefore", milliseconds(credential.leaf.not_before)},
          {"notAfter", milliseconds(credential.leaf.not_after)},
          {"servingPEM", credential.serving_pem},
          {"callingPEM", credential.calling_pem},
          {"keyPEM", credential.key_pem}};
}

std::optional<Credential> decode_credential(const json::value& credential) {
  if (!credential.is_object()) return std::nullopt;
  Credential decoded;
  decoded.leaf = {json::text(credential, "/authority"), json::text(credential, "/profile"),
                  time_at(credential, "/notBefore"), time_at(credential, "/notAfter")};
  decoded.serving_pem = json::text(credential, "/servingPEM");
  decoded.calling_pem = json::text(credential, "/callingPEM");
  decoded.key_pem = json::text(credential, "/keyPEM");
  return decoded;
}

json::object encode(const api::Defragmentation& defragmentation) {
  return {{"finished", milliseconds(defragmentation.finished)},
          {"revision", defragmentation.revision},
          {"request", defragmentation.request}};
}

std::optional<api::Defragmentation> decode_defragmentation(const json::value& defragmentation) {
  if (!defragmentation.is_object()) return std::nullopt;
  return api::Defragmentation{time_at(defragmentation, "/finished"), json::integer(defragmentation, "/revision"),
                              json::text(defragmentation, "/request")};
}

Error unreadable(std::string cause) { return {Code::ForeignVolume, "", std::move(cause)}; }

}  // namespace

std::string encode_record(const Record& record) {
  json::object document{{"format", kRecordFormat},
                        {"cluster", record.cluster},
                        {"member", record.member},
                        {"volumeID", record.volume_id},
                        {"memberID", format("{:x}", static_cast<uint64_t>(record.id))},
                        {"clusterID", format("{:x}", record.cluster_id)},
                        {"compactedRevision", record.compacted_revision}};
  for (const auto& [state, name] : kDataNames) {
    if (state == record.data) document["data"] = name;
  }
  if (record.assignment) document["assignment"] = encode(*record.assignment);
  if (record.client) document["client"] = encode(*record.client);
  if (record.peer) document["peer"] = encode(*record.peer);
  if (record.last_defragmentation) document["lastDefragmentation"] = encode(*record.last_defragmentation);
  if (record.joining) document["joining"] = true;
  if (!record.series.empty()) document["minorVersion"] = record.series;
  if (record.owes_snapshot) document["owesSnapshot"] = true;
  if (record.proven_flags) document["provenFlags"] = json::from_strings(*record.proven_flags);
  if (!record.fence.empty()) document["fence"] = record.fence;
  if (!record.lifted_fence.empty()) document["liftedFence"] = record.lifted_fence;
  if (!record.set_aside_directory.empty()) document["setAsideDirectory"] = record.set_aside_directory;
  if (!record.disposable.empty())
    document["disposable"] = json::array(record.disposable.begin(), record.disposable.end());
  if (record.capture) document["capture"] = api::encode(*record.capture);
  if (const auto& prepared = record.prepared) {
    document["prepared"] =
        json::object{{"directory", prepared->directory}, {"outcome", api::encode(prepared->outcome)}};
  }
  return json::dump(document) + '\n';
}

Result<Record> decode_record(std::string_view text) {
  const auto parsed = json::parse(text);
  if (!parsed) return unreadable("the volume's record is damaged");
  const json::value& document = *parsed;
  if (const int64_t found = json::integer(document, "/format"); found != kRecordFormat) {
    return unreadable(format("the volume is in format {}, and this agent reads format {}", found, kRecordFormat));
  }

  Record record;
  record.cluster = json::text(document, "/cluster");
  record.member = json::text(document, "/member");
  record.volume_id = json::text(document, "/volumeID");
  record.data = api::DataState::Foreign;
  for (const auto& [state, name] : kDataNames) {
    if (name == json::text(document, "/data")) record.data = state;
  }
  record.assignment = decode_assignment(json::at(document, "/assignment"));
  record.client = decode_credential(json::at(document, "/client"));
  record.peer = decode_credential(json::at(document, "/peer"));
  record.id = api::MemberId{hex_at(document, "/memberID")};
  record.cluster_id = hex_at(document, "/clusterID");
  record.compacted_revision = json::integer(document, "/compactedRevision");
  record.last_defragmentation = decode_defragmentation(json::at(document, "/lastDefragmentation"));
  if (json::at(document, "/provenFlags").is_object()) record.proven_flags = json::strings(document, "/provenFlags");
  record.joining = json::flag(document, "/joining");
  record.series = json::text(document, "/minorVersion");
  record.owes_snapshot = json::flag(document, "/owesSnapshot");
  record.fence = json::text(document, "/fence");
  record.lifted_fence = json::text(document, "/liftedFence");
  record.set_aside_directory = json::text(document, "/setAsideDirectory");
  record.disposable = set_at(document, "/disposable");
  if (auto order = api::decode<api::CaptureOrder>(json::text(document, "/capture"))) record.capture = *std::move(order);
  if (auto outcome = api::decode<api::JobReport>(json::text(document, "/prepared/outcome"))) {
    record.prepared = Prepared{json::text(document, "/prepared/directory"), *std::move(outcome)};
  }

  const bool whole = record.data != api::DataState::Foreign && !record.volume_id.empty() &&
                     (record.assignment || record.data == api::DataState::Blank);
  if (!whole) return unreadable("the volume's record is damaged");
  return record;
}

}  // namespace quorate::agent
