#pragma once

#include <string>

#include "lib/base/result.h"

namespace quorate::etcd {

// The absolute path of one of etcd's programs. A bare name is looked for on PATH, and then where etcd's images keep it.
// Fails with NotFound.
Result<std::string> locate_program(const std::string& name);

}  // namespace quorate::etcd
