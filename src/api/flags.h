#pragma once

#include <map>
#include <string>

// etcd's flags, whose spelling differs between its minor versions.
namespace quorate::api {

// Names have no leading dashes.
using Flags = std::map<std::string, std::string>;

// Spells flags of any release from 3.4 to 3.7 as 3.`minor` does. What has no counterpart there passes through, so that
// etcd's own error is heard. Of two spellings of one setting, the one that needs no translation wins.
Flags translate_flags(const Flags& flags, int minor);

// Whether `flags` has, in any spelling and with any value, each setting that `flag` makes.
[[nodiscard]] bool has_settings_of(const Flags& flags, const Flags::value_type& flag);

}  // namespace quorate::api
