#include "base/base64.h"

#include <boost/beast/core/detail/base64.hpp>

namespace quorate {

namespace codec = boost::beast::detail::base64;

std::string base64_encode(std::string_view bytes) {
  std::string text(codec::encoded_size(bytes.size()), '\0');
  text.resize(codec::encode(text.data(), bytes.data(), bytes.size()));
  return text;
}

Result<std::string> base64_decode(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return std::string_view(" \t\r\n").find(c) != std::string_view::npos; });
  while (digits.ends_with('=')) digits.pop_back();
  std::string bytes(codec::decoded_size(digits.size()) + 3, '\0');
  const auto [written, read] = codec::decode(bytes.data(), digits.data(), digits.size());
  if (read != digits.size() || digits.size() % 4 == 1) return Error{"InvalidBase64", "", "not base64"};
  bytes.resize(written);
  return bytes;
}

}  // namespace quorate
