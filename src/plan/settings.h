#pragma once

#include <optional>
#include <string>

#include "plan/observation.h"

// What members are to run with: the spec, unless that is refused or has broken a member.
namespace quorate::plan {

struct Target {
  api::Settings settings;
  std::string change;  // identifies what the spec asks for
  std::optional<std::string> refusal;
  bool rejected = false;

  [[nodiscard]] bool follows_spec() const { return !refusal && !rejected; }
};

Target target_of(const Observation& seen, Time now);
// What a change is taken back to. Absent until the cluster has once been healthy.
std::optional<api::Settings> last_good_settings(const api::Ledger& ledger);
int64_t quota_in(const std::map<std::string, std::string>& flags);
// Short, stable, and not for secrets.
std::string fingerprint(std::string_view text);

}  // namespace quorate::plan
