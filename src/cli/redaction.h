#pragma once

#include "lib/base/json.h"

namespace quorate::cli {

// Takes out each place where a user may have typed a secret, or where Kubernetes keeps a copy of such a place.
void redact(json::value& document);

// One line of a member's log, with only the fields that are known to hold no key and no value.
std::string redact_log_line(const std::string& line);

}  // namespace quorate::cli
