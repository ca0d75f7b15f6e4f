#include "lib/pki/digest.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <cstdlib>
#include <vector>

#include "lib/base/format.h"

namespace quorate::pki {
namespace {

using Bytes = std::vector<unsigned char>;

// Carrying on with a predictable secret would be worse than stopping.
std::string hex_or_abort(bool succeeded, const Bytes& bytes) {
  if (!succeeded) std::abort();
  std::string text;
  for (const unsigned char byte : bytes) text += format("{:02x}", byte);
  return text;
}

const unsigned char* raw(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

std::string sha256(std::string_view bytes) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  return hex_or_abort(SHA256(raw(bytes), bytes.size(), digest.data()) != nullptr, digest);
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  const auto* done = HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()), raw(bytes),
                          bytes.size(), digest.data(), nullptr);
  return hex_or_abort(done != nullptr, digest);
}

std::string random_hex(size_t bytes) {
  Bytes random(bytes);
  return hex_or_abort(RAND_bytes(random.data(), static_cast<int>(bytes)) == 1, random);
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace quorate::pki
