#pragma once

#include <map>
#include <string>

#include "etcd/version.h"

namespace quorate::etcd {

// Names have no leading dashes.
using Flags = std::map<std::string, std::string>;

// Spells flags of any release from 3.4 to 3.7 as `series` does. What has no counterpart there passes through, so that
// etcd's own complaint is heard. Of two spellings of one setting, the one that needs no translation wins.
Flags translate_flags(const Flags& flags, Series series);

}  // namespace quorate::etcd
