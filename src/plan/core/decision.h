#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/cluster.h"
#include "plan/core/actions.h"

namespace quorate::plan {

// The actions are independent and run concurrently. The ledger is recorded once they have all succeeded.
struct Step {
  enum class Notice {
    Quiet,    // bookkeeping: status does not tell of it
    Status,   // lastOperation and Progressing do
    Event,    // so does an Event
    Warning,  // so does a warning Event
  };

  api::OperationType type = api::OperationType::Reconcile;
  std::string description;
  std::vector<Action> actions = {};
  std::optional<api::Ledger> ledger = {};
  Notice notice = Notice::Status;
};

struct Wait {
  api::OperationType type = api::OperationType::Reconcile;
  std::string reason;  // one stable word
  std::string message;
  // A disruption goes on right after it, so the budget stays tight.
  bool brief = false;
};

// Nothing to do.
struct Pass {};

using Decision = std::variant<Pass, Step, Wait>;

}  // namespace quorate::plan
