#pragma once

#include <string>
#include <string_view>

// All results are lowercase hex.
namespace quorate::pki {

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string random_hex(size_t bytes);
bool equal_in_constant_time(std::string_view left, std::string_view right);

}  // namespace quorate::pki
