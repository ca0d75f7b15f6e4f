#include "backup/format/block_cipher.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <cstdlib>

#include "backup/format/bytes.h"

namespace quorate::backup {
namespace {

const unsigned char* raw(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

std::string derive(std::string_view secret, std::string_view purpose) {
  std::string derived(32, '\0');
  const auto* done = HMAC(EVP_sha256(), secret.empty() ? "" : secret.data(), static_cast<int>(secret.size()),
                          raw(purpose), purpose.size(), reinterpret_cast<unsigned char*>(derived.data()), nullptr);
  // Carrying on with a predictable key would be worse than stopping.
  if (done == nullptr) std::abort();
  return derived;
}

BlockCipher::BlockCipher(std::string_view secret, std::string_view header)
    : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free), key_(derive(secret, header)), hides_(!secret.empty()) {}

bool BlockCipher::apply(bool seals, std::string_view lead, std::span<char> block) {
  std::string nonce;
  append_number(nonce, next_block_++);
  append_number(nonce, uint32_t{0});
  EVP_CIPHER_CTX* context = context_.get();
  auto* payload = reinterpret_cast<unsigned char*>(block.data());
  const int size = static_cast<int>(block.size() - kTagBytes);
  unsigned char* tag = payload + size;
  int written = 0;
  return context != nullptr &&
         EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, raw(key_), raw(nonce), seals ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, nullptr, &written, raw(lead), static_cast<int>(lead.size())) == 1 &&
         (size == 0 || EVP_CipherUpdate(context, hides_ ? payload : nullptr, &written, payload, size) == 1) &&
         (seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(context, tag, &written) == 1 &&
         (!seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag) == 1);
}

}  // namespace quorate::backup
