#include "operator/agent_calls.h"

#include <algorithm>

#include "operator/certificates.h"
#include "operator/stores.h"

namespace quorate::operate {
namespace {

template <typename Call>
Status with_agent(const Agents& agents, const std::string& member, const Call& call) {
  protocol::AgentConnection* connection = agents.connection(member);
  Status outcome =
      connection != nullptr ? call(*connection) : Error{Code::AgentUnreachable, "call the agent", "it has no address"};
  if (outcome) return outcome;
  return Error{outcome.error().code, outcome.error().operation + " on " + member, outcome.error().cause};
}

}  // namespace

api::Assignment with_secrets(const View& view, api::Assignment assignment) {
  // The client CA goes along even where none is checked, so that a lost keyring can be recovered from members.
  if (assignment.config.client_tls) assignment.client_trust_pem = view.client_keyring.bundle();
  if (!assignment.config.peer_trust.empty()) assignment.peer_trust_pem = view.peer_keyring.bundle();
  if (view.control) assignment.jwt_key_pem = view.control->jwt_key;
  return assignment;
}

Status AgentCalls::operator()(const plan::IssueLeaf& action) const {
  return with_agent(agents, action.member, [&](protocol::AgentConnection& agent) -> Status {
    const auto certificates = make_leaf(view, action, [&] { return agent.signing_request(action.side); });
    QUORATE_TRY(certificates);
    return agent.install(*certificates);
  });
}

Status AgentCalls::operator()(const plan::Assign& action) const {
  const auto& report = std::ranges::find(view.seen.members, action.member, &plan::Member::name)->report;
  return with_agent(agents, action.member, [&](protocol::AgentConnection& agent) {
    return agent.assign(with_secrets(view, action.assignment), action.restart,
                        report ? report->assigned : std::nullopt);
  });
}

Status AgentCalls::operator()(const plan::Run& action) const {
  return with_agent(agents, action.member, [&](protocol::AgentConnection& agent) { return agent.run(action.command); });
}

Status AgentCalls::operator()(const plan::Instruct& action) const {
  return with_agent(agents, action.member,
                    [&](protocol::AgentConnection& agent) { return agent.instruct(with_access(view, action)); });
}

Status AgentCalls::operator()(const plan::SetAccounts& action) const {
  api::Accounts accounts{.auth = action.auth, .root_password = view.root_password};
  for (const auto& [user, its_accounts] : view.accounts) {
    for (const api::Account& account : its_accounts)
      action.users.contains(user) ? accounts.users.push_back(account) : accounts.unchanged.push_back(account.name);
  }
  return with_agent(agents, action.member,
                    [&](protocol::AgentConnection& agent) { return agent.set_accounts(accounts); });
}

Status AgentCalls::operator()(const plan::CallSource& action) const {
  return with_agent(agents, view.source_caller, [&](protocol::AgentConnection& agent) -> Status {
    return agent.call_source(view.source_access, action.command);
  });
}

}  // namespace quorate::operate
