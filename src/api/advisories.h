#pragma once

#include <string>
#include <vector>

#include "api/version.h"

namespace quorate::api {

// The known faults of a release that its user should hear of, the gravest first.
std::vector<std::string> advisories_for(Version version);

}  // namespace quorate::api
