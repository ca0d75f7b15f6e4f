#pragma once

#include <optional>
#include <string>

#include "api/flags.h"
#include "plan/core/observation.h"
#include "plan/core/quota.h"
#include "plan/core/rollback_state.h"

// What members are to run with: the spec, unless that is refused or has broken a member.
namespace quorate::plan {

// The minor version. It logs only a password's hash, which an older member takes for the empty password.
inline constexpr int kFirstToLogHashedPasswords = 5;

struct Target {
  api::Settings settings;           // with the next release of the route
  std::vector<api::Version> route;  // the releases that are yet to run on every member, in turn
  std::string change;               // identifies what the spec asks for
  std::optional<Problem> refusal;
  RollbackState rollback = RollbackState::Trying;

  [[nodiscard]] bool is_rolled_back() const { return rollback != RollbackState::Trying; }
  [[nodiscard]] bool follows_spec() const { return !refusal && !is_rolled_back(); }
};

// With the ledger's release and agent.
api::Settings settings_of(const api::ClusterSpec& spec, const api::Ledger& ledger);
Target target_of(const Observation& seen, Time now);
// Such as "3.6.18, then 3.7.5".
std::string describe(const std::vector<api::Version>& route);
// What a change is taken back to. Absent until the cluster has once been healthy.
std::optional<api::Settings> last_good_settings(const api::Ledger& ledger);
// Those of the flags that last served which `wanted` still sets. A flag that comes or goes with an upgrade may be
// unknown to the releases on the way.
api::Flags flags_that_stay(const api::LastKnownGood& good, const api::Flags& wanted);
// Short, stable, and not for secrets.
std::string fingerprint(std::string_view text);

}  // namespace quorate::plan
