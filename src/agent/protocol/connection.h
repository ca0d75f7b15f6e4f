#pragma once

#include <functional>
#include <memory>
#include <string>

#include "api/accounts.h"
#include "api/assignment.h"
#include "api/commands.h"
#include "api/instructions.h"
#include "api/report.h"
#include "api/source.h"
#include "lib/base/result.h"

namespace quorate::protocol {

// Where an agent listens, and what it and the operator prove to each other.
struct Target {
  std::string ip;
  int port = 0;
  std::string token;
  std::string caller_certificate_pem;  // signed by the control CA
  std::string caller_key_pem;

  bool operator==(const Target&) const = default;
};

// The operator's line to one agent. It enrols the agent, follows its reports, and does both again whenever the
// line breaks, with no thread of its own. Safe to call from any thread; every call has a deadline.
//
// Errors: AgentUnreachable; AgentUnproven when the token's proof fails; AgentRefused when the agent will not;
// EtcdNotReady when etcd asks for patience (unhealthy cluster, learner behind, no leader); EtcdError otherwise.
class AgentConnection {
 public:
  // `on_change` runs on gRPC's threads when latest() has changed, and never after the destructor returns. A change of
  // counters alone may go untold.
  // So does `on_silent_peer`, when the agent tells of one more peer that has stopped answering it.
  AgentConnection(Target target, std::function<void()> on_change, std::function<void()> on_silent_peer = {});
  ~AgentConnection();

  [[nodiscard]] const Target& target() const;
  // The newest report, or why there is none now. Never blocks.
  [[nodiscard]] Result<api::Report> latest() const;
  // A report for which the agent asks etcd anew; latest() is then at least as new. Fails at once on a broken line.
  // The calls that follow rest on it: once anyone has refreshed again, the agent turns them down with EtcdNotReady.
  Result<api::Report> refresh();

  // With `restart`, an etcd that runs another config hands over leadership and is restarted. Without, the config
  // waits for its next start. A stopped or crashing etcd is started at once either way.
  // With `replaces`, it is refused if the agent has since been given a third config. That is all the protection from
  // late calls that an agent has which knows nothing of looks.
  Status assign(const api::Assignment& assignment, bool restart, const std::optional<api::EtcdConfig>& replaces = {});
  // Has the agent make a key, and returns a PKCS#10 request for it.
  Result<std::string> signing_request(api::Side side);
  Status install(const api::Certificates& certificates);
  Status run(const api::Command& command);
  Status instruct(const api::Instruction& instruction);
  Status set_accounts(const api::Accounts& accounts);
  // Returns how the source stood before the command, which may change its membership or its leader. Also fails with
  // SourceUnreachable.
  Result<api::SourceReport> call_source(const api::SourceAccess& access,
                                        const std::optional<api::Command>& command = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace quorate::protocol
