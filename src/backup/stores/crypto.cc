#include "backup/stores/crypto.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include <cstdlib>

#include "lib/base/format.h"

namespace quorate::stores {
namespace {

const unsigned char* raw(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// These fail only for want of memory.
void require(bool succeeded) {
  if (!succeeded) std::abort();
}

}  // namespace

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require(context_ && EVP_DigestInit_ex(context_.get(), EVP_md5(), nullptr) == 1);
}

void Md5::add(std::string_view bytes) { require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1); }

std::string Md5::finish() {
  std::string digest(16, '\0');
  require(EVP_DigestFinal_ex(context_.get(), writable(digest), nullptr) == 1);
  return digest;
}

std::string md5(std::string_view bytes) {
  Md5 digest;
  digest.add(bytes);
  return digest.finish();
}

std::string hmac(std::string_view key, std::string_view bytes) {
  std::string digest(32, '\0');
  require(HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()), raw(bytes), bytes.size(),
               writable(digest), nullptr) != nullptr);
  return digest;
}

Result<std::string> sign_with_rsa(std::string_view key_pem, std::string_view bytes) {
  const auto no_password = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(key_pem.empty() ? "" : key_pem.data(), static_cast<int>(key_pem.size())), BIO_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(text.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (key && EVP_PKEY_is_a(key.get(), "RSA") == 1) {
    size_t size = EVP_PKEY_get_size(key.get());
    std::string signature(size, '\0');
    if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
        EVP_DigestSign(context.get(), writable(signature), &size, raw(bytes), bytes.size()) == 1) {
      return signature;
    }
  }
  ERR_clear_error();
  return Error{Code::InvalidKey, "sign", "it is not an unencrypted RSA key in PEM"};
}

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace quorate::stores
