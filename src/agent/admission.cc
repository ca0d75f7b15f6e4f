#include "agent/admission.h"

#include <algorithm>
#include <filesystem>

#include "agent/launch.h"
#include "base/format.h"
#include "pki/pki.h"

namespace quorate::agent {
namespace {

bool is_port(int port) { return port > 0 && port <= 65535; }

bool stays_inside(const std::filesystem::path& path) {
  return !path.empty() && path.is_relative() && std::ranges::none_of(path, [](auto& part) { return part == ".."; });
}

std::string flaw_in(const api::Assignment& assignment) {
  const api::EtcdConfig& config = assignment.config;
  if (assignment.etcd_name.empty() || assignment.address.empty()) return "it needs a name and an address";
  if (!is_port(assignment.client_port) || !is_port(assignment.peer_port)) return "a port is out of range";
  if (!stays_inside(assignment.data_directory)) return "the data directory must lie inside the volume";
  if (!config.client_plain && !config.client_tls) return "it serves clients under no scheme";
  if (!assignment.jwt_key_pem.empty() && !pki::public_key(assignment.jwt_key_pem)) return "the JWT key is unreadable";
  for (const auto& [name, value] : config.flags) {
    if (is_reserved_flag(name)) return format("the flag {} is the agent's to set", name);
  }
  return {};
}

std::string conflict_with(const Record& record, const api::Assignment& assignment) {
  if (assignment.permit && assignment.permit->volume_id != record.volume_id) return "the permit is for another volume";
  if (!record.assignment) return {};
  const api::Assignment& held = *record.assignment;
  if (assignment.epoch < held.epoch) return format("epoch {} is older than epoch {}", assignment.epoch, held.epoch);
  if (record.data != api::DataState::Blank && assignment.data_directory != held.data_directory) {
    return format("the member's data is in {}", held.data_directory);
  }
  return {};
}

Error refusal(const char* operation, std::string cause) { return {"AgentRefused", operation, std::move(cause)}; }

}  // namespace

Result<Record> with_assignment(Record record, api::Assignment assignment) {
  std::string objection = flaw_in(assignment);
  if (objection.empty()) objection = conflict_with(record, assignment);
  if (!objection.empty()) return refusal("assign", objection);

  if (record.data != api::DataState::Blank) {
    assignment.permit.reset();
  } else if (!assignment.permit && record.assignment) {
    assignment.permit = record.assignment->permit;
  }
  record.assignment = std::move(assignment);
  return record;
}

Result<Record> with_certificates(Record record, const api::Certificates& certificates,
                                 const std::string& requested_key) {
  constexpr const char* kOperation = "install certificates";
  const auto leaf = pki::inspect(certificates.serving_pem);
  if (!leaf) return refusal(kOperation, leaf.error().message());

  // The key in use counts too, so that an install can be repeated.
  std::optional<Credential>& held = record.credential(certificates.side);
  std::vector<std::string> keys{certificates.key_pem};
  if (certificates.key_pem.empty()) keys = {requested_key, held ? held->key_pem : ""};
  const auto key = std::ranges::find_if(keys, [&](const std::string& candidate) {
    return !candidate.empty() && pki::check_pair({certificates.serving_pem, candidate}) &&
           (certificates.calling_pem.empty() || pki::check_pair({certificates.calling_pem, candidate}));
  });
  if (key == keys.end()) return refusal(kOperation, "they are for a key that the agent does not have");

  const api::Leaf summary{certificates.authority, certificates.profile, leaf->not_before, leaf->not_after};
  held = Credential{summary, certificates.serving_pem, certificates.calling_pem, *key};
  return record;
}

std::string obstacle_to_start(const Record& record) {
  if (record.data == api::DataState::Lost) return "the member's log is gone";
  if (!record.assignment) return "the agent has no assignment";
  const api::Assignment& assignment = *record.assignment;
  const api::EtcdConfig& config = assignment.config;
  if (config.client_tls && !record.client) return "the client certificate is missing";
  if (checks_client_certificates(config) && assignment.client_trust_pem.empty()) return "the client CA is missing";
  if (has_peer_tls_files(config) && !record.peer) return "the peer certificate is missing";
  if (has_peer_tls_files(config) && assignment.peer_trust_pem.empty()) return "the peer CA is missing";
  if (record.data == api::DataState::Blank && !assignment.permit) return "the volume is blank, and there is no permit";
  return {};
}

}  // namespace quorate::agent
