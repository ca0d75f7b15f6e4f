#pragma once

#include <optional>
#include <string>

#include "api/flags.h"
#include "plan/core/observation.h"

// What members are to run with: the spec, unless that is refused or has broken a member.
namespace quorate::plan {

// The minor version. It logs only a password's hash, which an older member takes for the empty password.
inline constexpr int kFirstToLogHashedPasswords = 5;

struct Target {
  api::Settings settings;           // with the next release of the route
  std::vector<api::Version> route;  // the releases that are yet to run on every member, in turn
  std::string change;               // identifies what the spec asks for
  std::optional<Problem> refusal;
  bool rejected = false;

  [[nodiscard]] bool follows_spec() const { return !refusal && !rejected; }
};

Target target_of(const Observation& seen, Time now);
// The room for the database, of the members that tell. 0 if none does.
int64_t smallest_disk(const Observation& seen);
// The spec's. A cluster keeps an earlier default until its members are changed anyway, and while its data needs it.
api::Quantity quota_of(const Observation& seen);
// Disarming NOSPACE just under the quota would only raise it again.
inline bool fits(int64_t size, int64_t quota) { return size <= quota / 10 * 9; }
// Such as "3.6.18, then 3.7.5".
std::string describe(const std::vector<api::Version>& route);
// What a change is taken back to. Absent until the cluster has once been healthy.
std::optional<api::Settings> last_good_settings(const api::Ledger& ledger);
// Those of the flags that last served which `wanted` still sets. A flag that comes or goes with an upgrade may be
// unknown to the releases on the way.
api::Flags flags_that_stay(const api::LastKnownGood& good, const api::Flags& wanted);
int64_t quota_in(const std::map<std::string, std::string>& flags);
// Short, stable, and not for secrets.
std::string fingerprint(std::string_view text);

}  // namespace quorate::plan
