#include "lib/base/code.h"

#include <algorithm>
#include <array>

namespace quorate {
namespace {

#define QUORATE_NAME(name) #name,
constexpr auto kCodeNames = std::to_array<std::string_view>({"", "Unknown", QUORATE_CODES(QUORATE_NAME)});
#undef QUORATE_NAME

}  // namespace

std::string name_of(Code code) { return std::string(kCodeNames.at(static_cast<size_t>(code))); }

Code parse_code(std::string_view name) {
  const auto* found = std::ranges::find(kCodeNames, name);
  return found == kCodeNames.end() ? Code::Unknown : static_cast<Code>(found - kCodeNames.begin());
}

}  // namespace quorate
