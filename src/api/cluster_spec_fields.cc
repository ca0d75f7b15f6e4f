#include "api/cluster_spec_fields.h"

#include <sstream>

#include "api/owned_flags.h"
#include "base/format.h"

namespace quorate::api {

std::vector<Check> flag_checks() {
  std::vector<Check> checks{{"self.all(name, name.matches('^[a-z][a-z0-9-]*$'))",
                             "write a flag's name alone, without leading dashes, such as snapshot-count"}};
  for (const OwnedFlags& owned : kOwnedFlags) {
    std::istringstream words{std::string(owned.names)};
    for (std::string name; words >> name;) {
      checks.push_back(
          {format("!('{}' in self)", name), format("the flag {} is owned by Quorate: {}", name, owned.advice)});
    }
  }
  return checks;
}

std::vector<Check> tls_checks() {
  return {{"has(self.secretRef) == (has(self.mode) && self.mode == 'Provided')",
           "mode Provided needs secretRef, and no other mode takes it"},
          {"!has(self.caSecretRef) || !has(self.mode) || self.mode == 'Managed'", "caSecretRef is for mode Managed"}};
}

}  // namespace quorate::api
