#include "agent/protocol/convert.h"

namespace quorate::protocol {

wire::SourceCall to_wire(const api::SourceAccess& access) {
  wire::SourceCall message;
  for (const std::string& url : access.endpoints) message.add_endpoints(url);
  message.set_trusted_pem(access.trusted_pem);
  message.set_certificate_pem(access.certificate_pem);
  message.set_key_pem(access.key_pem);
  message.set_user(access.user);
  message.set_password(access.password);
  return message;
}

api::SourceAccess from_wire(const wire::SourceCall& message) {
  return {.endpoints = {message.endpoints().begin(), message.endpoints().end()},
          .trusted_pem = message.trusted_pem(),
          .certificate_pem = message.certificate_pem(),
          .key_pem = message.key_pem(),
          .user = message.user(),
          .password = message.password()};
}

wire::SourceReport to_wire(const api::SourceReport& report) {
  wire::SourceReport message;
  message.set_cluster_id(report.cluster_id);
  message.set_leader(static_cast<uint64_t>(report.leader));
  message.set_version(report.version);
  message.set_db_size(report.db_size);
  message.set_has_alarm(report.has_alarm);
  for (const api::Peer& peer : report.membership) *message.add_membership() = to_wire(peer);
  for (const api::MemberId id : report.serving) message.add_serving(static_cast<uint64_t>(id));
  return message;
}

api::SourceReport from_wire(const wire::SourceReport& message) {
  api::SourceReport report{.cluster_id = message.cluster_id(),
                           .leader = api::MemberId{message.leader()},
                           .version = message.version(),
                           .db_size = message.db_size(),
                           .has_alarm = message.has_alarm()};
  for (const wire::Peer& peer : message.membership()) report.membership.push_back(from_wire(peer));
  for (const uint64_t id : message.serving()) report.serving.push_back(api::MemberId{id});
  return report;
}

}  // namespace quorate::protocol
