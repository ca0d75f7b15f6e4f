#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/base/result.h"

namespace quorate::backup {

struct Key {
  std::string name;
  std::string secret;  // 32 bytes
};

// With no keys, objects are written in the clear.
struct Keyring {
  std::vector<Key> keys;  // the first seals, and any of them opens
  bool refuses_plain_objects = false;
};

// Takes the entries of the encryption Secret. Each is a key of 32 bytes, raw, in hex or in base64, except that
// `current` holds the name of the one that seals; a lone key needs no such entry. Fails with InvalidKey.
Result<Keyring> parse_keyring(const std::map<std::string, std::string>& entries);

}  // namespace quorate::backup
