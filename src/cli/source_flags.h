#pragma once

#include <string_view>

namespace quorate::cli {

// What a migration makes of one of etcd's flags.
enum class FlagFate {
  Kept,      // it goes into spec.etcd.flags
  Replaced,  // Quorate has a field or its own way for it, or it does not matter to clients
  Lost,      // it matters, and cannot be carried over
  NoFlag,    // no release of etcd has it
};

FlagFate fate_of(std::string_view flag);
// etcd's config file gives these in nanoseconds, where its flags need a unit.
bool takes_duration(std::string_view flag);

}  // namespace quorate::cli
