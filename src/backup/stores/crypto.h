#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "lib/base/result.h"

// The digests and signatures that the clouds ask for, as raw bytes.
namespace quorate::stores {

// The stores' check against damage on the way; it secures nothing.
class Md5 {
 public:
  Md5();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

std::string md5(std::string_view bytes);
std::string hmac(std::string_view key, std::string_view bytes);
// RS256. Fails with InvalidKey.
Result<std::string> sign_with_rsa(std::string_view key_pem, std::string_view bytes);

std::string hex(std::string_view bytes);

}  // namespace quorate::stores
