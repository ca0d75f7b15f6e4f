#pragma once

#include <map>

#include "agent/commands.h"
#include "agent/events.h"
#include "agent/protocol/server.h"
#include "agent/source.h"
#include "agent/workspace.h"

namespace quorate::agent {

// Takes the operator's calls.
class Orders final : public protocol::Handler {
 public:
  Orders(SharedFacts& shared, Prober& prober, const Workspace& workspace, const Events& events)
      : shared_(shared), prober_(prober), workspace_(workspace), events_(events), commands_(shared, prober) {}

  void refresh() override;
  Status assign(const api::Assignment& assignment, bool restart,
                const std::optional<api::EtcdConfig>& replaces) override;
  Result<std::string> signing_request(api::Side side) override;
  Status install(const api::Certificates& certificates) override;
  Status run(const api::Command& command) override { return commands_.run(command); }
  Status instruct(const api::Instruction& instruction) override;
  Status set_accounts(const api::Accounts& accounts) override { return commands_.set_accounts(accounts); }
  Result<api::SourceReport> call_source(const api::SourceAccess& access,
                                        const std::optional<api::Command>& command) override {
    return source_.call(access, command);
  }

 private:
  Status store(const api::Assignment& assignment, bool restart, const std::optional<api::EtcdConfig>& replaces);
  Status store(const api::Certificates& certificates);
  void await_supervisor();

  SharedFacts& shared_;
  Prober& prober_;
  const Workspace& workspace_;
  const Events& events_;
  Commands commands_;
  Source source_;
  std::map<api::Side, std::string> requested_keys_;  // under the facts' lock
};

}  // namespace quorate::agent
