#pragma once

#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate {

std::string base64_encode(std::string_view bytes);
// White space is ignored.
Result<std::string> base64_decode(std::string_view text);

}  // namespace quorate
