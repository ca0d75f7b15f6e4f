#include "backup/format/keyring.h"

#include <algorithm>
#include <charconv>

#include "lib/base/base64.h"
#include "lib/base/format.h"

namespace quorate::backup {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr const char* kCurrent = "current";

std::string_view without_line_end(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  std::string bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    unsigned char byte = 0;
    const std::string_view digits = text.substr(0, 2);
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> decode_secret(std::string_view text) {
  // A raw key may itself end in what looks like a line end.
  if (text.size() >= kKeyBytes && without_line_end(text.substr(kKeyBytes)).empty()) {
    return std::string(text.substr(0, kKeyBytes));
  }
  text = without_line_end(text);
  if (text.size() == 2 * kKeyBytes) return from_hex(text);
  const auto bytes = base64_decode(text);
  return bytes && bytes->size() == kKeyBytes ? std::optional(*bytes) : std::nullopt;
}

Error invalid(std::string cause) { return {Code::InvalidKey, "read the encryption keys", std::move(cause)}; }

}  // namespace

Result<Keyring> parse_keyring(const std::map<std::string, std::string>& entries) {
  Keyring ring;
  for (const auto& [name, text] : entries) {
    if (name == kCurrent) continue;
    auto secret = decode_secret(text);
    if (!secret) return invalid(format("'{}' is not 32 bytes, whether raw, in hex or in base64", name));
    ring.keys.push_back({name, *std::move(secret)});
  }
  const auto current = entries.find(kCurrent);
  if (current == entries.end()) {
    if (ring.keys.size() > 1) return invalid("there are several, so the entry 'current' must name the one that seals");
    return ring;
  }
  const auto sealing = std::ranges::find(ring.keys, without_line_end(current->second), &Key::name);
  // The entry is not quoted, since a key may have been put there by mistake.
  if (sealing == ring.keys.end()) return invalid("the entry 'current' must hold the name of another entry");
  std::iter_swap(ring.keys.begin(), sealing);
  return ring;
}

}  // namespace quorate::backup
