#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct evp_cipher_ctx_st;

// The envelope's use of OpenSSL.
namespace quorate::backup {

// HMAC-SHA256, as raw bytes.
std::string derive(std::string_view secret, std::string_view purpose);

// AES-256-GCM over the numbered blocks of one object. With no secret it hides nothing, and its tag serves as a checksum
// that is faster than any digest.
class BlockCipher {
 public:
  static constexpr size_t kTagBytes = 16;

  // Every tag depends on all of `header`, which must be unique to the object.
  BlockCipher(std::string_view secret, std::string_view header);

  // Both work in place on the next block, whose last bytes are its tag. `lead` is covered too, and stays readable.
  [[nodiscard]] bool seal(std::string_view lead, std::span<char> block) { return apply(true, lead, block); }
  [[nodiscard]] bool open(std::string_view lead, std::span<char> block) { return apply(false, lead, block); }

 private:
  bool apply(bool seals, std::string_view lead, std::span<char> block);

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
  std::string key_;
  bool hides_;
  uint64_t next_block_ = 0;
};

}  // namespace quorate::backup
