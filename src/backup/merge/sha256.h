#pragma once

#include <openssl/types.h>

#include <array>
#include <memory>
#include <string_view>

namespace quorate::merge {

// Takes its input in parts, and is cheap to use again.
class Sha256 {
 public:
  static constexpr size_t kSize = 32;
  using Digest = std::array<char, kSize>;

  Sha256();
  void add(std::string_view bytes);
  // Also begins the next digest.
  Digest finish();

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

}  // namespace quorate::merge
