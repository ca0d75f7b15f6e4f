#include "lib/base/base64.h"

#include <absl/strings/escaping.h>

namespace quorate {

std::string base64_encode(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

Result<std::string> base64_decode(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return Error{Code::InvalidBase64, "", "not base64"};
  return bytes;
}

}  // namespace quorate
