#pragma once

#include "operator/view.h"
#include "plan/core/actions.h"

namespace quorate::operate {

// Does the actions that need only an agent, and no API server. Several may run at once.
struct AgentCalls {
  const View& view;
  const Agents& agents;

  Status operator()(const plan::IssueLeaf& action) const;
  Status operator()(const plan::Assign& action) const;
  Status operator()(const plan::Run& action) const;
  Status operator()(const plan::Instruct& action) const;
  Status operator()(const plan::SetAccounts& action) const;
  Status operator()(const plan::CallSource& action) const;
};

// With the certificates and the key that the assignment names.
api::Assignment with_secrets(const View& view, api::Assignment assignment);

}  // namespace quorate::operate
