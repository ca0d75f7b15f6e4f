#include "agent/admission.h"

#include <algorithm>
#include <filesystem>

#include "agent/launch.h"
#include "lib/base/format.h"
#include "lib/pki/pki.h"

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

bool prepares_data(const api::Assignment& assignment) {
  return assignment.authorization && assignment.authorization->kind == api::StartAuthorization::Kind::Prepared;
}

bool is_prepared_for(const Record& record, const api::Assignment& assignment) {
  return record.prepared && record.prepared->directory == assignment.data_directory;
}

bool has_taken(const Record& record, const api::Assignment& assignment) {
  return record.assignment && record.assignment->data_directory == assignment.data_directory;
}

// Only who the member is, and its certificates, carry over.
Record in_new_epoch(const Record& old) {
  Record record{.cluster = old.cluster, .member = old.member, .volume_id = old.volume_id};
  record.data = api::DataState::Present;
  record.client = old.client;
  record.peer = old.peer;
  record.lifted_fence = old.fence;
  record.capture = old.capture;
  const bool had_data = old.assignment && old.data != api::DataState::Blank;
  record.set_aside_directory = had_data ? old.assignment->data_directory : old.set_aside_directory;
  record.disposable = old.disposable;
  if (had_data) record.disposable.insert(record.set_aside_directory);
  return record;
}

std::string conflict_with(const Record& record, const api::Assignment& assignment) {
  if (assignment.authorization && assignment.authorization->volume_id != record.volume_id)
    return "the start authorization is for another volume";
  if (prepares_data(assignment) && !has_taken(record, assignment) && !is_prepared_for(record, assignment)) {
    return format("no job has prepared {}", assignment.data_directory);
  }
  if (!prepares_data(assignment) && is_prepared_for(record, assignment))
    return "prepared data needs a start authorization";
  if (!record.assignment) return {};
  const api::Assignment& held = *record.assignment;
  if (assignment.epoch < held.epoch) return format("epoch {} is older than epoch {}", assignment.epoch, held.epoch);
  if (record.data != api::DataState::Blank && !has_taken(record, assignment) && !prepares_data(assignment)) {
    return format("the member's data is in {}", held.data_directory);
  }
  return {};
}

Error refusal(const char* operation, std::string cause) { return {Code::AgentRefused, operation, std::move(cause)}; }

}  // namespace

Result<Record> with_assignment(Record record, api::Assignment assignment) {
  std::string objection = flaw_in(assignment);
  if (objection.empty()) objection = conflict_with(record, assignment);
  if (!objection.empty()) return refusal("assign", objection);

  if (is_prepared_for(record, assignment)) record = in_new_epoch(record);
  if (record.data != api::DataState::Blank) {
    assignment.authorization.reset();
  } else if (!assignment.authorization && record.assignment) {
    assignment.authorization = record.assignment->authorization;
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

Record with_fence(Record record, const api::Fence& fence) {
  const bool has_moved_on = record.assignment && record.assignment->epoch > fence.epoch;
  if (!has_moved_on && fence.request != record.lifted_fence) record.fence = fence.request;
  return record;
}

Record without_fence(Record record, const std::string& request) {
  if (record.fence == request) record.lifted_fence = std::exchange(record.fence, {});
  return record;
}

Status check_job(const Record& record, const api::Job& job) {
  constexpr const char* kOperation = "start a job";
  if (!job.prepares_data()) return {};
  if (job.salvages && record.fence.empty()) return refusal(kOperation, "only a fenced member's data is salvaged");
  const std::string& directory = job.data_directory;
  if (!directory.starts_with(kPreparedPrefix) || directory.find('/') != std::string::npos) {
    return refusal(kOperation, format("the directory must be named {}SOMETHING", kPreparedPrefix));
  }
  if ((record.assignment && record.assignment->data_directory == directory) ||
      record.set_aside_directory == directory) {
    return refusal(kOperation, format("{} holds the member's data", directory));
  }
  return {};
}

std::string obstacle_to_start(const Record& record) {
  if (record.data == api::DataState::Lost) return "the member's log is gone";
  if (!record.fence.empty()) return "it is fenced for a restore or a recovery";
  if (!record.assignment) return "the agent has no assignment";
  const api::Assignment& assignment = *record.assignment;
  const api::EtcdConfig& config = assignment.config;
  if (config.client_tls && !record.client) return "the client certificate is missing";
  if (checks_client_certificates(config) && assignment.client_trust_pem.empty()) return "the client CA is missing";
  if (has_peer_tls_files(config) && !record.peer) return "the peer certificate is missing";
  if (has_peer_tls_files(config) && assignment.peer_trust_pem.empty()) return "the peer CA is missing";
  if (record.data == api::DataState::Blank && !assignment.authorization)
    return "it has no data yet, and waits to be added to etcd";
  return {};
}

}  // namespace quorate::agent
