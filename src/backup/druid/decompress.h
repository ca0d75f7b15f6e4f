#pragma once

#include <memory>

#include "backup/druid/layout.h"
#include "lib/base/stream.h"

namespace quorate::druid {

// Holds a fixed, small amount whatever the content. Reads fail as `packed` does, or with Damaged.
std::unique_ptr<Source> decompress(std::unique_ptr<Source> packed, Compression compression);

}  // namespace quorate::druid
